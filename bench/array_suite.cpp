#include "bench/array_suite.hpp"

namespace twinbench::bench {

std::string schema_from_defaults(const Json& defaults) {
  Json properties = Json::object();
  for (const auto& [name, value] : defaults.items()) {
    Json& property = properties[name];
    property = {{"type", value.is_number_integer() ? "integer" : value.type_name()},
                {"default", value}};
    if (value.is_number_integer() && value >= 0) {
      property["minimum"] = 0;
    }
  }
  return Json{{"type", "object"}, {"properties", properties}}.dump();
}

}  // namespace twinbench::bench
