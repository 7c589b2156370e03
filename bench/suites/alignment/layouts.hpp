#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "algorithms/alignment/alignment.hpp"
#include "bench/suite.hpp"

namespace twinbench::suites {

/// Teaches the job's own patches or, for "auto", seeded choices such as an operator might make.
std::vector<alignment::Pattern> teach_layouts(const bench::Job& job, const cv::Mat& reference,
                                              cv::Size scene);

}  // namespace twinbench::suites
