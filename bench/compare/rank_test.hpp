#pragma once

#include <span>
#include <vector>

namespace twinbench::bench {

/// Mann and Whitney's test, two-sided: how likely ranks as far apart as these are if both samples
/// come from one distribution. Exact for samples of up to 40, where a tie counts against a
/// difference.
double rank_test(std::span<const double> first, std::span<const double> second);

/// Holm's correction: if those below a level are taken as real, the chance that any of them is not
/// is below that level too.
std::vector<double> holm_adjusted(std::span<const double> probabilities);

}  // namespace twinbench::bench
