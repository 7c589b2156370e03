#include "algorithms/hough/quality.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace twinbench::hough {
namespace {

struct Particle {
  int hits = 0;
  bool found = false;
};

void add_event(std::span<const Track> tracks, std::span<const int> track_of_hit,
               std::span<const ParticleId> particle_of_hit, const Selection& selection,
               Quality& quality) {
  std::map<ParticleId, Particle> particles;
  std::vector<std::vector<ParticleId>> members(tracks.size());
  for (std::size_t hit = 0; hit < track_of_hit.size(); ++hit) {
    ++particles[particle_of_hit[hit]].hits;
    if (track_of_hit[hit] >= 0) {
      members.at(track_of_hit[hit]).push_back(particle_of_hit[hit]);
    }
  }
  std::vector<ParticleId> of_fakes;
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    // Only the median can be a majority.
    std::vector<ParticleId>& ids = members[track];
    std::ranges::sort(ids);
    const ParticleId median = ids.empty() ? 0 : ids[ids.size() / 2];
    const auto shared = std::ranges::count(ids, median);
    const ParticleId leading = 2 * shared > std::ssize(ids) ? median : 0;
    const bool matches = leading != 0 && 2 * shared > particles[leading].hits;
    particles[leading].found |= matches;
    if (tracks[track].radius() >= selection.least_radius) {
      ++quality.tracks;
      if (!matches) {
        of_fakes.push_back(leading);
      }
    }
  }
  quality.fakes += std::ssize(of_fakes);
  quality.duplicates +=
      std::ranges::count_if(of_fakes, [&](ParticleId id) { return particles[id].found; });
  for (const auto& [id, particle] : particles) {
    if (id != 0 && particle.hits >= selection.least_hits && selection.wants(id)) {
      ++quality.particles;
      quality.found += particle.found ? 1 : 0;
    }
  }
}

}  // namespace

Selection trackml_selection(std::unordered_set<ParticleId> particles, double least_pt) {
  return {.wants = [wanted = std::move(particles)](ParticleId id) { return wanted.contains(id); },
          .least_radius = least_pt / momentum_of_unit_radius(2, 0.001)};
}

void add_quality(const Events& events, const Tracks& tracks, std::span<const ParticleId> particles,
                 const Selection& selection, Quality& quality) {
  for (int event = 0; event < events.size(); ++event) {
    const int first = events.starts[event];
    const int hits = events.starts[event + 1] - first;
    add_event(tracks.of_event(event), tracks.track_of_hit.subspan(first, hits),
              particles.subspan(first, hits), selection, quality);
  }
}

}  // namespace twinbench::hough
