#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/trial.hpp"

namespace twinbench::bench {

/// Keeps keys in the order in which they were written, which is the order of sweeps and labels.
using Json = nlohmann::ordered_json;

enum class Kind : std::uint8_t { reference, cpu, gpu, peer };

struct VariantSpec {
  std::string name;
  Kind kind = Kind::cpu;
  Device device = Device::cpu;
  std::string summary;
  Check check;
};

/// The kind of a variant that is neither a reference nor a peer.
constexpr Kind own_kind(Device device) { return device == Device::gpu ? Kind::gpu : Kind::cpu; }

/// From a row of an algorithm's table of variants.
template <typename Row>
VariantSpec spec_of(const Row& row, Kind kind, Check check) {
  return {std::string(row.name), kind, row.device, std::string(row.summary), std::move(check)};
}

/// One input with one value for every parameter.
struct Job {
  std::filesystem::path path;    ///< A file or folder; empty for a generator.
  std::filesystem::path folder;  ///< The experiment file's, for paths among the parameters.
  std::string generator;
  Json parameters;  ///< Valid by the suite's schema, with its defaults filled in.
  std::uint64_t seed = 0;
  std::optional<std::size_t> sample;  ///< Check only this many items, chosen by the seed.
};

/// Thrown for a variant that has no place in a job, as when a peer cannot take its format.
class NotApplicable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A loaded job, with whatever references or truth its trials are assessed against. It outlives
/// them.
class Workload {
 public:
  Workload() = default;
  virtual ~Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  /// See Hasher.
  [[nodiscard]] virtual std::string input_hash() const = 0;

  /// What the input turned out to be, where the parameters do not tell. Reports show it.
  [[nodiscard]] virtual std::string summary() const { return ""; }

  /// May throw NotApplicable, or Missing if the variant's library is absent, which skips the case.
  virtual std::unique_ptr<Trial> make_trial(const VariantSpec& variant) = 0;
};

/// Ties one algorithm to the harness.
class Suite {
 public:
  struct Description {
    std::string name;
    std::string summary;
    std::vector<VariantSpec> variants;
    std::vector<std::string> generators;
    std::vector<std::string> metrics;  ///< Those that a target or a chart may name.
    /// A JSON Schema for an object, each of whose properties is a parameter.
    std::string parameter_schema = R"({"type": "object", "properties": {}})";
  };

  /// Throws std::invalid_argument if two variants have one name.
  explicit Suite(Description description);
  virtual ~Suite() = default;
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;

  [[nodiscard]] const Description& description() const { return description_; }

  /// Throws BadInput for what the schema cannot say. Called before anything runs, so it must not
  /// start CUDA or threads, nor read the input.
  virtual void validate(const Job& /*job*/) const {}

  [[nodiscard]] virtual std::unique_ptr<Workload> load(const Job& job) const = 0;

 private:
  Description description_;
};

/// A suite that needs nothing but its workload, made from the job.
template <typename ConcreteWorkload>
class PlainSuite final : public Suite {
 public:
  using Suite::Suite;
  [[nodiscard]] std::unique_ptr<Workload> load(const Job& job) const override {
    return std::make_unique<ConcreteWorkload>(job);
  }
};

using Suites = std::vector<std::unique_ptr<Suite>>;

}  // namespace twinbench::bench
