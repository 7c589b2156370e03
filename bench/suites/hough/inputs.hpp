#pragma once

#include <string>

#include "bench/suite.hpp"
#include "bench/suites/hough/simulation.hpp"

namespace twinbench::suites {

/// The job's generator, its file of straws to simulate events on, or its file of hits, which need
/// not have particles.
Simulated load_events(const bench::Job& job, const Collisions& collisions);

std::string hash_of(const EventList& events);

}  // namespace twinbench::suites
