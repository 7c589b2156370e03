#pragma once

#include <vector>

#include "bench/results.hpp"

/// Makes one run of several, and the reverse.
namespace twinbench::bench {

/// Adds a further process's samples to each case. A case that did not pass in one of the processes
/// has not passed. `all` may be empty to start with.
void add_process(Results& all, const Results& next);

/// What each process measured.
std::vector<Results> split_processes(const Results& all);

/// Shards of one plan, from one build on like machines, become one run. Others stay as they are.
std::vector<Results> join_shards(std::vector<Results> runs);

}  // namespace twinbench::bench
