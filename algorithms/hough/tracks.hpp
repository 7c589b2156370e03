#pragma once

#include <array>
#include <cmath>
#include <memory>
#include <optional>
#include <span>

#include "algorithms/common/events.hpp"
#include "algorithms/common/variant.hpp"

namespace twinbench::hough {

/// The time for an event grows with the square of its hits.
inline constexpr int most_hits_in_event = 1 << 18;

/// Lengths are in the hits' unit. No default depends on that unit or on the detector's resolution.
struct TrackParameters {
  int min_hits = 3;
  float min_radius = 0;
  /// How far from z = 0 a track may start. By default anywhere in an event of up to 1,000 hits, and
  /// else within a quarter of the outermost hit's distance from the beam.
  float max_z0 = 0;
};

/// Throws BadInput.
void validate(const TrackParameters& parameters);

/// A circle through the origin or, with z, a helix.
struct Track {
  float phi = 0;        ///< Its direction at the origin, in radians.
  float curvature = 0;  ///< Positive if it turns anticlockwise; 0 if it is straight.
  float z0 = 0;         ///< NaN if z was not used.
  float dz_ds = 0;      ///< The rise in z for each unit of the circle's arc.

  [[nodiscard]] bool straight() const { return curvature == 0; }
  [[nodiscard]] double radius() const { return 1.0 / std::abs(curvature); }
  [[nodiscard]] std::array<double, 2> centre() const {
    return {-std::sin(1.0 * phi) / curvature, std::cos(1.0 * phi) / curvature};
  }
  /// In a field of `tesla` along +z; 0 if it is straight.
  [[nodiscard]] int charge(double tesla = 1) const {
    return (curvature * tesla < 0 ? 1 : 0) - (curvature * tesla > 0 ? 1 : 0);
  }
};

/// The transverse momentum, in GeV/c, of a unit charge on a circle of one unit's radius.
inline double momentum_of_unit_radius(double tesla, double metres_in_unit) {
  return 0.299792458 * std::abs(tesla) * metres_in_unit;
}

/// In host memory that the finder owns, until its next call.
struct Tracks {
  std::span<const Track> tracks;
  std::span<const int> starts;        ///< Of each event's tracks, with their end.
  std::span<const int> track_of_hit;  ///< Counted within its event, or -1.

  [[nodiscard]] std::span<const Track> of_event(int event) const {
    return tracks.subspan(starts[event], starts[event + 1] - starts[event]);
  }
};

class Finder {
 public:
  Finder() = default;
  virtual ~Finder() = default;
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;

  /// `events` are in host memory; weights are not used. Returns when the stream has finished.
  /// Memory is allocated when a call has more hits than all before it.
  virtual Tracks find(Stream stream, const Events& events) = 0;
};

using FinderFactory = std::unique_ptr<Finder>(const TrackParameters&);
using FinderVariant = VariantRow<FinderFactory>;

std::span<const FinderVariant> finders();

/// The fastest on the device.
std::unique_ptr<Finder> make_finder(Device device, const TrackParameters& parameters);

}  // namespace twinbench::hough
