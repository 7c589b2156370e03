#pragma once

#include "algorithms/alignment/locator.hpp"

namespace twinbench::reference {

/// The four steps that locator.hpp describes, as they are written there.
std::unique_ptr<alignment::Locator> make_locator(alignment::Picture reference,
                                                 std::vector<alignment::Rect> patches);

alignment::Factory make_aligner;

/// (r2/m, r3/r2, r4/r2), or zeros if the values are all the same.
std::array<double, 3> moment_signature(const std::vector<double>& values);

/// The means along circles of radius 0 to `radius`.
std::vector<double> circle_means(alignment::Picture picture, int x, int y, int radius);

/// 0 if either is constant.
double correlation(const std::vector<double>& first, const std::vector<double>& second);

}  // namespace twinbench::reference
