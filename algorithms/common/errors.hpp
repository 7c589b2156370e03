#pragma once

#include <stdexcept>

namespace twinbench {

/// The caller's file, option or parameter is at fault.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Something that the job needs is absent: a GPU, a library, a data set.
class Missing : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A call into CUDA or one of its libraries failed.
class GpuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The GPU's memory, or the host memory that it can pin, does not hold the job.
class GpuOutOfMemory : public GpuError {
 public:
  using GpuError::GpuError;
};

}  // namespace twinbench
