#pragma once

#include <functional>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/host_device.hpp"
#include "algorithms/convcache/convcache.hpp"

namespace twinbench::suites {

/// How tensors and filters lie in memory.
struct CudnnLayout {
  bool channels_last = true;
  int channel_multiple = 1;  ///< Tensor cores need channels in eights.

  [[nodiscard]] constexpr Shape padded(Shape shape) const {
    shape.channels = divide_up(shape.channels, channel_multiple) * channel_multiple;
    return shape;
  }
  /// `shape` is padded.
  [[nodiscard]] constexpr int index(Shape shape, int channel, int pixel) const {
    return channels_last ? pixel * shape.channels + channel : channel * shape.pixels() + pixel;
  }
};

struct CudnnBuffers {
  void* input;
  void* weights;
  void* bias;
  void* output;
};

/// Times the engines that cuDNN's heuristics offer for a convolution, with or without its bias and
/// activation, and returns the fastest. Empty if there is none.
std::function<void(Stream)> tune_cudnn_layer(const Layer& layer, Shape input,
                                             convcache::Precision precision, CudnnLayout layout,
                                             bool fused, const CudnnBuffers& buffers);

/// The least of a few timings.
double seconds_of(const std::function<void(Stream)>& work);

}  // namespace twinbench::suites
