#include "pipelines/reconstruct/stereo.hpp"

#include <algorithm>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <optional>

namespace twinbench::pipelines {
namespace {

/// Both views turned so that the baseline runs along the rows, with the other to the right.
struct Rectified {
  cv::Matx33d
      own;  // From a pixel to the rectified picture. Its last row gives the ratio of depths.
  cv::Matx33d other;  // Shifted, so that the farthest point has disparity 0.
  cv::Size size;
  int disparities = 0;
  double least_disparity = 0;
  double focal_times_baseline = 0;
};

std::optional<cv::Rect2d> bounds_after(const cv::Matx33d& homography, cv::Size size) {
  std::vector<cv::Point2f> corners;
  for (const int x : {0, size.width}) {
    for (const int y : {0, size.height}) {
      const cv::Vec3d corner = homography * cv::Vec3d(x, y, 1);
      if (corner[2] < 0.3) {
        return std::nullopt;
      }
      corners.emplace_back(corner[0] / corner[2], corner[1] / corner[2]);
    }
  }
  return cv::boundingRect(corners);
}

std::optional<Rectified> rectify(const View& view, const View& other) {
  const double baseline = cv::norm(other.centre - view.centre);
  const cv::Vec3d across = (other.centre - view.centre) / baseline;
  const cv::Vec3d forward = (view.rotation + other.rotation).t() * cv::Vec3d(0, 0, 1);
  const cv::Vec3d down = cv::normalize(forward.cross(across));
  const cv::Vec3d ahead = across.cross(down);
  const cv::Matx33d turn(across[0], across[1], across[2], down[0], down[1], down[2], ahead[0],
                         ahead[1], ahead[2]);
  const auto rays_of = [&](const View& one) {
    return turn * one.rotation.t() * one.intrinsics.inv();
  };
  double focal = view.intrinsics(0, 0);
  const auto bounds = bounds_after(cv::Matx33d::diag({focal, focal, 1}) * rays_of(view), view.size);

  std::vector<double> parallaxes;
  for (const cv::Vec3d& point : view.points) {
    if (const double depth = ahead.dot(point - view.centre); depth > 0) {
      parallaxes.push_back(baseline / depth);
    }
  }
  if (parallaxes.size() < 10 || !bounds || bounds->area() > 4.0 * view.size.area()) {
    return std::nullopt;
  }
  // The sparse points give the range, but for a few wrong ones and for surfaces without features.
  std::ranges::sort(parallaxes);
  const double far = parallaxes[parallaxes.size() / 200];
  const double near = parallaxes[parallaxes.size() - 1 - parallaxes.size() / 200];
  const double margin = 0.15 * (near - far) + 4 / focal;
  const double least = std::max(far - margin, 0.0);
  const double range = near + 2 * margin - least;

  // Time grows with the range, so a wide one is searched at a lower resolution.
  const double most_disparities = 0.3 * std::max(view.size.width, view.size.height);
  const double scale = std::min(1.0, most_disparities / (focal * range));
  focal *= scale;
  const int disparities = 16 * cvCeil(focal * range / 16);
  // OpenCV leaves out as many columns on the left as there are disparities.
  const cv::Matx33d lens(focal, 0, disparities - scale * bounds->x, 0, focal, -scale * bounds->y, 0,
                         0, 1);
  const cv::Matx33d shift(1, 0, focal * least, 0, 1, 0, 0, 0, 1);
  return Rectified{lens * rays_of(view),
                   shift * lens * rays_of(other),
                   {cvCeil(scale * bounds->width) + disparities, cvCeil(scale * bounds->height)},
                   disparities,
                   focal * least,
                   focal * baseline};
}

/// Matching fills a blank area, such as sky, with whatever lies around it.
cv::Mat1b textured(const cv::Mat& picture) {
  cv::Mat1b spread;
  cv::morphologyEx(picture, spread, cv::MORPH_GRADIENT, cv::Mat1b::ones(5, 5));
  return spread > 6;
}

}  // namespace

cv::Mat1f stereo_depth(const View& view, const cv::Mat& picture, const View& other,
                       const cv::Mat& other_picture) {
  const std::optional<Rectified> pair = rectify(view, other);
  if (!pair) {
    return {};
  }
  cv::Mat left;
  cv::Mat1b right;
  cv::warpPerspective(picture, left, pair->own, pair->size);
  // Black then marks what is outside the photo.
  cv::warpPerspective(cv::max(other_picture, 1), right, pair->other, pair->size);
  constexpr int block = 5;
  cv::Mat1s sixteenths;
  cv::StereoSGBM::create(0, pair->disparities, block, 8 * block * block, 32 * block * block,
                         /*disp12MaxDiff=*/1, /*preFilterCap=*/31, /*uniquenessRatio=*/10,
                         /*speckleWindowSize=*/200, /*speckleRange=*/2,
                         cv::StereoSGBM::MODE_SGBM_3WAY)
      ->compute(left, right, sixteenths);

  const cv::Mat1b usable = textured(picture);
  cv::Mat1f depth(view.size, 0);
  for (int y = 0; y < depth.rows; ++y) {
    for (int x = 0; x < depth.cols; ++x) {
      const cv::Vec3d ray = pair->own * cv::Vec3d(x, y, 1);
      const cv::Point pixel(cvRound(ray[0] / ray[2]), cvRound(ray[1] / ray[2]));
      if (usable(y, x) == 0 || !cv::Rect({}, pair->size).contains(pixel)) {
        continue;
      }
      const int found = sixteenths(pixel);
      if (found > 0 && right(pixel.y, std::max(pixel.x - found / 16, 0)) != 0) {
        depth(y, x) = static_cast<float>(pair->focal_times_baseline /
                                         ((found / 16.0 + pair->least_disparity) * ray[2]));
      }
    }
  }
  return depth;
}

}  // namespace twinbench::pipelines
