#include "bench/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <span>
#include <utility>

#include "io/file.hpp"
#include "io/json_file.hpp"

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

/// The same with further members that a file may lack. `OPTIONAL` visits each with its name, and
/// with whether it is worth writing.
#define TWINBENCH_JSON_FIELDS_AND(Type, OPTIONAL, ...)                         \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
    OPTIONAL(nlohmann_json_t, Writer{nlohmann_json_j});                        \
  }                                                                            \
  void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
    OPTIONAL(nlohmann_json_t, Reader{nlohmann_json_j});                        \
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

namespace {

constexpr const char* format_name = "twinbench-results";

struct Writer {
  Json& json;

  template <typename T>
  void operator()(const char* name, const T& value, bool wanted) const {
    if (wanted) {
      json[name] = value;
    }
  }
  template <typename T>
  void operator()(const char* name, const std::optional<T>& value) const {
    if (value) {
      json[name] = *value;
    }
  }
};

struct Reader {
  const Json& json;

  template <typename T>
  void operator()(const char* name, T& value, bool /*wanted*/) const {
    if (json.contains(name)) {
      json.at(name).get_to(value);
    }
  }
  template <typename T>
  void operator()(const char* name, std::optional<T>& value) const {
    if (json.contains(name)) {
      value = json.at(name).get<T>();
    }
  }
};

void optional_in_cell(auto& cell, const auto& visit) {
  visit("other", cell.other);
  visit("published", cell.published);
}

void optional_in_case(auto& result, const auto& visit) {
  visit("distributions", result.distributions, !result.distributions.empty());
  visit("processes", result.processes, !result.processes.empty());
  visit("place", result.place, result.place != 0);
}

void optional_in_experiment(auto& experiment, const auto& visit) {
  visit("source", experiment.source, !experiment.claims.empty());
  visit("claims", experiment.claims, !experiment.claims.empty());
}

void optional_in_results(auto& results, const auto& visit) {
  visit("shards", results.shards, results.shards.count != 0);
}

/// What reports and comparisons rely on, beyond the types.
void check_consistent(const Results& results) {
  for (const CaseResult* const result : cases_of(results)) {
    ProcessSamples left{result->device_seconds.size(), result->end_to_end_seconds.size()};
    const auto take = [](std::size_t& from, std::size_t count) {
      return count > 0 && count <= std::exchange(from, from - count);
    };
    const bool fit = std::ranges::all_of(processes_of(*result), [&](ProcessSamples process) {
      return take(left.device, process.device) && take(left.end_to_end, process.end_to_end);
    });
    const auto positive = [](double seconds) { return seconds > 0; };
    if (!result->device_seconds.empty() &&
        !(fit && left.device + left.end_to_end == 0 && result->work.items > 0 &&
          std::ranges::all_of(result->device_seconds, positive) &&
          std::ranges::all_of(result->end_to_end_seconds, positive))) {
      throw BadInput(fmt::format("the samples of {} make no sense", result->id));
    }
  }
  for (const ExperimentResult& experiment : results.experiments) {
    if (std::ranges::any_of(experiment.claims,
                            [](const Claim& one) { return one.cells.empty(); })) {
      throw BadInput(fmt::format("a claim of {} has no cells", experiment.name));
    }
  }
}

}  // namespace

TWINBENCH_JSON_NAMES(Status, "failed", "passed", "wrong", "bad_input", "missing", "skipped",
                     "not_applicable")
TWINBENCH_JSON_NAMES(Kind, "reference", "cpu", "gpu", "peer")
TWINBENCH_JSON_NAMES(Bound, "at_most", "at_least")
TWINBENCH_JSON_NAMES(CheckKind, "identical", "tolerance", "quality")
TWINBENCH_JSON_NAMES(Figure, "microseconds_per_item", "speedup", "share_of_copy", "share_of_link",
                     "metric", "end_to_end_microseconds_per_item", "end_to_end_speedup",
                     "stage_microseconds_per_item", "items_per_second", "gigabytes_per_second",
                     "items")
TWINBENCH_JSON_NAMES(ClaimKind, "value", "ratio", "trend", "equality")
TWINBENCH_JSON_NAMES(Reading, "about", "at_least", "at_most")
TWINBENCH_JSON_NAMES(Trend, "rises", "falls", "levels_off")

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
TWINBENCH_JSON_FIELDS(ProcessSamples, device, end_to_end)
TWINBENCH_JSON_FIELDS_AND(CaseResult, optional_in_case, id, point, input, parameters, variant, kind,
                          device, case_hash, input_hash, status, message, notes, check, metrics,
                          step_metrics, work, device_seconds, end_to_end_seconds, step_seconds,
                          stages, clocks, pictures)
TWINBENCH_JSON_FIELDS(Quantity, variant, input, where, figure, against, metric, stage, from_step)
TWINBENCH_JSON_FIELDS_AND(ClaimCell, optional_in_cell, label, own)
TWINBENCH_JSON_FIELDS(Claim, title, table, note, kind, read_as, trend, tolerance, scale, unit,
                      hardware, counted_on, tuned, cells)
TWINBENCH_JSON_FIELDS(Source, title, substitute)
TWINBENCH_JSON_FIELDS(Shards, count, parts, plan)
TWINBENCH_JSON_FIELDS(Target, title, variant, where, relative_to, figure, against, metric, bound,
                      value)
TWINBENCH_JSON_FIELDS_AND(ExperimentResult, optional_in_experiment, name, title, description,
                          algorithm, seed, swept, tradeoff, credits, targets, cases)
TWINBENCH_JSON_FIELDS(Machine, key, cpu, threads, system, gpu, compute_capability, driver, cuda)
TWINBENCH_JSON_FIELDS(Bandwidth, host_copy, device_copy, upload, download, duplex)
TWINBENCH_JSON_FIELDS_AND(Results, optional_in_results, started, interrupted, commit, compiler,
                          machine, bandwidth, experiments, pictures)

std::vector<const CaseResult*> cases_of(const Results& results) {
  std::vector<const CaseResult*> cases;
  for (const ExperimentResult& experiment : results.experiments) {
    for (const CaseResult& result : experiment.cases) {
      cases.push_back(&result);
    }
  }
  return cases;
}

std::vector<ProcessSamples> processes_of(const CaseResult& result) {
  if (result.processes.empty()) {
    return {{result.device_seconds.size(), result.end_to_end_seconds.size()}};
  }
  return result.processes;
}

std::vector<double> samples_of(const CaseResult& result, Clock clock, std::size_t process) {
  const bool on_device = clock == Clock::device;
  std::span rest(on_device ? result.device_seconds : result.end_to_end_seconds);
  std::span<const double> own;
  for (const std::vector all = processes_of(result);
       const ProcessSamples& counts : std::span(all).first(process + 1)) {
    own = rest.first(on_device ? counts.device : counts.end_to_end);
    rest = rest.subspan(own.size());
  }
  return {own.begin(), own.end()};
}

std::string name_of(Status status) { return Json(status).get<std::string>(); }
std::string name_of(Kind kind) { return Json(kind).get<std::string>(); }
std::string name_of(Device device) { return Json(device).get<std::string>(); }
std::string name_of(CheckKind kind) { return Json(kind).get<std::string>(); }

void save_results(const Results& results, const std::filesystem::path& path) {
  Json document{{"format", format_name}, {"version", results_version}};
  document.update(Json(results));
  io::write_file(path, io::dump_json(document, 1) + "\n");
}

Results load_results(const std::filesystem::path& path) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  const Json document = io::read_json(path, most_bytes);
  if (!document.contains("format") || document.at("format") != format_name) {
    throw BadInput(fmt::format("{} is not a results file of twinbench", path.string()));
  }
  if (const Json version = document.value("version", Json()); version != results_version) {
    throw BadInput(fmt::format("{} has format version {}; this release reads version {}",
                               path.string(), version.dump(), results_version));
  }
  try {
    auto results = document.get<Results>();
    check_consistent(results);
    return results;
  } catch (const std::exception& error) {
    throw BadInput(fmt::format("{} is damaged: {}", path.string(), io::explain(error)));
  }
}

}  // namespace twinbench::bench
