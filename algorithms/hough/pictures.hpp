#pragma once

#include <opencv2/core.hpp>

#include "algorithms/hough/hough.hpp"
#include "algorithms/hough/tracks.hpp"

namespace twinbench::hough {

/// With labelled axes. Where cells share a pixel it shows the highest, so that no peak is lost.
cv::Mat draw_histogram(const Histogram& histogram, cv::Size size);

/// Seen along the beam: each track and its hits in a colour, and other hits in grey.
cv::Mat draw_event(const Events& events, const Tracks& tracks, int event, int side);

}  // namespace twinbench::hough
