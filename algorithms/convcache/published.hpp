#pragma once

#include "algorithms/convcache/convcache.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "algorithms/convcache/program.hpp"

/// A convolution is linear, so each layer keeps its last input and its last sums, and adds to them
/// the weights times whatever has changed. Each addition rounds, so the sums drift.
namespace twinbench::convcache {

struct PublishedLayer {
  Step<double> step;
  double* last_input;
  double* sums;  ///< Before the activation.

  /// Calls `add(sum, amount)` for every output that one input value feeds.
  template <typename Add>
  TWINBENCH_HOST_DEVICE void scatter(int index, const Add& add) const {
    const double difference = step.input.data[index] - last_input[index];
    if (difference == 0) {
      return;
    }
    last_input[index] = step.input.data[index];
    const Shape in = step.input.shape;
    const Shape out = step.output.shape;
    const int channel = index / in.pixels();
    const int y = index % in.pixels() / in.width;
    const int x = index % in.width;
    const int inputs = in.channels / step.groups;
    const int outputs = out.channels / step.groups;
    const int taps = step.down.size * step.across.size;
    for (int row = 0; row < step.down.size; ++row) {
      const int out_y = place_reading(step.down, y, row);
      for (int column = 0; out_y >= 0 && out_y < out.height && column < step.across.size;
           ++column) {
        const int out_x = place_reading(step.across, x, column);
        if (out_x < 0 || out_x >= out.width) {
          continue;
        }
        const int tap = channel % inputs * taps + row * step.across.size + column;
        for (int target = channel / inputs * outputs; target < (channel / inputs + 1) * outputs;
             ++target) {
          add(sums[(target * out.height + out_y) * out.width + out_x],
              step.weights[target * inputs * taps + tap] * difference);
        }
      }
    }
  }

  TWINBENCH_HOST_DEVICE void clear(int index) const {
    sums[index] = step.bias[index / step.output.shape.pixels()];
  }

  TWINBENCH_HOST_DEVICE void activate(int index) const {
    step.output.data[index] = step.activate(sums[index], index / step.output.shape.pixels());
  }

  [[nodiscard]] constexpr bool has_activation() const { return sums != step.output.data; }

 private:
  /// The place of the window whose `tap` reads `source`, or a negative number.
  static constexpr int place_reading(const Window& window, int source, int tap) {
    const int shifted = source - window.source(0, tap);
    if (window.stride == 1) {
      return shifted;
    }
    return shifted % window.stride == 0 ? shifted / window.stride : -1;
  }
};

/// Sets one value of the input. A change that is skipped stays a difference from what is held, so
/// that a slow fade is still followed.
TWINBENCH_HOST_DEVICE inline void take_byte(const Tensor<double>& input,
                                            const Normaliser<double>& normalise,
                                            const std::uint8_t* frame, int index, float threshold) {
  const int channel = index / input.shape.pixels();
  const double value =
      normalise(frame[index % input.shape.pixels() * input.shape.channels + channel], channel);
  // Half a level keeps rounding from deciding.
  if (threshold < 1 || std::abs(value - input.data[index]) >
                           (std::floor(threshold) + 0.5) * std::abs(normalise.scale[channel])) {
    input.data[index] = value;
  }
}

struct PublishedProgram {
  Program<double> program;
  Normaliser<double> normalise;
  std::vector<PublishedLayer> layers;

  /// Throws BadInput unless it is in fp64, and has only convolutions and fully connected layers.
  PublishedProgram(const Network& network, Precision precision, Device device, bool caches);
};

}  // namespace twinbench::convcache
