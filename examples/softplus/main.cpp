// An algorithm of your own: a reference, two variants and a metric.

#include "algorithms/common/random.hpp"
#include "apps/harness.hpp"
#include "bench/array_suite.hpp"
#include "softplus.hpp"

using namespace twinbench;
using Floats = std::span<const float>;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  bench::ArrayAlgorithm<float, float> algorithm{.name = "softplus",
                                                .parameters = {{"length", 4096}}};
  algorithm.input = [](const bench::Job& job) {
    Random random(job.seed);
    std::vector<float> values(job.parameters.at("length").get<std::size_t>());
    std::ranges::generate(values, [&] { return static_cast<float>(random.uniform(-20, 20)); });
    return values;
  };
  algorithm.reference = [](Stream, Floats in, std::span<float> out, const bench::Json&) {
    std::ranges::transform(in, out.begin(), [](double x) { return std::log(1 + std::exp(x)); });
  };
  const auto on_cpu = [](Stream, Floats in, std::span<float> out, const bench::Json&) {
    std::ranges::transform(in, out.begin(), softplus);
  };
  const auto on_gpu = [](Stream stream, Floats in, std::span<float> out, const bench::Json&) {
    run_stage(stream, "map", [&] { launch(stream.handle, in.data(), out.data(), in.size()); });
  };
  algorithm.variants = {{"cpu", Device::cpu, on_cpu}, {"gpu", Device::gpu, on_gpu}};
  algorithm.metrics = {{"negatives", [](Floats actual, Floats /*expected*/) {
                          return std::ranges::count_if(actual, [](float y) { return y < 0; });
                        }}};
  algorithm.limits = {{"relative_l2_error", bench::Bound::at_most, 1e-6},
                      {"negatives", bench::Bound::at_most, 0}};
  return run_harness(argc, argv, make_suite(algorithm));
}
