#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "algorithms/common/host_device.hpp"
#include "algorithms/common/network.hpp"

/// Layers as kernels see them, and the arithmetic that CPU and GPU share.
namespace twinbench::convcache {

/// What values of type T are summed in, and handed over as.
template <typename T>
using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;

/// Channels come in blocks of 2^block_bits, which lie side by side at each pixel.
template <typename T>
struct Tensor {
  T* data = nullptr;
  Shape shape;
  int block_bits = 0;

  [[nodiscard]] constexpr int channel_offset(int channel) const {
    return ((channel >> block_bits) * shape.pixels() << block_bits) +
           (channel & ((1 << block_bits) - 1));
  }
  [[nodiscard]] constexpr T& at(int channel, int pixel) const {
    return data[channel_offset(channel) + (pixel << block_bits)];
  }
  [[nodiscard]] constexpr T& at(int channel, int y, int x) const {
    return at(channel, y * shape.width + x);
  }
  /// By the index that it would have with channels first.
  [[nodiscard]] constexpr T& flat(int index) const {
    return block_bits == 0 ? data[index] : at(index / shape.pixels(), index % shape.pixels());
  }
  [[nodiscard]] constexpr bool holds(int y, int x) const {
    return y >= 0 && y < shape.height && x >= 0 && x < shape.width;
  }
};

/// An Activation, with a slope for every channel.
template <typename Number>
struct Activator {
  const Number* slopes = nullptr;
  Number low = 0;
  Number high = 0;
  bool has_slopes = false;
  bool sigmoid = false;

  [[nodiscard]] TWINBENCH_HOST_DEVICE Number operator()(Number value, int channel) const {
    if (has_slopes && value < 0) {
      value *= slopes[channel];
    }
    value = clamp_to(value, low, high);
    return sigmoid ? 1 / (1 + std::exp(-value)) : value;
  }
};

/// Turns a frame's bytes into the input.
template <typename Number>
struct Normaliser {
  std::array<Number, 4> mean{};
  std::array<Number, 4> scale{};

  explicit Normaliser(const Network& network) {
    std::ranges::copy(network.mean, mean.begin());
    std::ranges::copy(network.scale, scale.begin());
  }

  [[nodiscard]] constexpr Number operator()(unsigned byte, int channel) const {
    return (static_cast<Number>(byte) - mean[channel]) * scale[channel];
  }
};

template <typename T>
struct Step {
  Operation operation;
  Tensor<T> output;
  Tensor<T> input;          ///< The first.
  const Tensor<T>* inputs;  ///< All.
  Window down;
  Window across;
  int groups;
  const Sum<T>* weights;
  const Sum<T>* bias;
  bool counts_padding;
  const Blend* rows;
  const Blend* columns;
  const int* sources;
  int softmax_length;
  int softmax_stride;
  Activator<Sum<T>> activate;

  TWINBENCH_HOST_DEVICE void store(int channel, int pixel, Sum<T> value) const {
    output.at(channel, pixel) = static_cast<T>(activate(value, channel));
  }

  /// For a pool, an add, a concat or a resize.
  TWINBENCH_HOST_DEVICE void compute_at(int channel, int y, int x) const {
    const int pixel = y * output.shape.width + x;
    Sum<T> value = 0;
    if (operation == Operation::add) {
      value = widen(input.at(channel, pixel)) + widen(inputs[1].at(channel, pixel));
    } else if (operation == Operation::concat) {
      const Tensor<T>* source = inputs;
      int own = channel;
      for (; own >= source->shape.channels; ++source) {
        own -= source->shape.channels;
      }
      value = widen(source->at(own, pixel));
    } else if (operation == Operation::resize) {
      value = blend(rows[y], [&](int row) {
        return blend(columns[x], [&](int column) { return widen(input.at(channel, row, column)); });
      });
    } else {
      value = pool(channel, y, x);
    }
    store(channel, pixel, value);
  }

  /// How many pieces a gather or a softmax is made of.
  [[nodiscard]] constexpr int pieces() const { return output.shape.size() / softmax_length; }

  TWINBENCH_HOST_DEVICE void compute_piece(int piece) const {
    if (operation == Operation::softmax) {
      softmax(piece / softmax_stride * softmax_stride * softmax_length + piece % softmax_stride);
      return;
    }
    const Tensor<T>* source = inputs;
    int index = sources[piece];
    for (; index >= source->shape.size(); ++source) {
      index -= source->shape.size();
    }
    store(piece / output.shape.pixels(), piece % output.shape.pixels(), widen(source->flat(index)));
  }

  /// Part of one output of a fully connected layer.
  [[nodiscard]] TWINBENCH_HOST_DEVICE Sum<T> partial_product(int channel, int first,
                                                             int stride) const {
    const Sum<T>* const own = weights + static_cast<std::size_t>(channel) * input.shape.size();
    Sum<T> sum = 0;
    for (int index = first; index < input.shape.size(); index += stride) {
      sum += own[index] * widen(input.flat(index));
    }
    return sum;
  }

  TWINBENCH_HOST_DEVICE static Sum<T> widen(T value) { return static_cast<Sum<T>>(value); }

 private:
  template <typename Read>
  TWINBENCH_HOST_DEVICE static Sum<T> blend(const Blend& mix, const Read& read) {
    const auto share = static_cast<Sum<T>>(mix.share_of_second);
    return share == 0 ? read(mix.first) : (1 - share) * read(mix.first) + share * read(mix.second);
  }

  [[nodiscard]] TWINBENCH_HOST_DEVICE Sum<T> pool(int channel, int y, int x) const {
    Sum<T> largest = -INFINITY;
    Sum<T> sum = 0;
    int count = 0;
    for (int row = down.source(y); row < down.source(y, down.size); row += down.dilation) {
      for (int column = across.source(x); column < across.source(x, across.size);
           column += across.dilation) {
        if (input.holds(row, column)) {
          const Sum<T> value = widen(input.at(channel, row, column));
          largest = std::max(largest, value);
          sum += value;
          ++count;
        } else if (counts_padding && row < input.shape.height + down.after &&
                   column < input.shape.width + across.after) {
          ++count;
        }
      }
    }
    return operation == Operation::max_pool ? largest : sum / static_cast<Sum<T>>(count);
  }

  TWINBENCH_HOST_DEVICE void softmax(int first) const {
    const int end = first + softmax_length * softmax_stride;
    Sum<T> largest = -INFINITY;
    for (int index = first; index < end; index += softmax_stride) {
      largest = std::max(largest, widen(input.flat(index)));
    }
    Sum<T> sum = 0;
    for (int index = first; index < end; index += softmax_stride) {
      sum += std::exp(widen(input.flat(index)) - largest);
    }
    for (int index = first; index < end; index += softmax_stride) {
      output.flat(index) = static_cast<T>(std::exp(widen(input.flat(index)) - largest) / sum);
    }
  }
};

}  // namespace twinbench::convcache
