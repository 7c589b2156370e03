#pragma once

#include "algorithms/hough/hough.hpp"

namespace twinbench::suites {

/// It takes no weights.
hough::Factory make_cub_histogrammer;

/// OpenCV keeps its histogram to itself, so this writes only each event's highest count, to that
/// event's first cell. It takes neither weights nor drift radii.
hough::Factory make_opencv_histogrammer;

}  // namespace twinbench::suites
