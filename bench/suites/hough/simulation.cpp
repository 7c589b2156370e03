#include "bench/suites/hough/simulation.hpp"

#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "algorithms/common/random.hpp"
#include "algorithms/hough/tracks.hpp"

namespace twinbench::suites {
namespace {

using Place = std::complex<double>;
constexpr double pi = std::numbers::pi;
constexpr Place left{0, 1};

struct Particle {
  Place place;
  Place heading;
  double momentum = 0;
  double curvature = 0;

  [[nodiscard]] Place centre() const { return place + left * heading / curvature; }
};

Particle any_particle(Random& random, double metres_in_unit) {
  const double momentum = random.uniform(0.15, 2);
  const double charge = random.below(2) == 0 ? 1 : -1;
  return {0, std::polar(1.0, random.uniform(-pi, pi)), momentum,
          charge * hough::momentum_of_unit_radius(2, metres_in_unit) / momentum};
}

ParticleId tracks_in_event(const Collisions& collisions, Random& random) {
  return collisions.least_tracks +
         random.below(collisions.most_tracks - collisions.least_tracks + 1);
}

/// Rounded up or down at random, so that the share is right on average.
std::size_t with_noise(std::size_t hits, const Collisions& collisions, Random& random) {
  return static_cast<std::size_t>(static_cast<double>(hits) / (1 - collisions.noise) +
                                  random.uniform(0, 1));
}

constexpr double straw_radius = 0.5;

struct Signal {
  double drift = straw_radius;
  ParticleId particle = 0;
};

void cross_straws(const Straws& straws, const Particle& particle, ParticleId id,
                  std::map<std::size_t, Signal>& signals) {
  const Place centre = particle.centre();
  const double radius = 1 / std::abs(particle.curvature);
  for (std::size_t straw = 0; straw < straws.size(); ++straw) {
    const Place wire(straws[straw][0], straws[straw][1]);
    const double drift = std::abs(std::sqrt(std::norm(wire - centre)) - radius);
    if (drift < straw_radius && (wire * std::conj(particle.heading)).real() > 0 &&
        drift < signals[straw].drift) {
      signals[straw] = {drift, id};
    }
  }
}

struct Cylinder {
  double radius;
  double resolution;
  double z_resolution;
};

constexpr std::array<Cylinder, 10> cylinders{{{32, 0.015, 0.02},
                                              {72, 0.015, 0.02},
                                              {116, 0.015, 0.02},
                                              {172, 0.015, 0.02},
                                              {260, 0.025, 0.35},
                                              {360, 0.025, 0.35},
                                              {500, 0.025, 0.35},
                                              {660, 0.025, 0.35},
                                              {820, 0.035, 3},
                                              {1020, 0.035, 3}}};

struct SpacePoint {
  Place place;
  double z = 0;
  ParticleId particle = 0;
};

void cross_cylinders(Particle particle, ParticleId id, Random& random,
                     std::vector<SpacePoint>& hits) {
  double z = 55 * random.normal();
  double dip = std::atan(std::sinh(random.uniform(-1.5, 1.5)));
  for (const Cylinder& cylinder : cylinders) {
    const Place centre = particle.centre();
    const double cosine = (cylinder.radius * cylinder.radius + std::norm(centre) -
                           1 / (particle.curvature * particle.curvature)) /
                          (2 * cylinder.radius * std::abs(centre));
    if (std::abs(cosine) >= 1) {
      return;
    }
    const Place crossing = std::polar(
        cylinder.radius, std::arg(centre) - std::copysign(std::acos(cosine), particle.curvature));
    const Place turn = (crossing - centre) / (particle.place - centre);
    z += std::tan(dip) * std::abs(std::arg(turn) / particle.curvature);
    const double scattering = 0.0136 * std::sqrt(0.02 * std::cos(dip)) / particle.momentum;
    particle.place = crossing;
    particle.heading *= turn * std::polar(1.0, scattering / std::cos(dip) * random.normal());
    dip += scattering * random.normal();
    if (random.uniform(0, 1) > 0.03) {
      const Place measured =
          crossing * std::polar(1.0, cylinder.resolution / cylinder.radius * random.normal());
      hits.push_back({measured, z + cylinder.z_resolution * random.normal(), id});
    }
  }
}

}  // namespace

Straws ring_of_straws() {
  constexpr double pitch = 1.01;
  Straws straws;
  for (int row = -50; row <= 50; ++row) {
    for (int column = -50; column <= 50; ++column) {
      const Place wire =
          pitch * Place(column + (row % 2 == 0 ? 0 : 0.5), row * std::numbers::sqrt3 / 2);
      const double distance = std::abs(wire);
      if ((distance > 16 && distance < 24) || (distance > 33 && distance < 41)) {
        straws.push_back({wire.real(), wire.imag()});
      }
    }
  }
  return straws;
}

Simulated simulate_straws(const Straws& straws, const Collisions& collisions) {
  Random random(collisions.seed);
  Simulated result;
  for (int event = 0; event < collisions.events; ++event) {
    std::map<std::size_t, Signal> signals;
    for (ParticleId id = tracks_in_event(collisions, random); id > 0; --id) {
      cross_straws(straws, any_particle(random, 0.01), id, signals);
    }
    const std::size_t hits =
        std::min(with_noise(signals.size(), collisions, random), straws.size());
    while (signals.size() < hits) {
      const std::size_t straw = random.below(straws.size());
      signals.try_emplace(straw, Signal{random.uniform(0, straw_radius)});
    }
    for (const auto& [straw, signal] : signals) {
      result.events.x.push_back(static_cast<float>(straws[straw][0]));
      result.events.y.push_back(static_cast<float>(straws[straw][1]));
      result.events.drift_radius.push_back(
          static_cast<float>(std::abs(signal.drift + 0.015 * random.normal())));
      result.particles.push_back(signal.particle);
    }
    result.events.end_event();
  }
  return result;
}

Simulated simulate_barrel(const Collisions& collisions) {
  Random random(collisions.seed);
  Simulated result;
  for (int event = 0; event < collisions.events; ++event) {
    std::vector<SpacePoint> hits;
    for (ParticleId id = tracks_in_event(collisions, random); id > 0; --id) {
      cross_cylinders(any_particle(random, 0.001), id, random, hits);
    }
    for (const std::size_t all = with_noise(hits.size(), collisions, random); hits.size() < all;) {
      const double radius = cylinders[random.below(cylinders.size())].radius;
      hits.push_back({std::polar(radius, random.uniform(-pi, pi)),
                      (150 + 2 * radius) * random.uniform(-1, 1)});
    }
    std::ranges::stable_sort(hits, {}, &SpacePoint::z);
    for (const SpacePoint& hit : hits) {
      result.events.x.push_back(static_cast<float>(hit.place.real()));
      result.events.y.push_back(static_cast<float>(hit.place.imag()));
      result.events.z.push_back(static_cast<float>(hit.z));
      result.particles.push_back(hit.particle);
    }
    result.events.end_event();
  }
  return result;
}

}  // namespace twinbench::suites
