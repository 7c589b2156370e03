#pragma once

#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

#include "algorithms/common/errors.hpp"

namespace twinbench {

inline void check_cuda(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) {
    // CUDA also keeps the error as "last", where the next launch check would take it for its own.
    cudaGetLastError();
    const std::string message = std::string(action) + ": " + cudaGetErrorString(status);
    if (status == cudaErrorMemoryAllocation) {
      throw GpuOutOfMemory(message);
    }
    throw GpuError(message);
  }
}

inline void check_launch(std::string_view kernel) { check_cuda(cudaGetLastError(), kernel); }

}  // namespace twinbench
