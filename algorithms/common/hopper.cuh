#pragma once

#include "algorithms/common/cuda_check.hpp"

namespace twinbench {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool compiled_with_wgmma = true;
#else
inline constexpr bool compiled_with_wgmma = false;
#endif

/// Each source file has its own, as each has its own device code.
static __device__ bool loaded_with_wgmma = compiled_with_wgmma;

/// Only the code that the driver picked knows what it was compiled for.
static bool has_wgmma() {
  bool loaded = false;
  check_cuda(cudaMemcpyFromSymbol(&loaded, loaded_with_wgmma, sizeof loaded), "asking for wgmma");
  return loaded;
}

/// Makes this thread's writes to shared memory visible to the tensor cores. A barrier must follow.
__device__ inline void publish_to_tensor_cores() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

}  // namespace twinbench
