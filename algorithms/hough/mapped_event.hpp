#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "algorithms/common/host_device.hpp"
#include "algorithms/hough/tracks.hpp"

/// Track finding is written once, for a team of threads: a warp on the GPU, one thread on the CPU.
/// A team gives `each`, `each_where`, `collect`, `sum`, `max`, `add`, `raise`, `highest_prefix` and
/// `sync`.
namespace twinbench::hough {

/// Hits after the conformal map, in units of the event's largest distance from the beam. A drift
/// circle maps to a circle about (u, v) of radius `drift`. A hit that is taken is all zeros.
struct MappedHits {
  float* u;
  float* v;
  float* drift;
  float* distance;  ///< From the beam, before the map.
  float* z;

  [[nodiscard]] constexpr MappedHits from(int first) const {
    return {u + first, v + first, drift + first, distance + first, z + first};
  }

  constexpr void remove(int hit) const {
    u[hit] = 0;
    v[hit] = 0;
    distance[hit] = 0;
  }
};

/// What the search chooses for an event. A road is a half-width around a track, at the outermost
/// hit and as a share of its distance, which makes it the same in every unit.
struct Tuning {
  int first_hit;
  int hits;
  int min_hits;
  bool has_drift;
  bool has_z;
  float unit;
  /// Inside this distance a road narrows towards the origin. Detectors that measure z are made of
  /// silicon, in which scattering outweighs resolution, so there roads narrow all the way.
  float least_lever;
  float max_half_curvature;
  float max_z0;
  float widest_road;
  float seed_road;
  float hits_in_road;  ///< By chance, for each unit of road.
  float
      needed_significance;  ///< So that chance gives a track in fewer than one event of a hundred.
};

/// Writes one event's hits to `mapped`.
template <typename Team>
TWINBENCH_HOST_DEVICE inline Tuning map_event(const Team& team, const Events& events, int event,
                                              const TrackParameters& parameters,
                                              MappedHits mapped) {
  const int first = events.starts[event];
  const int count = events.starts[event + 1] - first;
  const auto column = [first](std::span<const float> values, int hit) {
    return values.empty() ? 0 : values[first + hit];
  };
  float unit = 1e-30F;
  float largest_drift = 0;
  float largest_z = 0;
  float z_spread = 0;
  team.each(count, [&](int hit) {
    unit = std::max(unit, std::hypot(column(events.x, hit), column(events.y, hit)));
    largest_drift = std::max(largest_drift, std::abs(column(events.drift_radius, hit)));
    largest_z = std::max(largest_z, std::abs(column(events.z, hit)));
    z_spread = std::max(z_spread, std::abs(column(events.z, hit) - column(events.z, 0)));
  });
  unit = team.max(unit);
  const bool has_z = team.max(z_spread) > 0;
  const float least_lever = has_z ? 1 : 0.1F;
  float exposure = 0;

  team.each(count, [&](int hit) {
    const float x = column(events.x, hit) / unit;
    const float y = column(events.y, hit) / unit;
    const float drift = std::abs(column(events.drift_radius, hit)) / unit;
    const float power = x * x + y * y - drift * drift;
    // Every track passes through the origin, so a hit there belongs to none in particular.
    const float inverse = power > 1e-14F ? 1 / power : 0;
    mapped.u[hit] = x * inverse;
    mapped.v[hit] = y * inverse;
    mapped.drift[hit] = drift * inverse;
    mapped.distance[hit] = inverse > 0 ? std::sqrt(x * x + y * y) : 0;
    mapped.z[hit] = column(events.z, hit) / unit;
    exposure += 1 / std::max(mapped.distance[hit], least_lever);
  });

  const bool has_drift = team.max(largest_drift) > 0;

  const auto hits = static_cast<float>(std::max(count, 1));
  const float sides = has_drift ? 2 : 1;
  const float hits_in_road = team.sum(exposure) * sides / std::numbers::pi_v<float>;
  // Without drift radii a straw's own width must fit into the road.
  const float widest_road = has_drift ? 0.006F : 0.03F;
  const float any_z0 = 2 * team.max(largest_z) / unit;
  const float usual_z0 = count > 1000 ? std::min(any_z0, 0.25F) : any_z0;
  return {
      .first_hit = first,
      .hits = count,
      .min_hits = parameters.min_hits,
      .has_drift = has_drift,
      .has_z = has_z,
      .unit = unit,
      .least_lever = least_lever,
      .max_half_curvature = parameters.min_radius > 0 ? unit / (2 * parameters.min_radius) : 1e30F,
      .max_z0 = parameters.max_z0 > 0 ? parameters.max_z0 / unit : usual_z0,
      .widest_road = widest_road,
      .seed_road = clamp_to((has_z ? 5.0F : 1.0F) / hits_in_road, 2e-4F,
                            widest_road / (has_drift ? 4.0F : 2.0F)),
      .hits_in_road = hits_in_road,
      .needed_significance = std::log(hits * hits * sides * sides / 2 * 100)};
}

}  // namespace twinbench::hough
