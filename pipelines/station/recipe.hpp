#pragma once

#include <opencv2/core.hpp>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/alignment/geometry.hpp"
#include "io/json_file.hpp"

/// docs/station.md describes the format.
namespace twinbench::station {

using io::Json;

inline constexpr std::size_t most_cameras = 2;

struct CameraSettings {
  std::vector<alignment::Rect> patches;
  double mm_per_pixel = 1;
  alignment::Point offset_mm;  ///< Where its top left pixel lies.
};

struct Settings {
  std::vector<CameraSettings> cameras;
  double min_score = 0.65;
  double max_angle_deg = 180;
  double max_residual_px = 1;
  /// A board that is found passes within these of its taught place.
  std::optional<double> tolerance_mm;
  std::optional<double> tolerance_deg;
};

struct Recipe {
  std::string name;  ///< Empty until it is saved.
  Settings settings;
  std::vector<cv::Mat> references;  ///< One grey picture for each camera.
};

Json to_json(const Settings& settings);

/// With its pictures.
Json to_json(const Recipe& recipe);

// Both throw BadInput, which names `origin` and the place.
Settings settings_from(const Json& json, const std::string& origin);
Recipe recipe_from(const Json& json, const std::string& origin);

}  // namespace twinbench::station
