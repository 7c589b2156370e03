#pragma once

#include <opencv2/imgproc.hpp>

#include "pipelines/reconstruct/views.hpp"
#include "tests/support/boards.hpp"

/// A corner of a room: two painted walls, z = 5 - |x|, with the cameras near the origin.
namespace twinbench::testing {

inline pipelines::View room_view(const cv::Vec3d& centre, double focal = 500) {
  const cv::Vec3d ahead = cv::normalize(cv::Vec3d(0, 0, 4.5) - centre);
  const cv::Vec3d right = cv::normalize(cv::Vec3d(0, 1, 0).cross(ahead));
  const cv::Vec3d down = ahead.cross(right);
  pipelines::View view{
      {480, 360},
      {focal, 0, 239.5, 0, focal, 179.5, 0, 0, 1},
      {right[0], right[1], right[2], down[0], down[1], down[2], ahead[0], ahead[1], ahead[2]},
      centre};
  for (int step = -20; step <= 20; ++step) {
    view.points.emplace_back(step / 10.0, 0, 5 - std::abs(step) / 10.0);
  }
  return view;
}

/// The grey picture, and each pixel's depth.
inline std::pair<cv::Mat, cv::Mat1f> photograph_room(const pipelines::View& view) {
  static const cv::Mat paint = any_board(5, {1200, 1000});
  const cv::Matx33d to_ray = (view.intrinsics * view.rotation).inv();
  cv::Mat1f depth(view.size);
  cv::Mat2f on_paint(view.size);
  depth.forEach([&](float& value, const int* place) {
    const cv::Vec3d ray = to_ray * cv::Vec3d(place[1], place[0], 1);
    double nearest = HUGE_VAL;
    for (const double side : {-1, 1}) {
      const double distance =
          (5 - view.centre[2] - side * view.centre[0]) / (ray[2] + side * ray[0]);
      nearest = distance > 0 ? std::min(nearest, distance) : nearest;
    }
    const cv::Vec3d point = view.centre + nearest * ray;
    value = static_cast<float>(nearest);
    on_paint(place[0], place[1]) = cv::Vec2d(600 + 190 * point[0], 500 + 140 * point[1]);
  });
  cv::Mat picture;
  cv::remap(paint, picture, on_paint, {}, cv::INTER_CUBIC);
  return {picture, depth};
}

}  // namespace twinbench::testing
