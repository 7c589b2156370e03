#include "pipelines/align/result_json.hpp"

namespace twinbench::pipelines {
namespace {

using Json = nlohmann::ordered_json;

Json instance_json(const alignment::Parameters& parameters, const alignment::Instance& instance) {
  const alignment::Point shift = shift_of(parameters, instance.pose);
  Json patches = Json::array();
  for (const alignment::Sighting& patch : instance.patches) {
    patches.push_back({{"center", {patch.centre.x, patch.centre.y}},
                       {"score", patch.score},
                       {"residual", patch.residual}});
  }
  return {{"score", instance.score},
          {"angle_deg", alignment::degrees(instance.pose.angle)},
          {"matrix", instance.pose.matrix()},
          {"shift", {shift.x, shift.y}},
          {"residual", instance.residual},
          {"patches", patches},
          {"surroundings", instance.surroundings ? Json(*instance.surroundings) : Json()}};
}

}  // namespace

alignment::Point shift_of(const alignment::Parameters& parameters, const alignment::Pose& pose) {
  alignment::Point middle;
  for (const alignment::Rect& patch : parameters.patches) {
    middle = middle + 1.0 / static_cast<double>(parameters.patches.size()) * patch.centre();
  }
  return pose(middle) - middle;
}

Json to_json(const alignment::Pattern& pattern, const alignment::Result& result) {
  Json json{{"found", result.found()}};
  if (result.found()) {
    json.update(instance_json(pattern.parameters, result.instances.front()));
    json["symmetric"] = pattern.symmetric;
  } else {
    json["reason"] = name_of(result.verdict);
    json["message"] = explain(result.verdict);
    // No pose, so that a reader who overlooks "found" has nothing to move on.
    if (result.refused) {
      json["score"] = result.refused->score;
      json["residual"] = result.refused->residual;
    }
  }
  if (pattern.parameters.all_instances) {
    json["instances"] = Json::array();
    for (const alignment::Instance& instance : result.instances) {
      json["instances"].push_back(instance_json(pattern.parameters, instance));
    }
  }
  return json;
}

}  // namespace twinbench::pipelines
