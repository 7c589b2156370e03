#pragma once

#include "algorithms/hough/mapped_event.hpp"

namespace twinbench::hough {

/// A track in a mapped event, where it is the line  v cos(phi) - u sin(phi) = curvature / 2.
struct Helix {
  float cosine = 1;
  float sine = 0;
  float half_curvature = 0;
  float z0 = 0;
  float dz_ds = 0;
  float least_lever = 1;  ///< See Tuning.

  [[nodiscard]] constexpr float lever(const MappedHits& hits, int hit) const {
    return std::max(hits.distance[hit], least_lever);
  }

  /// Positive on the half-turn on which the track moves away from the beam.
  [[nodiscard]] constexpr float ahead(const MappedHits& hits, int hit) const {
    return cosine * hits.u[hit] + sine * hits.v[hit];
  }

  /// By how much it misses the nearer side of the hit's drift circle, in the measure of roads.
  [[nodiscard]] TWINBENCH_HOST_DEVICE float miss(const MappedHits& hits, int hit) const {
    const float offset = cosine * hits.v[hit] - sine * hits.u[hit] - half_curvature;
    return (offset - std::copysign(hits.drift[hit], offset)) * hits.distance[hit] *
           lever(hits, hit);
  }

  /// Turns it about the origin and bends it, by a fit's first two unknowns.
  TWINBENCH_HOST_DEVICE void adjust(const std::array<float, 3>& step) {
    const float scale = 1 / std::sqrt(1 + step[0] * step[0]);
    const float turned = (cosine - step[0] * sine) * scale;
    sine = (sine + step[0] * cosine) * scale;
    cosine = turned;
    half_curvature += step[1];
  }

  /// The length of its arc from the origin to a hit.
  [[nodiscard]] TWINBENCH_HOST_DEVICE float arc(const MappedHits& hits, int hit) const {
    const float sine_of_half = clamp_to(std::abs(half_curvature) * hits.distance[hit], 1e-6F, 1.0F);
    return hits.distance[hit] * std::asin(sine_of_half) / sine_of_half;
  }
};

/// The neighbourhood of a track in which hits count as its own.
struct Road {
  float width = 0;
  float z_width = 0;  ///< In pseudorapidity; 0 if z is not used.
  float z_slack = 0;  ///< A length, added to that.

  /// `arc` is the helix's, to that hit.
  [[nodiscard]] TWINBENCH_HOST_DEVICE bool holds_z(const Helix& helix, float z, float arc) const {
    return std::abs(z - helix.z0 - helix.dz_ds * arc) <=
           z_width * arc * std::sqrt(1 + helix.dz_ds * helix.dz_ds) + z_slack;
  }
};

/// The normal equations of a fit of two unknowns.
struct PairFit {
  float aa = 0;
  float ab = 0;
  float bb = 0;
  float a_target = 0;
  float b_target = 0;
  float squares = 0;

  constexpr void add(float a, float b, float target) {
    aa += a * a;
    ab += a * b;
    bb += b * b;
    a_target += a * target;
    b_target += b * target;
    squares += target * target;
  }

  /// Over the whole team: the unknowns, or zeros if they cannot be told apart, and the sum of
  /// squares that is left.
  template <typename Team>
  [[nodiscard]] TWINBENCH_HOST_DEVICE std::array<float, 3> solve(const Team& team) const {
    const PairFit all{team.sum(aa),       team.sum(ab),       team.sum(bb),
                      team.sum(a_target), team.sum(b_target), team.sum(squares)};
    const float determinant = all.aa * all.bb - all.ab * all.ab;
    const float inverse = determinant > 1e-5F * all.aa * all.bb ? 1 / determinant : 0;
    const float a = (all.bb * all.a_target - all.ab * all.b_target) * inverse;
    const float b = (all.aa * all.b_target - all.ab * all.a_target) * inverse;
    return {a, b, all.squares - a * all.a_target - b * all.b_target};
  }
};

/// One Gauss-Newton step on those of the listed hits that lie in the road. Returns their number.
template <typename Team>
TWINBENCH_HOST_DEVICE inline int refit(const Team& team, const MappedHits& hits,
                                       std::span<const int> listed, Road road, Helix& helix) {
  PairFit circle;
  PairFit rise;
  float count = 0;
  team.each(static_cast<int>(listed.size()), [&](int index) {
    const int hit = listed[index];
    const float miss = helix.miss(hits, hit);
    // Where a track grazes a layer, it passes many of the layer's hits by chance.
    const float steepness = helix.ahead(hits, hit) * hits.distance[hit];
    if (std::abs(miss) > road.width * std::max(steepness, 0.1F)) {
      return;
    }
    if (road.z_width > 0) {
      const float arc = helix.arc(hits, hit);
      if (!road.holds_z(helix, hits.z[hit], arc)) {
        return;
      }
      rise.add(1 / arc, 1, (hits.z[hit] - helix.z0) / arc - helix.dz_ds);
    }
    const float lever = helix.lever(hits, hit);
    circle.add(steepness * lever, hits.distance[hit] * lever, miss);
    ++count;
  });
  helix.adjust(circle.solve(team));
  if (road.z_width > 0) {
    const std::array<float, 3> step = rise.solve(team);
    helix.z0 += step[0];
    helix.dz_ds += step[1];
  }
  return static_cast<int>(team.sum(count));
}

/// The last fit of a track. One that scatters or loses energy strays ever further from its circle,
/// and then a plain line in the conformal plane, which trusts the inner hits most, tells best how
/// it started. That fit is taken unless the search's own weights explain the hits clearly better.
class FinalFit {
 public:
  TWINBENCH_HOST_DEVICE void add(const Helix& helix, const MappedHits& hits, int hit) {
    const float scale = hits.distance[hit] * helix.lever(hits, hit);
    const float ahead = helix.ahead(hits, hit);
    const float miss = helix.miss(hits, hit);
    measured_.add(ahead * scale, scale, miss);
    conformal_.add(ahead, 1, miss / scale);
    log_scales_ += std::log(scale);
    ++count_;
  }

  template <typename Team>
  TWINBENCH_HOST_DEVICE void apply(const Team& team, Helix& helix) const {
    const std::array<float, 3> measured = measured_.solve(team);
    const std::array<float, 3> conformal = conformal_.solve(team);
    const float log_odds =
        team.sum(count_) / 2 * std::log(conformal[2] / measured[2]) + team.sum(log_scales_);
    helix.adjust(log_odds < 1 ? conformal : measured);
  }

 private:
  PairFit measured_;
  PairFit conformal_;
  float log_scales_ = 0;
  float count_ = 0;
};

}  // namespace twinbench::hough
