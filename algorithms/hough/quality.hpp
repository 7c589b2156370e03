#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_set>

#include "algorithms/hough/tracks.hpp"

namespace twinbench::hough {

/// A track and a particle match when each holds more than half of the other's hits.
struct Quality {
  std::int64_t particles = 0;
  std::int64_t found = 0;
  std::int64_t tracks = 0;
  std::int64_t fakes = 0;  ///< Tracks that match no particle.
  /// The fakes that are mostly made of the hits of a particle which another track matches.
  std::int64_t duplicates = 0;

  // Each is NaN if it is a share of nothing.
  [[nodiscard]] double efficiency() const { return share(found, particles); }
  [[nodiscard]] double fake_rate() const { return share(fakes, tracks); }
  [[nodiscard]] double duplicate_rate() const { return share(duplicates, tracks); }

 private:
  static double share(std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }
};

/// Which particles and tracks are counted. A track may match a particle that is not.
struct Selection {
  int least_hits = 6;
  std::function<bool(ParticleId)> wants = [](ParticleId /*particle*/) { return true; };
  double least_radius = 0;
};

/// These particles, and the tracks above `least_pt` GeV in TrackML's detector: 2 T, lengths in mm.
Selection trackml_selection(std::unordered_set<ParticleId> particles, double least_pt);

/// Adds all events to `quality`. `particles` has an entry for each hit.
void add_quality(const Events& events, const Tracks& tracks, std::span<const ParticleId> particles,
                 const Selection& selection, Quality& quality);

}  // namespace twinbench::hough
