#pragma once

#ifdef __CUDACC__
#define TWINBENCH_HOST_DEVICE __host__ __device__
#else
#define TWINBENCH_HOST_DEVICE
#endif

// For loops over small arrays, which stay in registers only if every index is a constant.
#ifdef __CUDA_ARCH__
#define TWINBENCH_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TWINBENCH_UNROLL
#else
#define TWINBENCH_UNROLL _Pragma("GCC unroll 16")
#endif

namespace twinbench {

template <typename Integer>
TWINBENCH_HOST_DEVICE constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

/// As std::clamp, but by value, so that device code can pass it a constant.
template <typename Number>
TWINBENCH_HOST_DEVICE constexpr Number clamp_to(Number value, Number low, Number high) {
  const Number raised = value < low ? low : value;
  return raised > high ? high : raised;
}

}  // namespace twinbench
