#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/experiment.hpp"

namespace twinbench::bench {

enum class Mode : std::uint8_t { verify, time };

/// How a point tells of its progress. The process may die at any moment, so it tells at once.
struct PointObserver {
  /// These cases are to blame for whatever goes wrong from now on.
  std::function<void(const std::vector<std::string>& ids, const std::string& activity)> working_on;
  std::function<void(const CaseResult& result, const PictureStore& pictures)> finished;
};

/// A case's result before anything has run.
CaseResult describe_case(const Experiment& experiment, const Point& point,
                         const VariantSpec& variant);

/// Throws Missing if the point's data set is absent.
std::unique_ptr<Workload> load_workload(const Experiment& experiment, const Point& point);

/// Verifies each variant of the point, times the right ones interleaved, and verifies them again.
/// If a case wrecks the GPU's context, it returns early, and the other cases need a new process.
void run_point(const Experiment& experiment, const Point& point, Mode mode,
               const PointObserver& observer);

/// True if TWINBENCH_REQUIRE_GPU is set, to anything but "" or "0".
bool gpu_required();

}  // namespace twinbench::bench
