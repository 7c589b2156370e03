#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "bench/experiment.hpp"

namespace twinbench::bench {

/// What the program does under a profiler: verifies the variant, warms it up, and runs one step of
/// it within the capture and within NVTX ranges for the experiment, the point and the variant. The
/// default step is the middle one. Returns the fault of a wrong variant, which is not captured.
std::optional<std::string> run_captured(const Experiment& experiment, const Point& point,
                                        const VariantSpec& variant,
                                        std::optional<std::size_t> step);

}  // namespace twinbench::bench
