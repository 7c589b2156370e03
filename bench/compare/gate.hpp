#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "algorithms/common/random.hpp"
#include "bench/compare/compare.hpp"

namespace twinbench::bench {

struct GateSettings {
  int processes = 10;  ///< Of each build in the first round. The second has twice as many.
  CompareSettings compare;
};

enum class Side : std::uint8_t { base, candidate };

/// Gives one further process of a build: of the cases with these ids, or of all if there are none.
using Measure = std::function<Results(Side side, const std::vector<std::string>& ids)>;

/// Measures both builds in turn, in random order. Cases that then look slower are measured again,
/// and judged on those new processes alone.
Comparison run_gate(const Measure& measure, const GateSettings& settings, Random& random);

struct GateRates {
  int processes = 0;
  int trials = 0;
  int false_alarms = 0;
  int caught = 0;
  std::vector<std::pair<std::string, double>> caught_by_case;  ///< Shares.
};

/// Replays the gate on a recording of one build. Each trial deals a run of consecutive processes to
/// the two sides: once as they are, and once with one case slowed by `slowdown` on the new side.
/// Only cases on `device` take part. Throws BadInput if the recording is too short.
GateRates rate_gate(const Results& recorded, Device device, double slowdown, int trials,
                    const GateSettings& settings);

}  // namespace twinbench::bench
