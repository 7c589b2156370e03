#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <vector>

#include "algorithms/alignment/alignment.hpp"
#include "bench/suite.hpp"

namespace twinbench::suites {

struct Scene {
  cv::Mat picture;
  std::size_t layout = 0;
  std::optional<alignment::Pose> truth;  ///< Empty if it shows another board.
};

/// A real picture, some choices of patches on it, and scenes made from it by known transforms.
struct SceneSet {
  std::vector<alignment::Pattern> layouts;
  std::vector<Scene> scenes;
};

/// With the patches only if the job names them. Throws BadInput.
alignment::Parameters alignment_parameters(const bench::Job& job);

SceneSet make_scenes(const bench::Job& job);

}  // namespace twinbench::suites
