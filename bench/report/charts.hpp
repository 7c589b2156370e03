#pragma once

#include "bench/results.hpp"

namespace twinbench::bench {

/// An experiment's charts, each as `Chart::add_to` writes it.
Json make_charts(const ExperimentResult& experiment, const Bandwidth& bandwidth);

}  // namespace twinbench::bench
