#include "bench/suites/alignment/layouts.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>
#include <ranges>

#include "algorithms/alignment/pictures.hpp"
#include "algorithms/common/frame_format.hpp"
#include "algorithms/common/random.hpp"
#include "bench/suites/alignment/scenes.hpp"

namespace twinbench::suites {
namespace {

using alignment::Rect;

class PatchPicker {
 public:
  PatchPicker(const bench::Job& job, const cv::Mat& reference, cv::Size scene)
      : reference_(reference),
        size_(parse_size(job.parameters.at("patch_size").get<std::string>())),
        count_(job.parameters.at("patch_count").get<std::size_t>()),
        least_spacing_(job.parameters.at("spacing").get<double>()),
        // So that the patches fit into the scene at any angle.
        most_spacing_(std::min(scene.width, scene.height) - std::hypot(size_.width, size_.height)),
        random_(job.seed) {}

  /// The best of a few random choices: an operator avoids blank areas, but is no optimiser.
  std::vector<Rect> pick() {
    constexpr int choices = 8;
    std::vector<Rect> best;
    double best_detail = -1;
    for (int choice = 0; choice < choices; ++choice) {
      const std::vector<Rect> patches = any_layout();
      const double detail = std::ranges::min(
          patches | std::views::transform([&](Rect one) { return detail_of(one); }));
      if (detail > best_detail) {
        best_detail = detail;
        best = patches;
      }
    }
    return best;
  }

 private:
  std::vector<Rect> any_layout() {
    const cv::Size room = reference_.size() - cv::Size(size_.width - 1, size_.height - 1);
    std::vector<Rect> patches;
    for (int attempt = 0; attempt < 100000 && !room.empty(); ++attempt) {
      const Rect patch{static_cast<int>(random_.below(room.width)),
                       static_cast<int>(random_.below(room.height)), size_.width, size_.height};
      if (!std::ranges::all_of(patches, [&](const Rect& other) {
            const double spacing = length(other.centre() - patch.centre());
            return spacing >= least_spacing_ && spacing <= most_spacing_;
          })) {
        patches.clear();
      }
      patches.push_back(patch);
      if (patches.size() == count_) {
        return patches;
      }
    }
    throw BadInput(fmt::format(
        "{} patches of {}x{}, {} pixels apart, do not fit both the picture and the scene", count_,
        size_.width, size_.height, least_spacing_));
  }

  /// The strength of its edges in their weakest direction.
  [[nodiscard]] double detail_of(Rect patch) const {
    cv::Mat small;
    cv::resize(reference_(alignment::rect_of(patch)), small, {24, 24}, 0, 0, cv::INTER_AREA);
    cv::Mat along_x;
    cv::Mat along_y;
    cv::spatialGradient(small, along_x, along_y);
    const double xx = along_x.dot(along_x);
    const double yy = along_y.dot(along_y);
    return xx + yy - std::hypot(xx - yy, 2 * along_x.dot(along_y));
  }

  const cv::Mat& reference_;
  FrameSize size_;
  std::size_t count_;
  double least_spacing_;
  double most_spacing_;
  Random random_;
};

}  // namespace

alignment::Parameters alignment_parameters(const bench::Job& job) {
  const bench::Json& given = job.parameters;
  alignment::Parameters parameters{.max_angle_deg = given.at("max_angle").get<double>(),
                                   .as_published = true};
  if (const auto shift = given.at("max_shift").get<double>(); shift > 0) {
    parameters.max_shift = shift;
  }
  if (const auto patches = given.at("patches").get<std::string>(); patches != "auto") {
    for (const auto part : std::views::split(patches, ';')) {
      parameters.patches.push_back(alignment::parse_rect({part.begin(), part.end()}));
    }
    alignment::validate(parameters);
  }
  return parameters;
}

std::vector<alignment::Pattern> teach_layouts(const bench::Job& job, const cv::Mat& reference,
                                              cv::Size scene) {
  alignment::Parameters parameters = alignment_parameters(job);
  if (!parameters.patches.empty()) {
    return {teach(alignment::view_of(reference), parameters)};
  }
  const auto wanted = std::min(job.parameters.at("layouts").get<std::size_t>(),
                               job.parameters.at("scenes").get<std::size_t>());
  PatchPicker picker(job, reference, scene);
  std::vector<alignment::Pattern> layouts;
  std::string objection;
  for (std::size_t attempt = 0; attempt < 20 * wanted; ++attempt) {
    parameters.patches = picker.pick();
    try {
      alignment::Pattern pattern = teach(alignment::view_of(reference), parameters);
      if (pattern.warnings.empty()) {
        layouts.push_back(std::move(pattern));
      } else {
        objection = pattern.warnings.front();
      }
    } catch (const BadInput& error) {
      objection = error.what();
    }
    if (layouts.size() == wanted) {
      return layouts;
    }
  }
  throw BadInput(
      fmt::format("too few patches of {} can be taught: {}", job.path.string(), objection));
}

}  // namespace twinbench::suites
