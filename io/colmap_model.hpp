#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <opencv2/core.hpp>
#include <string>
#include <vector>

namespace twinbench::io {

/// COLMAP's SIMPLE_RADIAL camera, with its pose. The top left pixel's centre is at (0.5, 0.5).
struct PlacedPhoto {
  std::string name;
  cv::Size size;
  double focal = 0;
  cv::Vec2d principal;
  double radial = 0;
  cv::Matx33d rotation;  ///< From the world to the camera, as is the translation.
  cv::Vec3d translation;

  [[nodiscard]] cv::Vec3d centre() const { return -(rotation.t() * translation); }
  [[nodiscard]] cv::Vec2d project(const cv::Vec3d& point) const;
};

struct ScenePoint {
  struct Sighting {
    int photo = 0;  ///< Into SparseModel::photos.
    cv::Vec2d pixel;
  };

  cv::Vec3d place;
  std::array<std::uint8_t, 3> rgb{};
  std::vector<Sighting> sightings;
};

struct SparseModel {
  std::vector<PlacedPhoto> photos;  ///< In the order of their ids.
  std::vector<ScenePoint> points;

  /// In pixels, over all sightings.
  [[nodiscard]] double mean_reprojection_error() const;
};

/// Reads cameras.bin, images.bin and points3D.bin. Throws BadInput.
SparseModel read_colmap_model(const std::filesystem::path& folder);

}  // namespace twinbench::io
