#include "algorithms/convcache/convcache.hpp"

#include <array>
#include <cmath>

#include "algorithms/common/random.hpp"
#include "algorithms/convcache/factories.hpp"

namespace twinbench::convcache {
namespace {

constexpr std::array table{
    Variant{{"cpu-cached", Device::cpu,
             "the published form: differences scattered into the last output; one thread",
             make_cpu_cached},
            true},
    Variant{{"cpu-dense", Device::cpu, "fused layers, tile by tile; SIMD on all cores",
             make_cpu_dense}},
    Variant{{"cpu-tuned", Device::cpu, "the same, on only the tiles whose input has changed",
             make_cpu_tuned},
            true},
    Variant{{"gpu-plain", Device::gpu, "the published baseline: a thread for each output",
             TWINBENCH_IF_CUDA(make_gpu_plain)}},
    Variant{{"gpu-cached", Device::gpu,
             "the published form: a thread scatters each input's difference with atomics",
             TWINBENCH_IF_CUDA(make_gpu_cached)},
            true},
    Variant{{"gpu-dense", Device::gpu,
             "narrow networks in one kernel, and wide layers on tensor cores",
             TWINBENCH_IF_CUDA(make_gpu_dense)}},
    Variant{{"gpu-tuned", Device::gpu, "the same, on only the tiles whose input has changed",
             TWINBENCH_IF_CUDA(make_gpu_tuned)},
            true}};

std::vector<double> normal_values(Random& random, int count, double mean, double deviation) {
  std::vector<double> values(count);
  std::ranges::generate(values, [&] { return mean + deviation * random.normal(); });
  return values;
}

}  // namespace

double Activity::share() const {
  return static_cast<double>(std::ranges::count(recomputed, 1)) /
         static_cast<double>(recomputed.size());
}

std::span<const Variant> variants() { return table; }

const Variant& choose(Device device) {
  return find_variant(table, device == Device::gpu ? "gpu-tuned" : "cpu-tuned");
}

const Variant& dense_on(Device device) {
  return find_variant(table, device == Device::gpu ? "gpu-dense" : "cpu-dense");
}

std::unique_ptr<Runner> make(std::string_view variant, const Network& network,
                             Precision precision) {
  return make_variant(find_variant(table, variant), network, precision);
}

Network published_network(int width, int height, std::uint64_t seed) {
  Random random(seed);
  Network network({3, height, width});
  for (const auto& [channels, size] : {std::pair(5, 5), {4, 4}, {3, 3}}) {
    const int weights = channels * network.shape_of(network.last()).channels * size * size;
    network.add({.inputs = {network.last()},
                 .down = {size},
                 .across = {size},
                 .weights = normal_values(random, weights, 1, 1),
                 .bias = normal_values(random, channels, 1, 1)});
  }
  network.add_output(network.last());
  return network;
}

Network wide_network(int width, int height, std::uint64_t seed) {
  Random random(seed);
  Network network({3, height, width});
  network.scale.assign(3, 1.0 / 255);
  constexpr Window padded{.size = 3, .before = 1, .after = 1};
  for (const int channels : {64, 64, 64, 64, 16}) {
    const int fan_in = 9 * network.shape_of(network.last()).channels;
    network.add({.inputs = {network.last()},
                 .down = padded,
                 .across = padded,
                 .weights = normal_values(random, channels * fan_in, 0, std::sqrt(2.0 / fan_in)),
                 .bias = std::vector(channels, 0.0),
                 .activation = channels == 16 ? Activation() : Activation::relu()});
  }
  network.add_output(network.last());
  return network;
}

}  // namespace twinbench::convcache
