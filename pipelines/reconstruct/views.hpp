#pragma once

#include <filesystem>
#include <opencv2/core.hpp>
#include <vector>

#include "io/colmap_model.hpp"

namespace twinbench::pipelines {

/// A placed photo as a pinhole camera at the size of the stereo. Pixel centres are at integers.
struct View {
  cv::Size size;
  cv::Matx33d intrinsics;
  cv::Matx33d rotation;  ///< From the world to the camera.
  cv::Vec3d centre;
  std::vector<cv::Vec3d> points;  ///< The sparse ones that it sees.
  std::vector<int>
      neighbours;  ///< The views that share most with it at a useful angle, best first.
};

std::vector<View> views_of(const io::SparseModel& model, int longest);

/// In BGR, without the lens's distortion.
cv::Mat picture_of(const View& view, const io::PlacedPhoto& photo,
                   const std::filesystem::path& folder);

}  // namespace twinbench::pipelines
