#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/report/figures.hpp"

namespace twinbench::bench {

enum class ClaimVerdict : std::uint8_t { holds, does_not_hold, not_comparable, not_run };

/// In the claim's unit. A claim with a divisor has quotients here.
struct MeasuredCell {
  double own = no_figure;
  double equal = no_figure;  ///< The other side of an equality.
  double tuned = no_figure;
};

struct JudgedClaim {
  ClaimVerdict verdict = ClaimVerdict::not_run;
  std::string reason;
  std::vector<MeasuredCell> cells;
  std::vector<std::string> notes;  ///< Of the cases, such as that one was timed on part of the job.
};

JudgedClaim judge_claim(const Claim& claim, const ExperimentResult& experiment, const Results& run);

/// With the digits that a published figure may have.
std::string format_claimed(double value, const Claim& claim, int digits);

}  // namespace twinbench::bench
