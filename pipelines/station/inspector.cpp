#include "pipelines/station/inspector.hpp"

#include <fmt/core.h>

#include "algorithms/alignment/pictures.hpp"
#include "algorithms/alignment/rigid_fit.hpp"
#include "algorithms/common/stopwatch.hpp"

namespace twinbench::station {
namespace {

using alignment::Instance;
using alignment::Point;

std::string about(std::size_t camera, std::size_t cameras, std::string_view text) {
  return cameras == 1 ? std::string(text) : fmt::format("camera {}: {}", camera + 1, text);
}

/// In the first camera's pixels, so that residuals are too.
Point on_table(const Settings& settings, std::size_t camera, Point pixel) {
  const CameraSettings& own = settings.cameras[camera];
  return 1 / settings.cameras[0].mm_per_pixel * (own.offset_mm + own.mm_per_pixel * pixel);
}

/// The patches' places give the angle; each camera's own is too coarse to add to that.
Instance join_cameras(const Settings& settings, std::span<const Instance> found) {
  std::vector<alignment::Evidence> evidence;
  for (std::size_t camera = 0; camera < found.size(); ++camera) {
    for (std::size_t patch = 0; patch < found[camera].patches.size(); ++patch) {
      const alignment::Sighting& seen = found[camera].patches[patch];
      const Point taught =
          on_table(settings, camera, settings.cameras[camera].patches[patch].centre());
      evidence.push_back(
          {.centre = taught,
           .pivot = taught,
           .pose = alignment::Pose::taking(taught, on_table(settings, camera, seen.centre),
                                           found[camera].pose.angle),
           .score = seen.score});
    }
  }
  return fit_rigid(evidence);
}

Point middle_of_patches(const Settings& settings) {
  Point sum;
  double count = 0;
  for (std::size_t camera = 0; camera < settings.cameras.size(); ++camera) {
    for (const alignment::Rect& patch : settings.cameras[camera].patches) {
      sum = sum + on_table(settings, camera, patch.centre());
      ++count;
    }
  }
  return 1 / count * sum;
}

}  // namespace

Json not_found(std::string_view reason, std::string_view message) {
  return {{"found", false}, {"pass", false}, {"reason", reason}, {"message", message}};
}

Inspector::Inspector(const Recipe& recipe, const alignment::Variant& variant)
    : settings_(recipe.settings), stream_(variant.device) {
  const std::size_t cameras = settings_.cameras.size();
  for (std::size_t camera = 0; camera < cameras; ++camera) {
    try {
      Eye& eye = eyes_.emplace_back();
      eye.pattern = teach(alignment::view_of(recipe.references[camera]),
                          {.patches = settings_.cameras[camera].patches,
                           .max_angle_deg = settings_.max_angle_deg,
                           .min_score = settings_.min_score,
                           .max_residual = settings_.max_residual_px,
                           .needs_angle = cameras == 1});
      eye.aligner = make_variant(variant, eye.pattern);
      // The first search allocates, which the first request should not wait for.
      eye.aligner->align(stream_.view(), eye.pattern.reference);
      for (const std::string& warning : eye.pattern.warnings) {
        warnings_.push_back(about(camera, cameras, warning));
      }
    } catch (const BadInput& error) {
      throw BadInput(about(camera, cameras, error.what()));
    }
  }
  const auto first_patch = [&](std::size_t camera) {
    return on_table(settings_, camera, settings_.cameras[camera].patches[0].centre());
  };
  if (cameras == 2 &&
      length(first_patch(0) - first_patch(1)) < settings_.cameras[0].patches[0].shorter_side()) {
    throw BadInput(
        "with this offset the two cameras' patches lie on each other, and give no angle");
  }
}

Json Inspector::inspect(std::span<const Frame> frames) {
  std::vector<std::uint64_t> numbers(frames.size());
  std::ranges::transform(frames, numbers.begin(), &Frame::number);
  const std::scoped_lock lock(mutex_);
  if (numbers != searched_) {
    const WallClock clock;
    result_ = search(frames);
    result_["search_ms"] = 1e3 * clock.seconds();
    searched_ = numbers;
  }
  return result_;
}

Json Inspector::search(std::span<const Frame> frames) {
  std::vector<Instance> found;
  for (std::size_t camera = 0; camera < eyes_.size(); ++camera) {
    const alignment::Picture scene = alignment::view_of(frames[camera].grey);
    const alignment::Picture reference = eyes_[camera].pattern.reference;
    if (scene.bounds() != reference.bounds()) {
      return not_found(
          "size_changed",
          about(camera, eyes_.size(),
                fmt::format("the picture is {}x{}, but the recipe was taught at {}x{}", scene.width,
                            scene.height, reference.width, reference.height)));
    }
    const alignment::Result result = eyes_[camera].aligner->align(stream_.view(), scene);
    if (!result.found()) {
      return not_found(name_of(result.verdict),
                       about(camera, eyes_.size(), explain(result.verdict)));
    }
    found.push_back(result.instances.front());
  }
  return judge(found);
}

Json Inspector::judge(std::span<const Instance> found) const {
  const Instance board = found.size() == 1 ? found[0] : join_cameras(settings_, found);
  Json marks = Json::array();
  bool angles_agree = true;
  for (std::size_t camera = 0; camera < found.size(); ++camera) {
    const double difference = alignment::wrapped(found[camera].pose.angle - board.pose.angle);
    angles_agree = angles_agree && (eyes_[camera].pattern.symmetric ||
                                    std::abs(difference) < alignment::radians(2));
    Json& own = marks.emplace_back(Json::array());
    for (const alignment::Sighting& patch : found[camera].patches) {
      own.push_back({patch.centre.x, patch.centre.y});
    }
  }
  const double degrees = alignment::degrees(board.pose.angle);
  if (found.size() > 1 && (board.residual > settings_.max_residual_px || !angles_agree)) {
    return not_found("cameras_disagree",
                     fmt::format("both cameras find their patch, but not as one board (residual "
                                 "{:.1f} px); is it moving, or is the offset or scale wrong?",
                                 board.residual));
  }
  // One camera's pose is in its own pixels, whatever its offset.
  const Point middle =
      middle_of_patches(settings_) - (found.size() == 1 ? on_table(settings_, 0, {}) : Point());
  const Point shift = settings_.cameras[0].mm_per_pixel * (board.pose(middle) - middle);
  const bool passes = length(shift) <= settings_.tolerance_mm.value_or(HUGE_VAL) &&
                      std::abs(degrees) <= settings_.tolerance_deg.value_or(HUGE_VAL);
  Json result{{"found", true},
              {"pass", passes},
              {"x_mm", shift.x},
              {"y_mm", shift.y},
              {"angle_deg", degrees},
              {"score", board.score},
              {"residual_px", board.residual},
              {"centers", marks}};
  if (!passes) {
    result.update({{"reason", "out_of_tolerance"}, {"message", "the board is out of tolerance"}});
  }
  return result;
}

}  // namespace twinbench::station
