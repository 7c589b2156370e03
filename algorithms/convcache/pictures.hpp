#pragma once

#include <opencv2/core.hpp>

#include "algorithms/convcache/convcache.hpp"

namespace twinbench::convcache {

/// A BGR frame as a network takes it: resized, and as RGB, RGBA or grey. `target` has room for it.
void fit_frame(const cv::Mat& bgr, Shape input, std::uint8_t* target);

/// The frame in grey, tinted red by `heat`: a grid over the frame, of floats from 0 to 1.
cv::Mat draw_heat(const std::uint8_t* frame, Shape input, const cv::Mat& heat);

/// 1 where it was recomputed.
cv::Mat heat_of(const Activity& activity);

}  // namespace twinbench::convcache
