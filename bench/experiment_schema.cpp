#include "bench/experiment_schema.hpp"

#include <algorithm>

#include "bench/datasets.hpp"
#include "bench/embedded.hpp"
#include "io/json_schema.hpp"

namespace twinbench::bench {
namespace {

Json& property(Json& schema, const char* name) { return schema["properties"][name]; }

void allow(Json& schema, const std::string& key, Json value_schema) {
  schema["properties"][key] = std::move(value_schema);
}

/// From here on, the object may hold only what `allow` adds.
void close_object(Json& schema) {
  schema["properties"] = Json::object();
  schema["additionalProperties"] = false;
}

void allow_parameters(Json& schema, const Json& parameters) {
  close_object(schema);
  schema["properties"] = parameters;
}

/// For a target or a claim: the keys that pick a figure.
void specialise_figure(Json& schema, const Suite::Description& suite, const Json& variants,
                       const Json& parameters) {
  allow_parameters(property(schema, "where"), parameters);
  property(schema, "variant")["enum"] = variants;
  property(schema, "against")["enum"] = variants;
  property(schema, "metric")["enum"] = suite.metrics;
}

void specialise(Json& schema, const Suite::Description& suite) {
  const Json parameters = Json::parse(suite.parameter_schema).at("properties");
  allow_parameters(property(schema, "parameters"), parameters);
  close_object(property(schema, "sweep"));
  for (const auto& [name, parameter] : parameters.items()) {
    allow(property(schema, "sweep"), name,
          {{"type", "array"}, {"minItems", 1}, {"uniqueItems", true}, {"items", parameter}});
  }

  Json variants = Json::array();
  close_object(property(schema, "tolerances"));
  for (const VariantSpec& variant : suite.variants) {
    variants.push_back(variant.name);
    if (variant.check.kind != CheckKind::identical) {
      for (const Limit& limit : variant.check.limits) {
        allow(property(schema, "tolerances"), limit.metric, {{"type", "number"}, {"minimum", 0}});
      }
    }
  }
  property(schema, "variants")["items"]["enum"] = variants;
  property(schema, "variants")["default"] = variants;
  Json& target = property(schema, "targets")["items"];
  specialise_figure(target, suite, variants, parameters);
  allow_parameters(property(target, "relative_to"), parameters);

  Json& claim = property(schema, "claims")["items"];
  specialise_figure(claim, suite, variants, parameters);
  property(claim, "tuned")["enum"] = variants;
  Json other{{"type", "object"}};
  close_object(other);
  for (const char* key :
       {"variant", "input", "where", "figure", "against", "metric", "stage", "from_step"}) {
    allow(other, key, property(claim, key));
  }
  property(claim, "other") = other;
  property(schema, "tradeoff")["enum"] = suite.metrics;

  Json& input = property(schema, "inputs")["items"];
  property(input, "generator")["enum"] = suite.generators;
  property(input, "dataset")["enum"] = dataset_names();
}

void fill_defaults(Json& object, const Json& schema) {
  for (const auto& [key, member] : schema.at("properties").items()) {
    if (!object.contains(key) && member.contains("default")) {
      object[key] = member.at("default");
    }
  }
}

}  // namespace

const Suite& check_and_complete(Json& experiment, const Suites& suites, const std::string& file) {
  Json schema = Json::parse(embedded::experiment_schema());
  for (const auto& suite : suites) {
    property(schema, "algorithm")["enum"].push_back(suite->description().name);
  }
  io::check_against_schema(experiment, schema, file);

  const auto algorithm = experiment.at("algorithm").get<std::string>();
  const Suite& suite = **std::ranges::find_if(
      suites, [&](const auto& candidate) { return candidate->description().name == algorithm; });
  specialise(schema, suite.description());
  io::check_against_schema(experiment, schema, file);

  fill_defaults(experiment, schema);
  fill_defaults(experiment.at("parameters"), property(schema, "parameters"));
  fill_defaults(experiment.at("timing"), property(schema, "timing"));
  return suite;
}

}  // namespace twinbench::bench
