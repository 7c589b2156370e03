#include "algorithms/hough/binning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/common/errors.hpp"
#include "algorithms/hough/vote.hpp"

namespace twinbench::hough {
namespace {

void require_room(double angles, double r_bins) {
  constexpr int most_r_bins = 1 << 16;
  if (r_bins < 1 || r_bins > most_r_bins) {
    throw BadInput(fmt::format("there may be 1 to {} bins of r, not {}", most_r_bins, r_bins));
  }
  if (angles < 1 || angles * (r_bins + 2) > most_cells) {
    throw BadInput(fmt::format("{} angles by {} bins of r do not make 1 to {} cells", angles,
                               r_bins, most_cells));
  }
}

Interval range_of(const Events& events) {
  double reach = 0;
  for (int hit = 0; hit < events.hits(); ++hit) {
    const double distance = std::hypot<double, double>(events.x[hit], events.y[hit]);
    const double drift = events.drift_radius.empty() ? 0 : std::abs(events.drift_radius[hit]);
    if (distance > 0) {
      reach = std::max(reach, (1 + drift / distance) / distance);
    }
  }
  // The margin is more than floats can round a vote by.
  reach = reach > 0 ? reach * (1 + 1e-5) : 1;
  return {-reach, reach};
}

/// The smallest power of two with which no sum can overflow.
double unit_for(std::span<const float> weights) {
  double total = 0;
  for (const float weight : weights) {
    total += std::abs(weight);
  }
  return total > 0 ? std::ldexp(1.0, std::ilogb(total) - 60) : 1;
}

}  // namespace

void validate(const Binning& binning) {
  require_room(binning.angles, binning.r_bins);
  if (!std::isfinite(binning.r_bins / (binning.r_max - binning.r_min)) ||
      !std::isfinite(binning.r_width()) || binning.r_max < binning.r_min) {
    throw BadInput(
        fmt::format("the range of r, {} to {}, must rise", binning.r_min, binning.r_max));
  }
  if (!std::isfinite(binning.angle(binning.angles)) || binning.angle_step <= 0) {
    throw BadInput("the angles must be finite, and their step above 0");
  }
}

Binning binning_for(const BinningRequest& request, const Events& events) {
  const double span = request.angles.high - request.angles.low;
  if (!std::isfinite(span / request.angle_step) || span < 0 || request.angle_step <= 0) {
    throw BadInput(fmt::format("the angles {} to {} in steps of {} must rise", request.angles.low,
                               request.angles.high, request.angle_step));
  }
  // 360 / 0.1 is a hair over 3600.
  const double angles = std::max(std::ceil(span / request.angle_step * (1 - 1e-12)), 1.0);
  require_room(angles, request.r_bins);
  const Interval r = request.r ? *request.r : range_of(events);
  Binning binning{request.angles.low, request.angle_step, static_cast<int>(angles), r.low, r.high,
                  request.r_bins};
  if (!events.weight.empty()) {
    binning.weight_unit = unit_for(events.weight);
  }
  validate(binning);
  return binning;
}

std::vector<Direction> directions_of(const Binning& binning) {
  std::vector<Direction> directions(divide_up(binning.angles, 32) * std::size_t{32});
  for (int index = 0; index < binning.angles; ++index) {
    const double angle = binning.angle(index) * (std::numbers::pi / 180);
    directions[index] = {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
  }
  return directions;
}

}  // namespace twinbench::hough
