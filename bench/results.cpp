#include "bench/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "bench/json_file.hpp"
#include "io/file.hpp"

// nlohmann's own macros serve only the unordered json type, and turn an unknown name into the
// first value of an enumeration.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists
#define TWINBENCH_JSON_FIELDS(Type, ...)                                       \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

/// The names are in the order of the enumeration's values.
#define TWINBENCH_JSON_NAMES(Type, ...)                                 \
  void to_json(Json& json, const Type& value) {                         \
    json = std::array{__VA_ARGS__}.at(static_cast<std::size_t>(value)); \
  }                                                                     \
  void from_json(const Json& json, Type& value) {                       \
    value = static_cast<Type>(index_of(json, {__VA_ARGS__}));           \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace twinbench {

using bench::Json;

namespace {

std::ptrdiff_t index_of(const Json& name, std::initializer_list<std::string_view> names) {
  const auto* const found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) {
    throw BadInput(fmt::format("unknown value {}", name.dump()));
  }
  return found - names.begin();
}

}  // namespace

TWINBENCH_JSON_NAMES(Device, "cpu", "gpu")
TWINBENCH_JSON_FIELDS(StageTime, name, seconds)

}  // namespace twinbench

namespace twinbench::bench {

constexpr const char* format_name = "twinbench-results";

TWINBENCH_JSON_NAMES(Status, "failed", "passed", "wrong", "bad_input", "missing", "skipped",
                     "not_applicable")
TWINBENCH_JSON_NAMES(Kind, "reference", "cpu", "gpu", "peer")
TWINBENCH_JSON_NAMES(Bound, "at_most", "at_least")
TWINBENCH_JSON_NAMES(CheckKind, "identical", "tolerance", "quality")
TWINBENCH_JSON_NAMES(Figure, "microseconds_per_item", "speedup", "share_of_copy", "share_of_link",
                     "metric", "end_to_end_microseconds_per_item")

// JSON has no NaN or infinity; the library writes both as null.
void to_json(Json& json, const Metrics& metrics) {
  json = Json::object();
  for (const Metric& metric : metrics) {
    json[metric.name] = metric.value;
  }
}

void from_json(const Json& json, Metrics& metrics) {
  metrics.clear();
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    metrics.push_back(
        {name, value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>()});
  }
}

TWINBENCH_JSON_FIELDS(Limit, metric, bound, value)
TWINBENCH_JSON_FIELDS(Check, kind, reference, limits)
TWINBENCH_JSON_FIELDS(Work, item, items, input_bytes, output_bytes)
TWINBENCH_JSON_FIELDS(Clocks, lowest_mhz, highest_mhz, memory_mhz, throttling)
TWINBENCH_JSON_FIELDS(Distribution, name, percentiles)
TWINBENCH_JSON_FIELDS(PictureRef, caption, key)

#define TWINBENCH_FOR_CASE_FIELDS(action)                                                         \
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(                                                       \
      action, id, point, input, parameters, variant, kind, device, case_hash, input_hash, status, \
      message, notes, check, metrics, step_metrics, work, device_seconds, end_to_end_seconds,     \
      step_seconds, stages, clocks, pictures))

void to_json(Json& nlohmann_json_j, const CaseResult& nlohmann_json_t) {
  TWINBENCH_FOR_CASE_FIELDS(NLOHMANN_JSON_TO)
  if (!nlohmann_json_t.distributions.empty()) {
    nlohmann_json_j["distributions"] = nlohmann_json_t.distributions;
  }
}

void from_json(const Json& nlohmann_json_j, CaseResult& nlohmann_json_t) {
  TWINBENCH_FOR_CASE_FIELDS(NLOHMANN_JSON_FROM)
  nlohmann_json_j.value("distributions", Json::array()).get_to(nlohmann_json_t.distributions);
}

TWINBENCH_JSON_FIELDS(Target, title, variant, where, relative_to, figure, against, metric, bound,
                      value)
TWINBENCH_JSON_FIELDS(ExperimentResult, name, title, description, algorithm, seed, swept, tradeoff,
                      credits, targets, cases)
TWINBENCH_JSON_FIELDS(Machine, key, cpu, threads, system, gpu, compute_capability, driver, cuda)
TWINBENCH_JSON_FIELDS(Bandwidth, host_copy, device_copy, upload, download, duplex)
TWINBENCH_JSON_FIELDS(Results, started, interrupted, commit, compiler, machine, bandwidth,
                      experiments, pictures)

std::string name_of(Status status) { return Json(status).get<std::string>(); }
std::string name_of(Kind kind) { return Json(kind).get<std::string>(); }
std::string name_of(Device device) { return Json(device).get<std::string>(); }
std::string name_of(CheckKind kind) { return Json(kind).get<std::string>(); }

void save_results(const Results& results, const std::filesystem::path& path) {
  Json document{{"format", format_name}, {"version", results_version}};
  document.update(Json(results));
  io::write_file(path, dump_json(document, 1) + "\n");
}

Results load_results(const std::filesystem::path& path) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  const Json document = read_json(path, most_bytes);
  if (!document.contains("format") || document.at("format") != format_name) {
    throw BadInput(fmt::format("{} is not a results file of twinbench", path.string()));
  }
  if (const Json version = document.value("version", Json()); version != results_version) {
    throw BadInput(fmt::format("{} has format version {}; this release reads version {}",
                               path.string(), version.dump(), results_version));
  }
  try {
    return document.get<Results>();
  } catch (const std::exception& error) {
    throw BadInput(fmt::format("{} is damaged: {}", path.string(), explain(error)));
  }
}

}  // namespace twinbench::bench
