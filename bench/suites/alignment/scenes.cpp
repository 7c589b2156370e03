#include "bench/suites/alignment/scenes.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/pictures.hpp"
#include "algorithms/common/frame_format.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/random.hpp"
#include "bench/suites/alignment/layouts.hpp"
#include "io/picture.hpp"

namespace twinbench::suites {
namespace {

using alignment::Parameters;
using alignment::Point;
using alignment::Pose;
using alignment::Rect;
using alignment::rect_of;

cv::Rect any_rect(cv::Size size, cv::Size within, Random& random) {
  return {static_cast<int>(random.below(within.width - size.width + 1)),
          static_cast<int>(random.below(within.height - size.height + 1)), size.width, size.height};
}

/// Pieces of the board, turned and in any order: the same parts, on a board that is not the same.
cv::Mat jumble(const cv::Mat& board, cv::Size size, int side, Random& random) {
  cv::Mat result(size, CV_8U);
  cv::Mat piece;
  for (int y = 0; y < size.height; y += side) {
    for (int x = 0; x < size.width; x += side) {
      cv::rotate(board(any_rect({side, side}, board.size(), random)), piece,
                 static_cast<int>(random.below(3)));
      const cv::Rect place = cv::Rect(x, y, side, side) & cv::Rect({}, size);
      piece({{}, place.size()}).copyTo(result(place));
    }
  }
  return result;
}

class SceneMaker {
 public:
  SceneMaker(const bench::Job& job, cv::Mat reference, cv::Size size, int patch_side)
      : given_(job.parameters),
        reference_(std::move(reference)),
        size_(size),
        piece_side_(patch_side / 2),
        noise_((1 << 16) + size.width) {
    Random random(job.seed);
    background_ = jumble(reference_, size, piece_side_, random);
    const double deviation = number("noise");
    std::ranges::generate(noise_, [&] { return static_cast<float>(deviation * random.normal()); });
  }

  [[nodiscard]] Scene make(const Parameters& parameters, std::uint64_t seed) const {
    Random random(seed);
    const Pose pose = any_pose(parameters, random);
    const bool genuine = given_.at("content") == "board";
    cv::Mat board = reference_.clone();
    cv::Matx23d matrix = alignment::matrix_of(pose);
    if (genuine) {
      hide_parts(board, parameters.patches, random);
    } else {
      falsify(board, matrix, parameters.patches, random);
    }
    // The matcher interpolates with a B-spline, so the two have no error in common.
    cv::Mat scene = background_.clone();
    cv::warpAffine(board, scene, matrix, size_, cv::INTER_LANCZOS4, cv::BORDER_TRANSPARENT);
    photograph(scene, random);
    return {.picture = scene, .truth = genuine ? std::optional(pose) : std::nullopt};
  }

 private:
  [[nodiscard]] double number(const char* name) const { return given_.at(name).get<double>(); }

  /// Any that keeps the patches inside the scene.
  [[nodiscard]] Pose any_pose(const Parameters& parameters, Random& random) const {
    const Rect bounds{0, 0, size_.width, size_.height};
    const Rect first = parameters.patches.front();
    const Rect window = window_of(parameters, first, bounds);
    for (int attempt = 0; attempt < 1000000; ++attempt) {
      const double angle = alignment::radians(parameters.max_angle_deg * random.uniform(-1, 1));
      // Many places for each angle, or angles that fit more easily would be more frequent.
      for (int tries = 0; tries < 200; ++tries, ++attempt) {
        const Point place{window.x + random.uniform(0, window.width),
                          window.y + random.uniform(0, window.height)};
        const Pose pose = Pose::taking(first.centre(), place, angle);
        const auto fits = [&](const Rect& patch) {
          return std::ranges::all_of(std::array{0, 1, 2, 3}, [&](int corner) {
            return bounds.contains(pose({patch.x + ((corner & 1) * patch.width) - 0.5,
                                         patch.y + ((corner >> 1) * patch.height) - 0.5}));
          });
        };
        if (in_range(parameters, pose) && std::ranges::all_of(parameters.patches, fits)) {
          return pose;
        }
      }
    }
    throw BadInput(
        fmt::format("the patches do not fit a scene of {}x{}", size_.width, size_.height));
  }

  /// With a rectangle of one grey, from black to white, or of another part of the board.
  void hide_parts(cv::Mat& board, std::span<const Rect> patches, Random& random) const {
    for (const Rect& patch : patches) {
      const double share = number("hidden");
      const double across = std::min(std::sqrt(share) * random.uniform(0.6, 1.6), 1.0);
      const cv::Size size(cvRound(across * patch.width),
                          share > 0 ? cvRound(std::min(share / across, 1.0) * patch.height) : 0);
      if (size.empty()) {
        continue;
      }
      const cv::Mat cover = board(rect_of(patch))(any_rect(size, rect_of(patch).size(), random));
      if (random.below(3) == 0) {
        reference_(any_rect(size, reference_.size(), random)).copyTo(cover);
      } else {
        cv::Mat(cover).setTo(random.uniform(0, 255));
      }
    }
  }

  /// Makes the board its mirror image, a jumble, a larger or smaller board, or one whose last patch
  /// lies elsewhere.
  void falsify(cv::Mat& board, cv::Matx23d& matrix, std::span<const Rect> patches,
               Random& random) const {
    const Point centre = patches.front().centre();
    const auto scale_about_centre = [&](double across, double down) {
      matrix = matrix * cv::Matx33d(across, 0, (1 - across) * centre.x, 0, down,
                                    (1 - down) * centre.y, 0, 0, 1);
    };
    if (given_.at("content") == "mirrored") {
      // About the line through two patches, which keeps both in the scene.
      const double axis = direction(patches.back().centre() - centre);
      const auto turn = [&](double angle) {
        const cv::Matx23d top = alignment::matrix_of(Pose::taking(centre, centre, angle));
        matrix = matrix * cv::Matx33d(top(0, 0), top(0, 1), top(0, 2), top(1, 0), top(1, 1),
                                      top(1, 2), 0, 0, 1);
      };
      turn(axis);
      scale_about_centre(1, -1);
      turn(-axis);
      return;
    }
    const std::uint64_t kind = patches.size() > 1 ? random.below(3) : 0;
    if (kind == 0) {
      board = jumble(reference_, board.size(), piece_side_, random);
    } else if (kind == 1) {
      const double factor = 1 + random.uniform(0.02, 0.06) * (random.below(2) == 0 ? 1 : -1);
      scale_about_centre(factor, factor);
    } else {
      const Rect moved = patches.back().grown(piece_side_);
      const Point along = patches.back().centre() - centre;
      const Point shift = random.uniform(5, 5 + piece_side_ / 2.0) / length(along) * along;
      cv::Mat shifted;
      cv::warpAffine(reference_, shifted, alignment::matrix_of({0, -1 * shift}), board.size(),
                     cv::INTER_NEAREST, cv::BORDER_REPLICATE);
      const cv::Rect area = rect_of(moved) & cv::Rect({}, board.size());
      shifted(area).copyTo(board(area));
    }
  }

  void photograph(cv::Mat& scene, Random& random) const {
    cv::Mat light;
    scene.convertTo(light, CV_32F);
    if (const double blur = random.uniform(0, number("blur")); blur > 0.1) {
      cv::GaussianBlur(light, light, {}, blur);
    }
    const double gain = 1 + number("gain") * random.uniform(-1, 1);
    const Point slope =
        turned(Point{gain * number("gradient") / std::hypot(size_.width, size_.height), 0},
               random.uniform(0, alignment::full_turn));
    for (int y = 0; y < size_.height; ++y) {
      auto* const row = light.ptr<float>(y);
      const float* const noise = &noise_[random.below(noise_.size() - size_.width)];
      const auto left =
          static_cast<float>(gain + slope.y * (y - size_.height / 2.0) - slope.x * size_.width / 2);
      for (int x = 0; x < size_.width; ++x) {
        row[x] = row[x] * (left + static_cast<float>(slope.x) * static_cast<float>(x)) + noise[x];
      }
    }
    light.convertTo(scene, CV_8U);
  }

  const bench::Json& given_;
  cv::Mat reference_;
  cv::Size size_;
  int piece_side_;
  cv::Mat background_;
  std::vector<float> noise_;  // Each row takes a stretch of this, from a random start.
};

cv::Mat load_reference(const bench::Job& job) {
  cv::Mat reference =
      alignment::to_grey(io::read_picture(job.path, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR));
  const auto scale = job.parameters.at("scale").get<double>();
  const cv::Size size(cvRound(reference.cols * scale), cvRound(reference.rows * scale));
  validate_size(size.width, size.height);
  cv::resize(reference, reference, size, 0, 0, scale < 1 ? cv::INTER_AREA : cv::INTER_LANCZOS4);
  return reference;
}

}  // namespace

SceneSet make_scenes(const bench::Job& job) {
  const cv::Mat reference = load_reference(job);
  cv::Size size = reference.size();
  if (const auto text = job.parameters.at("size").get<std::string>(); text != "source") {
    const FrameSize parsed = parse_size(text);
    size = {parsed.width, parsed.height};
  }
  const auto count = job.parameters.at("scenes").get<std::size_t>();
  if (count * size.area() > std::size_t{8} << 30 ||
      std::max({size.width, size.height, reference.cols, reference.rows}) >= SHRT_MAX) {
    throw BadInput("the scenes may take 8 GiB in all, and a side may have 32,766 pixels");
  }
  SceneSet set{teach_layouts(job, reference, size), std::vector<Scene>(count)};
  const SceneMaker maker(job, reference, size,
                         set.layouts.front().parameters.patches.front().shorter_side());
  parallel_for_each(count, [&](std::size_t index) {
    const std::size_t layout = index % set.layouts.size();
    set.scenes[index] = maker.make(set.layouts[layout].parameters, (job.seed << 20) + index);
    set.scenes[index].layout = layout;
  });
  return set;
}

}  // namespace twinbench::suites
