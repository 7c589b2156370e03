#pragma once

#include <string>
#include <vector>

#include "bench/results.hpp"

namespace twinbench::testing {

/// A case that passed, with one sample in each process.
inline bench::CaseResult timed_case(const std::string& variant, const std::vector<double>& seconds,
                                    Device device = Device::gpu) {
  return {.id = "e/point/" + variant,
          .point = "point",
          .input = "point",
          .variant = variant,
          .kind = bench::own_kind(device),
          .device = device,
          .status = bench::Status::passed,
          .check = {bench::CheckKind::tolerance, "", {{"error", bench::Bound::at_most, 1e-3}}},
          .metrics = {{"error", 1e-5}},
          .work = {"call"},
          .device_seconds = seconds,
          .end_to_end_seconds = seconds,
          .processes = std::vector<bench::ProcessSamples>(seconds.size(), {1, 1})};
}

inline bench::Results results_of(std::vector<bench::CaseResult> cases) {
  return {.started = "2027-01-01T00:00:00Z",
          .machine = {.key = "here", .gpu = "NVIDIA Test 100"},
          .experiments = {{.name = "e", .cases = std::move(cases)}}};
}

}  // namespace twinbench::testing
