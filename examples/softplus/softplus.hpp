#pragma once

#include <cmath>
#include <cstddef>

#include "algorithms/common/host_device.hpp"

struct CUstream_st;

/// log(1 + exp(x)), in a form that floats can work out without overflow.
TWINBENCH_HOST_DEVICE inline float softplus(float x) {
  return fmaxf(x, 0) + log1pf(expf(-fabsf(x)));
}

#if defined(TWINBENCH_HAS_CUDA) || defined(__CUDACC__)
void launch(CUstream_st* stream, const float* input, float* output, std::size_t count);
#else
/// Without CUDA, the harness skips the GPU variant.
inline void launch(CUstream_st* /*stream*/, const float* /*input*/, float* /*output*/,
                   std::size_t /*count*/) {}
#endif
