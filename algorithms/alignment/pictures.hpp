#pragma once

#include <opencv2/core.hpp>
#include <span>

#include "algorithms/alignment/alignment.hpp"

/// What comes before and after a search, on OpenCV's pictures.
namespace twinbench::alignment {

/// From grey or BGR of 8 or 16 bits. Cameras fill 10, 12 or 16 of those, so the range in use is
/// stretched. Throws BadInput for other depths.
cv::Mat to_grey(const cv::Mat& picture);

/// `grey` has 8 bits and must outlive the view.
inline Picture view_of(const cv::Mat& grey) {
  return {grey.data, grey.cols, grey.rows, static_cast<int>(grey.step)};
}

inline cv::Mat mat_of(Picture picture) {
  return {picture.height, picture.width, CV_8U, const_cast<std::uint8_t*>(picture.data),
          static_cast<std::size_t>(picture.stride)};
}

inline cv::Rect rect_of(Rect rect) { return {rect.x, rect.y, rect.width, rect.height}; }

inline cv::Matx23d matrix_of(const Pose& pose) {
  const auto [top, bottom] = pose.matrix();
  return {top[0], top[1], top[2], bottom[0], bottom[1], bottom[2]};
}

/// In BGR, times `scale`: each instance's patches in green, or a refused pose in red. A line from a
/// patch's centre points to its top.
cv::Mat draw_result(Picture scene, const Parameters& parameters, const Result& result,
                    double scale = 1);

/// In BGR, times `scale`, with a colour for each patch.
cv::Mat draw_candidates(Picture scene, std::span<const Candidate> candidates, double scale = 1);

/// The scene, in its own depth and colours, as if the board lay as it does on the reference.
cv::Mat straighten(const cv::Mat& scene, const Pose& pose, cv::Size reference);

}  // namespace twinbench::alignment
