#pragma once

#include <opencv2/core.hpp>
#include <vector>

#include "pipelines/station/recipe.hpp"
#include "pipelines/station/source.hpp"

namespace twinbench::station {

struct Demo {
  std::vector<Source> sources;
  Recipe recipe;  ///< Taught on the board at rest.
};

/// One camera that sees all of OpenCV's sample board as it moves about, or two that each see a
/// corner of it.
Demo make_demo(const cv::Mat& grey_board, std::size_t cameras);

}  // namespace twinbench::station
