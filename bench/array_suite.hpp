#pragma once

#include <functional>
#include <span>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/common/variant.hpp"
#include "bench/array_error.hpp"
#include "bench/suite.hpp"

/// The short way to a suite, for an algorithm from one array to another. See
/// docs/your-own-kernel.md.
namespace twinbench::bench {

template <typename In, typename Out>
struct ArrayAlgorithm {
  /// Both arrays are in the memory of the variant's device. GPU work is queued on `stream.handle`.
  using Function = std::function<void(Stream stream, std::span<const In> input,
                                      std::span<Out> output, const Json& parameters)>;

  struct Variant {
    std::string name;
    Device device = Device::cpu;
    Function run;
    bool peer = false;  ///< A stock library, against which the others get a speed-up.
  };

  std::string name;
  std::string summary;
  /// Each parameter with its default, which also gives its type.
  Json parameters = Json::object();
  std::vector<std::string> generators{"random"};
  /// Reads `job.path`, or generates from `job.seed`.
  std::function<std::vector<In>(const Job& job)> input;
  std::function<std::size_t(std::size_t input_size, const Json& parameters)> output_size =
      [](std::size_t input_size, const Json& /*parameters*/) { return input_size; };
  Function reference;
  std::vector<Variant> variants;
  /// Metrics besides "max_abs_error", "relative_l2_error" and "differing_share".
  std::vector<std::pair<std::string, std::function<double(std::span<const Out> actual,
                                                          std::span<const Out> expected)>>>
      metrics;
  /// Without any, a variant must be identical to the reference.
  std::vector<Limit> limits;
};

/// A JSON Schema for parameters that are like these defaults. A whole number that is not negative
/// must stay so.
std::string schema_from_defaults(const Json& defaults);

template <typename In, typename Out>
class ArraySuite final : public Suite {
 public:
  using Algorithm = ArrayAlgorithm<In, Out>;

  explicit ArraySuite(Algorithm algorithm)
      : Suite(describe(algorithm)), algorithm_(std::move(algorithm)) {
    algorithm_.variants.push_back({"reference", Device::cpu, algorithm_.reference});
  }

  [[nodiscard]] std::unique_ptr<Workload> load(const Job& job) const override {
    return std::make_unique<Arrays>(algorithm_, job);
  }

 private:
  struct Arrays final : Workload {
    Arrays(const Algorithm& of, const Job& job)
        : algorithm(of),
          parameters(job.parameters),
          input(of.input(job)),
          expected(of.output_size(input.size(), parameters)) {
      algorithm.reference({}, input, expected, parameters);
    }

    [[nodiscard]] std::string input_hash() const override { return Hasher().add(input).hex(); }

    std::unique_ptr<Trial> make_trial(const VariantSpec& variant) override {
      return std::make_unique<Call>(*this, find_variant(algorithm.variants, variant.name));
    }

    const Algorithm& algorithm;
    Json parameters;
    std::vector<In> input;
    std::vector<Out> expected;
  };

  class Call final : public Trial {
   public:
    Call(const Arrays& arrays, const typename Algorithm::Variant& variant)
        : arrays_(arrays), variant_(variant) {
      copy({}, source_.region(), source_region<In>(arrays.input));
    }

    [[nodiscard]] Work work() const override {
      return {"call", 1, static_cast<double>(input_.region().bytes),
              static_cast<double>(output_.region().bytes)};
    }
    void upload(Stream stream, std::size_t /*step*/) override {
      copy(stream, input_.region(), source_.region());
    }
    void run(Stream stream, std::size_t /*step*/) override {
      variant_.run(stream, input_.span(), output_.span(), arrays_.parameters);
    }
    void download(Stream stream, std::size_t /*step*/) override {
      copy(stream, result_.region(), output_.region());
    }
    [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
      return {input_.region()};
    }
    [[nodiscard]] std::vector<Region> outputs() const override { return {output_.region()}; }
    [[nodiscard]] std::vector<Region> downloads() const override { return {result_.region()}; }

    [[nodiscard]] Metrics assess(std::size_t /*step*/) const override {
      ArrayError error;
      error.add<Out>(result_.span(), arrays_.expected);
      Metrics metrics = error.metrics();
      for (const auto& [name, measure] : arrays_.algorithm.metrics) {
        metrics.push_back({name, measure(result_.span(), arrays_.expected)});
      }
      // A metric of the user's own may pass over NaN, as a maximum does.
      if (std::isnan(value_of(metrics, "max_abs_error"))) {
        std::ranges::for_each(metrics, [](Metric& metric) { metric.value = NAN; });
      }
      return metrics;
    }

   private:
    const Arrays& arrays_;
    const typename Algorithm::Variant& variant_;
    Buffer<In> source_{host_memory_for(variant_.device), arrays_.input.size()};
    Buffer<In> input_{memory_of(variant_.device), arrays_.input.size()};
    Buffer<Out> output_{memory_of(variant_.device), arrays_.expected.size()};
    Buffer<Out> result_{host_memory_for(variant_.device), arrays_.expected.size()};
  };

  static Description describe(const Algorithm& algorithm) {
    const Check check = algorithm.limits.empty()
                            ? identical_to("reference")
                            : Check{CheckKind::tolerance, "reference", algorithm.limits};
    Description description{
        .name = algorithm.name,
        .summary = algorithm.summary,
        .variants = {{"reference", Kind::reference, Device::cpu, "", identical_to("reference")}},
        .generators = algorithm.generators,
        .metrics = {"max_abs_error", "relative_l2_error", "differing_share"},
        .parameter_schema = schema_from_defaults(algorithm.parameters)};
    for (const auto& variant : algorithm.variants) {
      description.variants.push_back({variant.name,
                                      variant.peer ? Kind::peer : own_kind(variant.device),
                                      variant.device, "", check});
    }
    for (const auto& metric : algorithm.metrics) {
      description.metrics.push_back(metric.first);
    }
    return description;
  }

  Algorithm algorithm_;
};

template <typename In, typename Out>
std::unique_ptr<Suite> make_suite(ArrayAlgorithm<In, Out> algorithm) {
  return std::make_unique<ArraySuite<In, Out>>(std::move(algorithm));
}

}  // namespace twinbench::bench
