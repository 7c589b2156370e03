#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/common/network.hpp"

namespace twinbench::convcache {

/// A network's first convolution as integer weights on the frame's own bytes, each less its
/// channel's `centre`. An output is its channel's `unit` times the integer sum, plus its `bias`.
struct FixedPointLayer {
  /// By output channel, row, column and input channel: the order of a frame's bytes.
  std::vector<std::int64_t> weights;
  std::vector<int> centre;
  std::vector<double> unit;
  std::vector<double> bias;
};

/// Whether the first layer is a convolution with one group, plain windows and finite numbers.
bool has_fixed_point_form(const Network& network);

/// Each channel's largest weight fills `digits` signed bytes.
FixedPointLayer to_fixed_point(const Network& network, int digits);

/// One of the digits, each from -128 to 127, of a weight in base 256. The least is at place 0.
constexpr std::int8_t digit_of(std::int64_t weight, int place) {
  for (; place > 0; --place) {
    weight = (weight + 128) >> 8;
  }
  return static_cast<std::int8_t>(weight);
}

}  // namespace twinbench::convcache
