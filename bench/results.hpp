#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "algorithms/common/stage.hpp"
#include "bench/claim.hpp"
#include "bench/suite.hpp"

/// What results.json holds. docs/results.md describes the format.
namespace twinbench::bench {

inline constexpr int results_version = 1;

enum class Status : std::uint8_t {
  failed,  ///< It threw, crashed or hung.
  passed,
  wrong,
  bad_input,
  missing,  ///< Something required is absent.
  skipped,  ///< Something optional is absent.
  not_applicable,
};

struct Clocks {
  double lowest_mhz = 0;
  double highest_mhz = 0;
  double memory_mhz = 0;
  std::vector<std::string> throttling;
};

struct PictureRef {
  std::string caption;
  std::string key;  ///< Into Results::pictures.
};

/// How many of a case's samples one process took.
struct ProcessSamples {
  std::size_t device = 0;
  std::size_t end_to_end = 0;
};

/// One variant at one point of an experiment.
struct CaseResult {
  std::string id;
  std::string point;
  std::string input;
  Json parameters = Json::object();
  std::string variant;
  Kind kind = Kind::cpu;
  Device device = Device::cpu;
  std::string case_hash;
  std::string input_hash;
  std::size_t place = 0;  ///< In a shard: its point's number in the whole plan.

  Status status = Status::failed;
  std::string message;
  std::vector<std::string> notes;
  Check check;
  Metrics metrics;
  std::vector<Metrics> step_metrics;  ///< For a sequence.
  std::vector<Distribution> distributions;

  Work work;
  std::vector<double> device_seconds;
  std::vector<double> end_to_end_seconds;
  std::vector<ProcessSamples> processes;  ///< In the samples' order. Empty if there was only one.
  std::vector<double> step_seconds;       ///< For a sequence: the median device time of each step.
  std::vector<StageTime> stages;
  Clocks clocks;
  std::vector<PictureRef> pictures;
};

/// A figure that a variant is meant to reach. It is reported, and does not fail a run.
struct Target {
  std::string title;
  std::string variant;
  Json where = Json::object();        ///< Only points with these parameters count.
  Json relative_to = Json::object();  ///< Divide by the figure at the point that differs like this.
  Figure figure = Figure::microseconds_per_item;
  std::string against;  ///< For a speed-up: a variant, or empty for the best peer.
  std::string metric;
  Bound bound = Bound::at_most;
  double value = 0;
};

struct ExperimentResult {
  std::string name;
  std::string title;
  std::string description;
  std::string algorithm;
  std::uint64_t seed = 0;
  std::vector<std::string> swept;
  std::string tradeoff;  ///< A metric to plot against speed, or empty.
  std::vector<std::string> credits;
  std::vector<Target> targets;
  Source source;
  std::vector<Claim> claims;
  std::vector<CaseResult> cases;
};

struct Machine {
  std::string key;
  std::string cpu;
  int threads = 0;
  std::string system;
  std::string gpu;
  std::string compute_capability;
  std::string driver;
  std::string cuda;
};

/// Bytes a second, or 0 where not measured. Copies within one memory count reads plus writes.
struct Bandwidth {
  double host_copy = 0;
  double device_copy = 0;
  double upload = 0;
  double download = 0;
  double duplex = 0;  ///< Each way, with both running at once.
};

/// Which parts of a plan that was split for a job array are here.
struct Shards {
  int count = 0;           ///< 0 if it was not split.
  std::vector<int> parts;  ///< From 1.
  std::string plan;        ///< A hash of all its cases.
};

using PictureStore = std::map<std::string, std::string>;  ///< Base64 PNG files by their hash.

struct Results {
  std::string started;
  bool interrupted = false;
  std::string commit;
  std::string compiler;
  Machine machine;
  Bandwidth bandwidth;
  Shards shards;
  std::vector<ExperimentResult> experiments;
  PictureStore pictures;
};

std::vector<const CaseResult*> cases_of(const Results& results);

/// Never empty.
std::vector<ProcessSamples> processes_of(const CaseResult& result);

enum class Clock : std::uint8_t { device, end_to_end };

/// The samples that one of those processes took.
std::vector<double> samples_of(const CaseResult& result, Clock clock, std::size_t process);

std::string name_of(Status status);
std::string name_of(Kind kind);
std::string name_of(Device device);
std::string name_of(CheckKind kind);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define TWINBENCH_DECLARE_JSON(Type)           \
  void to_json(Json& json, const Type& value); \
  void from_json(const Json& json, Type& value)
// NOLINTEND(bugprone-macro-parentheses)

TWINBENCH_DECLARE_JSON(Figure);
TWINBENCH_DECLARE_JSON(ClaimKind);
TWINBENCH_DECLARE_JSON(Reading);
TWINBENCH_DECLARE_JSON(Trend);
TWINBENCH_DECLARE_JSON(CaseResult);
TWINBENCH_DECLARE_JSON(Machine);
TWINBENCH_DECLARE_JSON(Bandwidth);

void save_results(const Results& results, const std::filesystem::path& path);

/// Throws BadInput for a damaged file, or one from a later release.
Results load_results(const std::filesystem::path& path);

}  // namespace twinbench::bench
