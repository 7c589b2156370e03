#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "bench/results.hpp"

/// Everything that a report works out from raw results. NaN stands for "there is none".
namespace twinbench::bench {

inline constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();

/// A median with its quartiles.
struct Spread {
  double low = no_figure;
  double middle = no_figure;
  double high = no_figure;
};

/// The ratio of medians. Its ends set each side's quartile against the other's opposite one.
struct Speedup {
  Spread ratio;
  std::string over;
};

/// Times are seconds per item.
struct Figures {
  Spread device;
  Spread end_to_end;
  Speedup reference;
  Speedup cpu;
  Speedup peer;
  double bytes_per_second = no_figure;
  double share_of_copy = no_figure;
  /// The time that the link alone needs for the job's bytes, over the end-to-end time.
  double share_of_link = no_figure;
};

/// The cases of one point.
using PointCases = std::span<const CaseResult>;

std::vector<PointCases> points_of(const ExperimentResult& experiment);

bool was_timed(const CaseResult& result);

Figures figures_of(const CaseResult& result, PointCases point, const Bandwidth& bandwidth);

/// The fastest of our own variants on `device`, or null.
const CaseResult* fastest_own(PointCases point, Device device);

/// The median time per item in each process that timed the case.
std::vector<double> seconds_of_each_process(const CaseResult& result, Clock clock);

/// The quantity's figure for its variant among these cases.
double figure_at(const Quantity& quantity, PointCases point, const Bandwidth& bandwidth);

/// The target's figure at the worst of its points.
double measure_target(const Target& target, const ExperimentResult& experiment,
                      const Bandwidth& bandwidth);

}  // namespace twinbench::bench
