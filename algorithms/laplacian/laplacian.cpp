#include "algorithms/laplacian/laplacian.hpp"

#include <fmt/core.h>

#include <array>

#include "algorithms/laplacian/factories.hpp"

namespace twinbench::laplacian {
namespace {

constexpr std::array table{
    Variant{"cpu", Device::cpu, "SIMD on all cores, converting YUV a few rows at a time", make_cpu},
    Variant{"gpu-per-channel", Device::gpu, "one thread a value, one launch a channel",
            TWINBENCH_IF_CUDA(make_gpu_per_channel)},
    Variant{"gpu-interleaved", Device::gpu, "as published: one thread a pixel, unrolled",
            TWINBENCH_IF_CUDA(make_gpu_interleaved)},
    Variant{"gpu-tuned", Device::gpu, "tiles in shared memory, 16 values a thread, packed sums",
            TWINBENCH_IF_CUDA(make_gpu_tuned)},
    Variant{"gpu-fused", Device::gpu, "gpu-tuned, converting YUV on the way into the tile",
            TWINBENCH_IF_CUDA(make_gpu_fused)},
};

}  // namespace

Filter::Filter(const Parameters& parameters) : parameters_(parameters) { validate(parameters); }

void Filter::run(Stream stream, const std::uint8_t* input, void* output, int frames) {
  if (frames < 0 || frames > parameters_.max_frames) {
    throw BadInput(fmt::format("this filter was made for up to {} frames a call, not {}",
                               parameters_.max_frames, frames));
  }
  if (frames > 0) {
    filter(stream, input, output, frames);
  }
}

std::span<const Variant> variants() { return table; }

const Variant& choose(Device device, const Parameters& parameters) {
  if (device == Device::cpu) {
    return find_variant(table, "cpu");
  }
  return find_variant(table, parameters.input.is_yuv() ? "gpu-fused" : "gpu-tuned");
}

std::unique_ptr<Filter> make(std::string_view variant, const Parameters& parameters) {
  return make_variant(find_variant(table, variant), parameters);
}

}  // namespace twinbench::laplacian
