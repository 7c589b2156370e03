#pragma once

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/host_device.hpp"
#include "algorithms/common/stream.hpp"

namespace twinbench::convcache {

template <typename Work>
__global__ void for_each_kernel(int count, const __grid_constant__ Work work) {
  if (const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); index < count) {
    work(index);
  }
}

/// Calls `work(index)` on the GPU, with a thread for each index.
template <typename Work>
void for_each_index(Stream stream, int count, const Work& work) {
  constexpr int threads = 256;
  for_each_kernel<<<divide_up(count, threads), threads, 0, stream.handle>>>(count, work);
}

}  // namespace twinbench::convcache
