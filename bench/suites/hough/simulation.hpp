#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "algorithms/common/events.hpp"

namespace twinbench::suites {

struct Simulated {
  EventList events;
  std::vector<ParticleId> particles;  ///< For each hit.
};

/// Tracks start on the beam line in any direction, with either charge, in a field of 2 T. The
/// transverse momentum is uniform from 0.15 to 2 GeV.
struct Collisions {
  std::uint64_t seed = 1;
  int events = 1;
  int least_tracks = 1;
  int most_tracks = 10;
  double noise = 0.1;  ///< The share of all hits.
};

using Straws = std::vector<std::array<double, 2>>;

/// Close-packed, in the size of PANDA's: two rings between 16 and 41 cm from the beam.
Straws ring_of_straws();

/// In cm. Straws are 1 cm wide, measure the drift radius to 150 um, and report only the track that
/// passes nearest. Hits are in the straws' order.
Simulated simulate_straws(const Straws& straws, const Collisions& collisions);

/// In mm, with z. Ten cylinders from 32 to 1,020 mm, each of which scatters a track as 2% of a
/// radiation length does, and misses 3% of them. The outer ones measure z only to millimetres.
Simulated simulate_barrel(const Collisions& collisions);

}  // namespace twinbench::suites
