#include "bench/suites/alignment/accuracy.hpp"

#include "bench/statistics.hpp"

namespace twinbench::suites {
namespace {

/// Beyond these a pose is no longer imprecise but wrong. They leave room for whole-pixel results.
constexpr double wrong_pixels = 2;
constexpr double wrong_degrees = 1;

}  // namespace

Accuracy::Accuracy(const SceneSet& set, std::span<const alignment::Result> results)
    : scenes_(results.size()) {
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::optional<alignment::Pose>& truth = set.scenes[index].truth;
    if (results[index].found() != truth.has_value()) {
      (truth ? missed_ : wrong_).push_back(index);
    } else if (truth) {
      const alignment::Instance& found = results[index].instances.front();
      double pixels = 0;
      for (const alignment::Rect& patch :
           set.layouts[set.scenes[index].layout].parameters.patches) {
        pixels = std::max(pixels, length(found.pose(patch.centre()) - (*truth)(patch.centre())));
      }
      const double degrees =
          std::abs(alignment::degrees(alignment::wrapped(found.pose.angle - truth->angle)));
      if (std::isfinite(found.pose.shift.x + found.pose.shift.y) && pixels <= wrong_pixels &&
          degrees <= wrong_degrees) {
        position_errors_.push_back(pixels);
        angle_errors_.push_back(degrees);
      } else {
        wrong_.push_back(index);
      }
    }
  }
}

bench::Metrics Accuracy::metrics() const {
  const auto share = [&](const std::vector<std::size_t>& some) {
    return static_cast<double>(some.size()) / static_cast<double>(scenes_);
  };
  const auto at = [](const std::vector<double>& errors, double rank) {
    return errors.empty() ? 0 : bench::quantile(errors, rank);
  };
  return {{"wrong_share", share(wrong_)},
          {"missed_share", share(missed_)},
          {"error_p95_px", at(position_errors_, 0.95)},
          {"error_p95_deg", at(angle_errors_, 0.95)},
          {"worst_error_px", at(position_errors_, 1)}};
}

std::vector<bench::Distribution> Accuracy::distributions() const {
  return {bench::distribution_of("Error at the worse patch centre, in pixels", position_errors_),
          bench::distribution_of("Error of the angle, in degrees", angle_errors_)};
}

std::size_t Accuracy::most_telling() const {
  if (!wrong_.empty()) {
    return wrong_.front();
  }
  return missed_.empty() ? 0 : missed_.front();
}

}  // namespace twinbench::suites
