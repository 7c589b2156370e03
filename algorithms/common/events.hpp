#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace twinbench {

/// The hits of some of a detector's events, one array for each column, in any unit of length. All
/// are finite.
struct Events {
  std::span<const float> x;
  std::span<const float> y;
  // Each of these three may be empty.
  std::span<const float> z;
  std::span<const float> drift_radius;
  std::span<const float> weight;
  /// Where each event's hits start, and after that where the last one's end.
  std::span<const int> starts;

  [[nodiscard]] constexpr int size() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] constexpr int hits() const { return static_cast<int>(x.size()); }
};

/// Particle 0 is noise.
using ParticleId = std::uint64_t;

/// Owns what Events shows.
struct EventList {
  std::vector<float> x;
  std::vector<float> y;
  std::vector<float> z;
  std::vector<float> drift_radius;
  std::vector<float> weight;
  std::vector<int> starts{0};

  [[nodiscard]] Events view() const { return {x, y, z, drift_radius, weight, starts}; }
  void end_event() { starts.push_back(static_cast<int>(x.size())); }

  /// Adds one of another list's hits to the event that is not yet ended.
  void add_hit(const Events& from, std::size_t hit) {
    const auto add = [hit](std::vector<float>& column, std::span<const float> source) {
      if (!source.empty()) {
        column.push_back(source[hit]);
      }
    };
    add(x, from.x);
    add(y, from.y);
    add(z, from.z);
    add(drift_radius, from.drift_radius);
    add(weight, from.weight);
  }
};

inline constexpr int most_hits_in_call = 1 << 27;

/// Checks the arrays' lengths and the starts, which must be in host memory. Throws BadInput.
void validate_events(const Events& events, int most_hits_in_event);

}  // namespace twinbench
