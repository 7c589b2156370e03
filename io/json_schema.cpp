#include "io/json_schema.hpp"

#include <fmt/format.h>

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "algorithms/common/errors.hpp"

namespace twinbench::io {
namespace {

/// A place in the document, and the part of the schema that governs it.
struct Place {
  const Json* value;
  const Json* schema;
  std::string pointer;
};

/// valijson gives a place as "<root>", "[key]", "[3]", ...
Place follow(const std::vector<std::string>& context, const Json& document, const Json& schema) {
  Place place{&document, &schema, ""};
  for (std::size_t depth = 1; depth < context.size(); ++depth) {
    const std::string step = context[depth].substr(1, context[depth].size() - 2);
    place.pointer += "/" + step;
    if (place.value->is_array()) {
      place.value = &place.value->at(std::stoul(step));
      place.schema = &place.schema->at("items");
    } else {
      place.value = &place.value->at(step);
      place.schema = &place.schema->at("properties").at(step);
    }
  }
  return place;
}

std::string choices(const Json& names) {
  std::vector<std::string> listed;
  for (const auto& [key, value] : names.items()) {
    listed.push_back(names.is_object() ? key : plain_text(value));
  }
  return listed.empty() ? "there are none to choose from"
                        : fmt::format("the choices are {}", fmt::join(listed, ", "));
}

/// valijson says that something failed, but not what would have been right.
std::string describe(const Place& place, const std::string& description) {
  const Json& value = *place.value;
  const Json& schema = *place.schema;
  if (value.is_object() && schema.contains("properties") &&
      !schema.value("additionalProperties", true)) {
    for (const auto& [key, unused] : value.items()) {
      if (!schema.at("properties").contains(key)) {
        return fmt::format("unknown key \"{}\"; {}", key, choices(schema.at("properties")));
      }
    }
  }
  if (schema.contains("enum")) {
    return fmt::format("{} is not valid; {}", dump_json(value), choices(schema.at("enum")));
  }
  if (description.find("'type' constraint") != std::string::npos) {
    return fmt::format("expected {}, found {}", plain_text(schema.at("type")),
                       value.is_structured() ? value.type_name() : dump_json(value));
  }
  if (description.find("'pattern' constraint") != std::string::npos) {
    return fmt::format("{} is not valid. {}", dump_json(value), schema.value("description", ""));
  }
  return description;
}

}  // namespace

void check_against_schema(const Json& document, const Json& schema, std::string_view file) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  const nlohmann::json unordered_schema = schema;
  const nlohmann::json unordered_document = document;
  valijson::Schema parsed;
  valijson::SchemaParser().populateSchema(Adapter(unordered_schema), parsed);
  valijson::ValidationResults errors;
  if (valijson::Validator().validate(parsed, Adapter(unordered_document), &errors)) {
    return;
  }
  const valijson::ValidationResults::Error& first = *errors.begin();
  const Place place = follow(first.context, document, schema);
  throw BadInput(fmt::format("{}: at {}: {}", file,
                             place.pointer.empty() ? "the top level" : place.pointer,
                             describe(place, first.description)));
}

}  // namespace twinbench::io
