#include "algorithms/hough/tracks.hpp"

#include <fmt/core.h>

#include "algorithms/hough/factories.hpp"

namespace twinbench::hough {
namespace {

constexpr std::array table{
    FinderVariant{"cpu", Device::cpu, "votes along each outer hit's curve, on all cores",
                  make_cpu_finder},
    FinderVariant{"gpu-tuned", Device::gpu,
                  "the same with a warp for each such hit, and many events a launch",
                  TWINBENCH_IF_CUDA(make_gpu_finder)}};

}  // namespace

void validate(const TrackParameters& parameters) {
  if (parameters.min_hits < 3 || parameters.min_hits > 100) {
    throw BadInput(
        fmt::format("a track's least hits may be 3 to 100, not {}", parameters.min_hits));
  }
  for (const float length : {parameters.min_radius, parameters.max_z0}) {
    if (!std::isfinite(length) || length < 0) {
      throw BadInput(fmt::format("the least radius and the largest z0 cannot be {}", length));
    }
  }
}

std::span<const FinderVariant> finders() { return table; }

std::unique_ptr<Finder> make_finder(Device device, const TrackParameters& parameters) {
  return make_variant(find_variant(table, device == Device::gpu ? "gpu-tuned" : "cpu"), parameters);
}

}  // namespace twinbench::hough
