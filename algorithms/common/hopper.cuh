#pragma once

#include <cuda_runtime.h>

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

/// Lets the next kernel be launched, and then waits until those before this one have finished. A
/// kernel that `launch_early` starts must call this in every block before it touches their data.
__device__ inline void wait_for_earlier_kernels() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

/// With `early`, which needs `has_wgmma()`, the kernel may start while the last one is finishing.
template <typename... Parameters, typename... Arguments>
void launch_early(bool early, void (*kernel)(Parameters...), dim3 grid, int threads,
                  std::size_t shared_bytes, cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{grid,   dim3(threads), shared_bytes,
                                  stream, &attribute,    early ? 1U : 0U};
  check_cuda(cudaLaunchKernelEx(&launch, kernel, arguments...), "launching a kernel");
}

/// Makes this thread's writes to shared memory visible to the tensor cores. A barrier must follow.
__device__ inline void publish_to_tensor_cores() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

}  // namespace twinbench
