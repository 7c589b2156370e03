#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/results.hpp"
#include "bench/suite.hpp"

/// Experiment files. docs/experiments.md describes the format.
namespace twinbench::bench {

struct TimingSettings {
  int repetitions = 0;
  int samples = 0;  ///< In each repetition.
  double warmup_seconds = 0;
  double max_seconds = 0;
  double timeout_seconds = 0;
};

/// One job of an experiment. Its variants share a workload, and are timed interleaved.
struct Point {
  std::string label;
  std::string input;
  std::string dataset;  ///< If set, `job.path` is relative to this data set.
  Job job;
  bool first_of_input = false;
  std::size_t place = 0;              ///< See CaseResult.
  std::vector<VariantSpec> variants;  ///< With the experiment's tolerances applied.
};

struct Experiment {
  ExperimentResult header;  ///< Without cases.
  const Suite* suite = nullptr;
  TimingSettings timing;
  bool pictures = true;  ///< Of each input's first point, and of every wrong result.
  std::vector<Point> points;
};

/// Checks every file in full before it returns. Throws BadInput, naming the file and the place.
std::vector<Experiment> load_experiments(std::span<const std::filesystem::path> files,
                                         const Suites& suites);

/// "experiment/input/parameter=value/variant".
std::string case_id(const Experiment& experiment, const Point& point, const VariantSpec& variant);

/// Keeps the cases in whose id `pattern` is found. Throws BadInput if that leaves none.
void filter_cases(std::vector<Experiment>& experiments, const std::string& pattern);

/// The pattern that finds exactly these ids.
std::string pattern_for(std::span<const std::string> ids);

/// Deals the points in turn to `count` parts, numbered from 1, and keeps those of one. A point's
/// variants stay together, since they are timed against each other.
Shards keep_shard(std::vector<Experiment>& experiments, int part, int count);

}  // namespace twinbench::bench
