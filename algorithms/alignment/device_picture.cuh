#pragma once

#include "algorithms/alignment/geometry.hpp"
#include "algorithms/common/buffer.hpp"
#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/host_device.hpp"

namespace twinbench::alignment {

/// A picture in GPU memory. The aligned words around any of its pixels may be read.
class DevicePicture {
 public:
  /// Rows are not padded, so that most pictures arrive in one plain copy.
  Picture shape(int width, int height) {
    pixels_.reserve(Memory::device, static_cast<std::size_t>(width) * height + 16);
    return {pixels_.data(), width, height, width};
  }

  Picture upload(Stream stream, Picture host) {
    const Picture picture = shape(host.width, host.height);
    if (host.stride == host.width) {
      gpu::copy(stream.handle, pixels_.data(), host.data, host.bounds().area());
    } else {
      check_cuda(cudaMemcpy2DAsync(pixels_.data(), picture.stride, host.data, host.stride,
                                   host.width, host.height, cudaMemcpyDefault, stream.handle),
                 "copying a picture");
    }
    return picture;
  }

  [[nodiscard]] std::uint8_t* pixels() const { return pixels_.data(); }

 private:
  Bytes pixels_;
};

/// The thread's place in a grid of 2D blocks.
__device__ inline int2 thread_place() {
  return {static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x),
          static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
}

inline dim3 grid_over(int width, int height, dim3 block, int depth = 1) {
  return {divide_up<unsigned>(width, block.x), divide_up<unsigned>(height, block.y),
          static_cast<unsigned>(depth)};
}

}  // namespace twinbench::alignment
