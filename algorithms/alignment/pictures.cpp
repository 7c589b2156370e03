#include "algorithms/alignment/pictures.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

namespace twinbench::alignment {
namespace {

class Canvas {
 public:
  Canvas(Picture scene, double scale) : scale_(scale) {
    cv::Mat scaled;
    cv::resize(
        mat_of(scene), scaled,
        {std::max(cvRound(scene.width * scale), 1), std::max(cvRound(scene.height * scale), 1)}, 0,
        0, cv::INTER_AREA);
    cv::cvtColor(scaled, picture_, cv::COLOR_GRAY2BGR);
    thickness_ = 1 + std::max(picture_.cols, picture_.rows) / 1200;
  }

  void line(Point from, Point to, const cv::Scalar& colour) {
    cv::line(picture_, fixed(from), fixed(to), colour, thickness_, cv::LINE_AA, fraction_bits);
  }

  void dot(Point centre, int radius, const cv::Scalar& colour) {
    cv::circle(picture_, fixed(centre), radius << fraction_bits, colour, cv::FILLED, cv::LINE_AA,
               fraction_bits);
  }

  void caption(const std::string& text, const cv::Scalar& colour) {
    const double size = 0.5 * thickness_;
    const cv::Point start(8, 20 * thickness_);
    cv::putText(picture_, text, start, cv::FONT_HERSHEY_SIMPLEX, size, {}, 4 * thickness_,
                cv::LINE_AA);
    cv::putText(picture_, text, start, cv::FONT_HERSHEY_SIMPLEX, size, colour, thickness_,
                cv::LINE_AA);
  }

  [[nodiscard]] const cv::Mat& picture() const { return picture_; }

 private:
  static constexpr int fraction_bits = 4;

  [[nodiscard]] cv::Point fixed(Point point) const {
    const auto convert = [&](double value) {
      return cvRound(((value + 0.5) * scale_ - 0.5) * (1 << fraction_bits));
    };
    return {convert(point.x), convert(point.y)};
  }

  double scale_;
  int thickness_ = 1;
  cv::Mat picture_;
};

void outline(Canvas& canvas, std::span<const Rect> patches, const Pose& pose,
             const cv::Scalar& colour) {
  for (const Rect& patch : patches) {
    const auto at = [&](double x, double y) {
      return pose(patch.centre() + Point{x * patch.width / 2, y * patch.height / 2});
    };
    for (const double side : {-1, 1}) {
      canvas.line(at(side, -1), at(side, 1), colour);
      canvas.line(at(-1, side), at(1, side), colour);
    }
    canvas.line(at(-0.2, 0), at(0.2, 0), colour);
    canvas.line(at(0, 0.2), at(0, -1), colour);
  }
}

}  // namespace

cv::Mat to_grey(const cv::Mat& picture) {
  if (picture.depth() != CV_8U && picture.depth() != CV_16U) {
    throw BadInput("its pixels are not unsigned numbers of 8 or 16 bits");
  }
  cv::Mat grey;
  if (picture.channels() >= 3) {
    cv::cvtColor(picture, grey, cv::COLOR_BGR2GRAY);
  } else {
    grey = picture;
  }
  if (grey.depth() == CV_8U) {
    return grey;
  }
  cv::Mat result;
  cv::medianBlur(grey, result, 3);  // So that one hot pixel does not set the range.
  double low = 0;
  double high = 0;
  cv::minMaxLoc(result, &low, &high);
  // The floor keeps a blank picture's noise from being stretched into detail.
  const double scale = 255 / std::max({high - low, high / 16, 255.0});
  grey.convertTo(result, CV_8U, scale, -low * scale);
  return result;
}

cv::Mat draw_result(Picture scene, const Parameters& parameters, const Result& result,
                    double scale) {
  const cv::Scalar green(60, 255, 60);
  const cv::Scalar red(70, 70, 255);
  Canvas canvas(scene, scale);
  for (const Instance& instance : result.instances) {
    outline(canvas, parameters.patches, instance.pose, green);
  }
  if (result.refused) {
    outline(canvas, parameters.patches, result.refused->pose, red);
  }
  if (!result.found()) {
    canvas.caption(fmt::format("not found: {}", explain(result.verdict)), red);
  } else if (parameters.all_instances) {
    canvas.caption(fmt::format("{} found", result.instances.size()), green);
  } else {
    const Instance& best = result.instances.front();
    canvas.caption(fmt::format("{:.3f} deg, score {:.2f}", degrees(best.pose.angle), best.score),
                   green);
  }
  return canvas.picture();
}

cv::Mat draw_candidates(Picture scene, std::span<const Candidate> candidates, double scale) {
  const std::array<cv::Scalar, 4> colours{
      {{0, 200, 255}, {255, 200, 0}, {255, 0, 255}, {0, 255, 0}}};
  Canvas canvas(scene, scale);
  for (const Candidate& candidate : candidates) {
    canvas.dot(candidate.centre, candidates.size() > 500 ? 0 : 3,
               colours[candidate.patch % colours.size()]);
  }
  return canvas.picture();
}

cv::Mat straighten(const cv::Mat& scene, const Pose& pose, cv::Size reference) {
  if (std::max(scene.cols, scene.rows) >= SHRT_MAX) {
    throw BadInput("a scene with a side of 32,767 pixels or more cannot be straightened");
  }
  cv::Mat straight;
  cv::warpAffine(scene, straight, matrix_of(pose), reference,
                 cv::INTER_CUBIC | cv::WARP_INVERSE_MAP);
  return straight;
}

}  // namespace twinbench::alignment
