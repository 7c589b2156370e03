#include "io/json_file.hpp"

#include <fmt/core.h>

#include <set>
#include <vector>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"

namespace twinbench::io {

Json parse_json(std::string_view text, const std::string& name) {
  constexpr int deepest = 64;
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest) {
      throw BadInput(fmt::format("nested more than {} deep", deepest));
    }
    if (event == Json::parse_event_t::object_start) {
      open_objects.emplace_back();
    } else if (event == Json::parse_event_t::object_end) {
      open_objects.pop_back();
    } else if (event == Json::parse_event_t::key &&
               !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw BadInput(fmt::format("the key {} appears twice in one object", dump_json(parsed)));
    }
    return true;
  };
  try {
    return Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const std::exception& error) {
    throw BadInput(fmt::format("{}: not valid JSON in UTF-8: {}", name, explain(error)));
  }
}

Json read_json(const std::filesystem::path& path, std::size_t most_bytes) {
  return parse_json(read_file(path, most_bytes), path.string());
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string plain_text(const Json& value) {
  return value.is_string() ? value.get<std::string>() : dump_json(value);
}

std::string explain(const std::exception& error) {
  const std::string message = error.what();
  return message.starts_with("[json.exception") ? message.substr(message.find("] ") + 2) : message;
}

}  // namespace twinbench::io
