#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "algorithms/common/events.hpp"

namespace twinbench::hough {

/// A hit votes once at each angle a, for r = (x cos a - y sin a + drift radius) / (x² + y²). A hit
/// at the origin has no vote.
///
/// So that every variant counts alike, the bin is defined down to its rounding. With
/// s = r_bins / (r_max - r_min) and d = x² + y², these are worked out in doubles and rounded to
/// floats: cos a, sin a, u = x / d * s, v = -y / d * s and w = (drift radius / d - r_min) * s, the
/// last three limited to ±1e30. The bin is floor(fma(u, cos a, fma(v, sin a, w))), in floats.
///
/// A histogram has r_bins + 2 rows of `angles` cells. The first row counts the votes below r_min,
/// and the last those at or above r_max.
struct Binning {
  double first_angle = 0;  ///< Degrees, as is the step.
  double angle_step = 30;
  int angles = 12;
  double r_min = -1;
  double r_max = 1;
  int r_bins = 1024;
  /// Without this, cells are 32-bit counts. With it they are 64-bit sums of weights, each rounded
  /// to a whole number of these units, so that the order of the votes makes no difference.
  std::optional<double> weight_unit;

  [[nodiscard]] constexpr int rows() const { return r_bins + 2; }
  [[nodiscard]] constexpr std::size_t cells() const {
    return static_cast<std::size_t>(rows()) * angles;
  }
  [[nodiscard]] std::size_t bytes() const { return cells() * (weight_unit ? 8 : 4); }
  [[nodiscard]] double angle(int index) const { return first_angle + index * angle_step; }
  [[nodiscard]] double r_width() const { return (r_max - r_min) / r_bins; }
  /// The middle of a bin.
  [[nodiscard]] double r(int bin) const { return r_min + (bin + 0.5) * r_width(); }
};

inline constexpr std::size_t most_cells = std::size_t{1} << 28;

/// Throws BadInput.
void validate(const Binning& binning);

struct Interval {
  double low = 0;
  double high = 0;
};

struct BinningRequest {
  Interval angles{0, 360};  ///< The end is left out, unless it is the start.
  double angle_step = 30;
  int r_bins = 1024;
  std::optional<Interval> r;  ///< By default wide enough for every vote.
};

/// `events` are in host memory. Throws BadInput.
Binning binning_for(const BinningRequest& request, const Events& events);

}  // namespace twinbench::hough
