#pragma once

#include "algorithms/hough/hough.hpp"

namespace twinbench::reference {

/// The definition in binning.hpp, vote by vote.
hough::Factory make_histogrammer;

}  // namespace twinbench::reference
