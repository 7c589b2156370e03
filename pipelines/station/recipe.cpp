#include "pipelines/station/recipe.hpp"

#include <fmt/core.h>

#include "algorithms/common/errors.hpp"
#include "io/base64.hpp"
#include "io/json_schema.hpp"
#include "io/picture.hpp"

namespace twinbench::embedded {
std::string_view station_settings_schema();
}  // namespace twinbench::embedded

namespace twinbench::station {
namespace {

constexpr const char* format_name = "twinbench-recipe";
constexpr int format_version = 1;

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

std::optional<double> optional_number(const Json& json, const char* key) {
  const Json value = json.value(key, Json());
  return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

}  // namespace

Json to_json(const Settings& settings) {
  Json cameras = Json::array();
  for (const CameraSettings& camera : settings.cameras) {
    Json patches = Json::array();
    for (const auto [x, y, width, height] : camera.patches) {
      patches.push_back({x, y, width, height});
    }
    cameras.push_back({{"patches", patches},
                       {"mm_per_pixel", camera.mm_per_pixel},
                       {"offset_mm", {camera.offset_mm.x, camera.offset_mm.y}}});
  }
  return {{"cameras", cameras},
          {"min_score", settings.min_score},
          {"max_angle_deg", settings.max_angle_deg},
          {"max_residual_px", settings.max_residual_px},
          {"tolerance_mm", number_or_null(settings.tolerance_mm)},
          {"tolerance_deg", number_or_null(settings.tolerance_deg)}};
}

Settings settings_from(const Json& json, const std::string& origin) {
  io::check_against_schema(json, Json::parse(embedded::station_settings_schema()), origin);
  const Settings usual;
  Settings settings{.min_score = json.value("min_score", usual.min_score),
                    .max_angle_deg = json.value("max_angle_deg", usual.max_angle_deg),
                    .max_residual_px = json.value("max_residual_px", usual.max_residual_px),
                    .tolerance_mm = optional_number(json, "tolerance_mm"),
                    .tolerance_deg = optional_number(json, "tolerance_deg")};
  for (const Json& camera : json.at("cameras")) {
    // Without it the angle would be wrong, and nothing would show that.
    if (!settings.cameras.empty() && !camera.contains("offset_mm")) {
      throw BadInput(origin + R"(: the second camera needs its "offset_mm")");
    }
    const auto [x, y] = camera.value("offset_mm", std::array{0.0, 0.0});
    CameraSettings& added = settings.cameras.emplace_back(
        CameraSettings{{}, camera.at("mm_per_pixel").get<double>(), {x, y}});
    for (const auto& patch : camera.at("patches").get<std::vector<std::array<int, 4>>>()) {
      added.patches.push_back({patch[0], patch[1], patch[2], patch[3]});
    }
  }
  return settings;
}

Json to_json(const Recipe& recipe) {
  Json references = Json::array();
  for (const cv::Mat& reference : recipe.references) {
    references.push_back(io::to_base64(io::encode_picture(reference, ".png")));
  }
  return {{"format", format_name},
          {"version", format_version},
          {"settings", to_json(recipe.settings)},
          {"references", references}};
}

Recipe recipe_from(const Json& json, const std::string& origin) {
  if (!json.contains("format") || json.at("format") != format_name) {
    throw BadInput(origin + " is not a recipe of twinbench");
  }
  if (const Json version = json.value("version", Json()); version != format_version) {
    throw BadInput(fmt::format("{} has format version {}; this release reads version {}", origin,
                               version.dump(), format_version));
  }
  Recipe recipe{.settings = settings_from(json.value("settings", Json()), origin)};
  for (const Json& reference : json.value("references", Json())) {
    recipe.references.push_back(io::decode_picture(io::from_base64(io::plain_text(reference)),
                                                   origin, cv::IMREAD_GRAYSCALE));
  }
  if (recipe.references.size() != recipe.settings.cameras.size()) {
    throw BadInput(origin + " does not have one reference for each camera");
  }
  return recipe;
}

}  // namespace twinbench::station
