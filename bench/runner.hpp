#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "bench/run_point.hpp"

namespace twinbench::bench {

struct RunOptions {
  Mode mode = Mode::time;
  bool measure_copies = true;
  Shards shards;  ///< What the experiments are a part of.
  /// Told what is being done, and how many of all cases have finished.
  std::function<void(const std::string& activity, std::size_t finished, std::size_t total)>
      progress = [](const std::string&, std::size_t, std::size_t) {};
  /// Given the results so far after each point, marked as interrupted until the last.
  std::function<void(const Results&)> checkpoint = [](const Results&) {};
};

/// Runs all cases in a worker process. If one crashes it, hangs or wrecks the GPU's context, that
/// case fails and a new worker takes the rest. SIGINT and SIGTERM end the run with what has
/// finished. The calling process must not have started CUDA or a thread pool.
Results run_experiments(const std::vector<Experiment>& experiments, const RunOptions& options);

}  // namespace twinbench::bench
