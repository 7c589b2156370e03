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

/// Has the copy engine bring one array at a time into shared memory, which costs the threads no
/// loads. Every thread of the block makes one, on the same eight bytes of shared memory.
class BulkCopier {
 public:
  __device__ explicit BulkCopier(void* shared) : barrier_(address_of(shared)) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier_) : "memory");
    }
#endif
    publish_to_tensor_cores();
    __syncthreads();
  }

  /// Addresses and size are multiples of 16. A barrier must lie between this and the last `wait`.
  __device__ void start_copy([[maybe_unused]] void* target, [[maybe_unused]] const void* source,
                             [[maybe_unused]] unsigned bytes) const {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (threadIdx.x == 0) {
      asm volatile(
          "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
          :
          : "r"(address_of(target)), "l"(source), "r"(bytes), "r"(barrier_)
          : "memory");
    }
#endif
  }

  __device__ void wait() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    for (int arrived = 0; arrived == 0;) {
      asm volatile(
          "{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
          : "=r"(arrived)
          : "r"(barrier_), "r"(phase_)
          : "memory");
    }
#endif
    phase_ ^= 1;
  }

 private:
  __device__ static unsigned address_of(void* shared) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared));
  }

  unsigned barrier_;
  unsigned phase_ = 0;
};

}  // namespace twinbench
