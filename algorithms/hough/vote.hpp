#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "algorithms/common/host_device.hpp"
#include "algorithms/hough/binning.hpp"

/// The arithmetic that binning.hpp defines, for the CPU and GPU variants.
namespace twinbench::hough {

using Count = unsigned;
/// Unsigned, because CUDA has no signed atomic of this width. Sums wrap to the same bits.
using WeightSum = unsigned long long;

/// Calls `work` with a zero of the cells' type.
template <typename Work>
auto with_cell_type(const Binning& binning, const Work& work) {
  return binning.weight_unit ? work(WeightSum{}) : work(Count{});
}

struct alignas(8) Direction {
  float cosine = 0;
  float sine = 0;
};

/// Padded with zeros to a multiple of 32.
std::vector<Direction> directions_of(const Binning& binning);

/// A hit after the conformal map, in units of bins.
template <typename Cell>
struct alignas(16) Voter {
  float u = 0;
  float v = 0;
  float w = 0;
  Cell weight = 0;

  /// Its floor is the bin.
  [[nodiscard]] TWINBENCH_HOST_DEVICE float place(Direction direction) const {
    return std::fma(u, direction.cosine, std::fma(v, direction.sine, w));
  }
};

TWINBENCH_HOST_DEVICE inline int row_of(float place, int r_bins) {
  return static_cast<int>(std::floor(clamp_to(place, -1.0F, static_cast<float>(r_bins)))) + 1;
}

/// Makes the voter of a hit.
template <typename Cell>
class ConformalMap {
 public:
  ConformalMap(const Binning& binning, const Events& events)
      : events_(events),
        r_min_(binning.r_min),
        scale_(binning.r_bins / (binning.r_max - binning.r_min)),
        weight_unit_(binning.weight_unit.value_or(1)) {}

  TWINBENCH_HOST_DEVICE Voter<Cell> operator()(int hit) const {
    // These squares are exact, so it makes no difference whether a compiler fuses the sum.
    const double x = events_.x[hit];
    const double y = events_.y[hit];
    const double squared = x * x + y * y;
    if (squared == 0) {
      return {};
    }
    const double drift = events_.drift_radius.empty() ? 0 : events_.drift_radius[hit];
    const auto scaled = [&](double value) {
      return static_cast<float>(clamp_to(value * scale_, -1e30, 1e30));
    };
    Cell weight = 1;
    if constexpr (sizeof(Cell) == sizeof(WeightSum)) {
      weight = std::llrint((events_.weight.empty() ? 1 : events_.weight[hit]) / weight_unit_);
    }
    return {scaled(x / squared), scaled(-y / squared), scaled(drift / squared - r_min_), weight};
  }

 private:
  Events events_;
  double r_min_;
  double scale_;
  double weight_unit_;
};

}  // namespace twinbench::hough
