#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "algorithms/alignment/geometry.hpp"
#include "algorithms/common/host_device.hpp"

/// Level 0 is the picture, and each further level has half the width and height, rounded up.
namespace twinbench::alignment {

inline constexpr int most_levels = 13;
using Pyramid = std::array<Picture, most_levels>;

constexpr int side_at(int side, int level) { return divide_up(side, 1 << level); }

template <typename Number>
constexpr Number to_level(Number coordinate, int level) {
  return (coordinate + Number{0.5}) / static_cast<Number>(1 << level) - Number{0.5};
}

template <typename Number>
constexpr Number from_level(Number coordinate, int level) {
  return (coordinate + Number{0.5}) * static_cast<Number>(1 << level) - Number{0.5};
}

/// The weights that halve a row or column. A plain mean of two would turn a board's fine, regular
/// tracks into moire that changes with the pose.
template <typename Number>
constexpr Number binomial(Number a, Number b, Number c, Number d) {
  return static_cast<Number>(a + 3 * (b + c) + d);
}

/// After `binomial` in both directions.
template <typename Number>
constexpr std::uint8_t halved_grey(Number sum) {
  return static_cast<std::uint8_t>(static_cast<Number>(sum + 32) >> 6);
}

/// The direction of the edge at a pixel, as a vector of length `edge_unit`, or shorter where the
/// edge is too faint to trust. Light and contrast do not change it, and whatever hides part of a
/// patch can take away no more than that part's share of a correlation.
struct alignas(4) Edge {
  std::int16_t x = 0;
  std::int16_t y = 0;
};

inline constexpr float edge_unit = 127;

/// `grey(dx, dy)` gives a neighbour.
template <typename Neighbours>
TWINBENCH_HOST_DEVICE inline Edge edge_at(const Neighbours& grey) {
  const int falling = grey(1, 1) - grey(-1, -1);
  const int rising = grey(1, -1) - grey(-1, 1);
  const auto x = static_cast<float>(falling + rising + 2 * (grey(1, 0) - grey(-1, 0)));
  const auto y = static_cast<float>(falling - rising + 2 * (grey(0, 1) - grey(0, -1)));
  constexpr float faint = 8;  // One grey level a pixel.
  const float scale = edge_unit / std::sqrt(x * x + y * y + faint * faint);
  return {static_cast<std::int16_t>(x * scale), static_cast<std::int16_t>(y * scale)};
}

/// The weights of four pixels for a place `fraction` past the second. A cubic B-spline blurs by the
/// same amount at every fraction, so unlike linear interpolation it draws no fit to whole pixels.
constexpr std::array<float, 4> spline_weights(float fraction) {
  const float rest = 1 - fraction;
  const float first = rest * rest * rest * (1.0F / 6);
  const float last = fraction * fraction * fraction * (1.0F / 6);
  const float second = 2.0F / 3 - fraction * fraction + 3 * last;
  return {first, second, 1 - first - second - last, last};
}

/// Each row holds four pixels, the leftmost in its lowest byte.
constexpr float spline(const std::array<std::uint32_t, 4>& rows, float fraction_x,
                       float fraction_y) {
  const std::array<float, 4> across = spline_weights(fraction_x);
  const std::array<float, 4> down = spline_weights(fraction_y);
  float grey = 0;
  TWINBENCH_UNROLL
  for (int row = 0; row < 4; ++row) {
    float sum = 0;
    TWINBENCH_UNROLL
    for (int column = 0; column < 4; ++column) {
      sum += across[column] * static_cast<float>(static_cast<int>(rows[row] >> (8 * column) & 255));
    }
    grey += down[row] * sum;
  }
  return grey;
}

}  // namespace twinbench::alignment
