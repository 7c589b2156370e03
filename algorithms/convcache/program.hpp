#pragma once

#include <span>
#include <vector>

#include "algorithms/common/buffer.hpp"
#include "algorithms/convcache/step.hpp"

namespace twinbench::convcache {

/// Owns arrays on one device.
class Arena {
 public:
  explicit Arena(Device device) : memory_(memory_of(device)) {}

  template <typename T>
  T* zeros(std::size_t count) {
    const Bytes& bytes = arrays_.emplace_back(memory_, std::max<std::size_t>(count, 1) * sizeof(T));
    fill({}, bytes.region(), 0);
    settle();
    return reinterpret_cast<T*>(bytes.data());
  }

  /// A copy, with each value converted.
  template <typename T, typename Source>
  T* add(const std::vector<Source>& values) {
    const std::vector<T> converted(values.begin(), values.end());
    const Bytes& bytes =
        arrays_.emplace_back(memory_, std::max<std::size_t>(values.size(), 1) * sizeof(T));
    if (!values.empty()) {
      copy({}, bytes.region(), source_region<T>(converted));
    }
    settle();
    return reinterpret_cast<T*>(bytes.data());
  }

 private:
  /// So that the array is ready for use on any stream.
  void settle() const {
    if (memory_ == Memory::device) {
      gpu::synchronize(Stream().handle);
    }
  }

  Memory memory_;
  std::vector<Bytes> arrays_;
};

/// Kernels may read this many channels of a bias or of slopes past the last.
inline constexpr int channel_overrun = 64;

template <typename Number>
const Number* add_per_channel(Arena& arena, std::vector<double> values) {
  values.resize(values.size() + channel_overrun);
  return arena.add<Number>(values);
}

template <typename Number>
Activator<Number> make_activator(Arena& arena, const Activation& activation) {
  const bool has_slopes = !activation.slopes.empty();
  return {has_slopes ? add_per_channel<Number>(arena, activation.slopes) : nullptr,
          static_cast<Number>(activation.low), static_cast<Number>(activation.high), has_slopes,
          activation.sigmoid};
}

/// Whether it has one output pixel, which every value of its input feeds.
inline bool is_fully_connected(const Layer& layer, Shape input) {
  return layer.operation == Operation::convolution && layer.groups == 1 &&
         layer.down == Window{input.height} && layer.across == Window{input.width};
}

/// Whether its window is 3x3 without stride or dilation.
inline bool is_plain_3x3(const Layer& layer) {
  return std::ranges::all_of(std::array{layer.down, layer.across}, [](const Window& window) {
    return window.size == 3 && window.stride == 1 && window.dilation == 1;
  });
}

/// Whether it is computed whole, and not tile by tile.
inline bool is_whole(const Layer& layer, Shape input) {
  return layer.operation == Operation::gather || layer.operation == Operation::softmax ||
         is_fully_connected(layer, input);
}

/// A convolution's weights by bundle of `width` output channels, tap, input channel, and channel of
/// the bundle. Each group has its own bundles, the last of them filled up with zeros.
inline std::vector<double> bundled_weights(const Layer& layer, int width) {
  const std::size_t inputs = layer.inputs_in_group();
  const std::size_t taps = layer.taps();
  const int in_group = layer.shape.channels / layer.groups;
  const std::size_t bundles = divide_up(in_group, width);
  std::vector<double> bundled(layer.groups * bundles * taps * inputs * width);
  for (std::size_t index = 0; index < layer.weights.size(); ++index) {
    const std::size_t channel = index / taps / inputs;
    const std::size_t bundle = channel / in_group * bundles + channel % in_group / width;
    bundled[((bundle * taps + index % taps) * inputs + index / taps % inputs) * width +
            channel % in_group % width] = layer.weights[index];
  }
  return bundled;
}

/// A network's tensors and steps on one device. Each tensor has memory of its own, which is the
/// cache.
template <typename T>
struct Program {
  Arena arena;
  std::vector<Tensor<T>> tensors;
  std::vector<Step<T>> steps;
  std::vector<int> outputs;

  /// Convolutions are left without weights, since each kernel has its own order for them.
  Program(const Network& network, Device device, int block_bits = 0, int input_block_bits = 0)
      : arena(device) {
    add_tensor(network.input, input_block_bits);
    for (const Layer& layer : network.layers) {
      const bool whole = is_whole(layer, network.shape_of(layer.inputs.front()));
      add_tensor(layer.shape, whole && layer.shape.channels < 8 ? 0 : block_bits);
      std::vector<Tensor<T>> inputs;
      inputs.reserve(layer.inputs.size());
      for (const int input : layer.inputs) {
        inputs.push_back(tensors[input]);
      }
      steps.push_back({layer.operation, tensors.back(), inputs.front(),
                       arena.add<Tensor<T>>(inputs), layer.down, layer.across, layer.groups,
                       nullptr, add_per_channel<Sum<T>>(arena, layer.bias), layer.counts_padding,
                       arena.add<Blend>(layer.rows), arena.add<Blend>(layer.columns),
                       arena.add<int>(layer.sources), layer.softmax_length, layer.softmax_stride,
                       make_activator<Sum<T>>(arena, layer.activation)});
    }
    for (const Network::Output& output : network.outputs) {
      outputs.push_back(output.tensor);
    }
  }

  [[nodiscard]] const Tensor<T>& output(int index) const { return tensors[outputs.at(index)]; }

 private:
  void add_tensor(Shape shape, int block_bits) {
    const std::size_t channels = divide_up(shape.channels, 1 << block_bits) << block_bits;
    tensors.push_back({arena.zeros<T>(channels * shape.pixels()), shape, block_bits});
  }
};

}  // namespace twinbench::convcache
