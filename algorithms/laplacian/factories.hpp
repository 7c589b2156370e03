#pragma once

#include "algorithms/laplacian/laplacian.hpp"

namespace twinbench::laplacian {

Factory make_cpu;
Factory make_gpu_per_channel;
Factory make_gpu_interleaved;
Factory make_gpu_tuned;
Factory make_gpu_fused;
/// gpu-tuned's tiles, even for frames that are too small for them to pay.
Factory make_gpu_tiles;

/// Makes a GPU filter for any input from one that takes RGB only, by converting YUV in a pass of
/// its own.
std::unique_ptr<Filter> with_conversion(Factory& make_rgb_filter, const Parameters& parameters);

template <typename Concrete>
std::unique_ptr<Filter> construct(const Parameters& parameters) {
  return std::make_unique<Concrete>(parameters);
}

}  // namespace twinbench::laplacian
