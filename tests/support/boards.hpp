#pragma once

#include <opencv2/imgproc.hpp>

#include "algorithms/alignment/pictures.hpp"
#include "algorithms/common/random.hpp"

namespace twinbench::testing {

/// A made-up board of rectangles and discs, different for each seed.
inline cv::Mat any_board(std::uint64_t seed, cv::Size size = {320, 240}) {
  Random random(seed);
  const auto below = [&](int bound) { return static_cast<int>(random.below(bound)); };
  cv::Mat board(size, CV_8U, cv::Scalar(110));
  for (int part = 0; part < size.area() / 120; ++part) {
    const cv::Point place{below(size.width), below(size.height)};
    const cv::Size extent{3 + below(20), 3 + below(20)};
    const cv::Scalar grey(30 + below(190));
    if (part % 3 == 0) {
      cv::circle(board, place, extent.width / 2, grey, cv::FILLED, cv::LINE_AA);
    } else {
      cv::rectangle(board, {place, extent}, grey, cv::FILLED);
    }
  }
  cv::GaussianBlur(board, board, {}, 0.8);
  return board;
}

/// Lays `board` onto `scene`.
inline void place(const cv::Mat& board, const alignment::Pose& pose, cv::Mat& scene) {
  cv::warpAffine(board, scene, alignment::matrix_of(pose), scene.size(), cv::INTER_LANCZOS4,
                 cv::BORDER_TRANSPARENT);
}

inline cv::Mat moved(const cv::Mat& board, const alignment::Pose& pose,
                     cv::Size size = {421, 403}) {
  cv::Mat scene(size, CV_8U, cv::Scalar(110));
  place(board, pose, scene);
  return scene;
}

/// Turns a board of the usual size about its middle, and puts that near the usual scene's middle.
inline alignment::Pose turn_of(double degrees, alignment::Point shift = {}) {
  return alignment::Pose::taking({160, 120}, alignment::Point{210, 200} + shift,
                                 alignment::radians(degrees));
}

}  // namespace twinbench::testing
