#pragma once

#include <cstdint>

#include "algorithms/hough/anchor_search.hpp"

/// Hits go to tracks in rounds, from the outside in. In a round every anchor proposes its track and
/// claims the hits in its road; each hit backs the best claim; and a track that most of its hits
/// back takes them. No step depends on the order within it, so each can run in parallel.
namespace twinbench::hough {

inline constexpr int rounds = 8;

/// What is known about a hit, as a member of a track and as an anchor.
struct HitState {
  std::uint64_t claim = 0;  ///< Merit above the anchor's index, so that the larger is the better.
  int owner = -1;           ///< Its track's anchor, or -1.
  int backers = 0;
  int claimed = 0;  ///< The hits of its proposal; 0 if it has made none, -1 if it found none.
  Track track;
};

/// One event's share of the arrays.
struct EventWork {
  const Tuning& tuning;
  MappedHits hits;
  HitState* states;

  /// Outer hits fix a curvature best. One that found nothing is asked once more near the end, when
  /// most other tracks are out of its way.
  [[nodiscard]] constexpr bool is_anchor(int hit, int round) const {
    const float least = round < 5 ? 0.93F - 0.22F * static_cast<float>(round) : 0;
    return tuning.hits >= tuning.min_hits && hits.distance[hit] > least &&
           (states[hit].claimed >= 0 || round == rounds - 2);
  }

  template <typename Team>
  TWINBENCH_HOST_DEVICE void propose(const Team& team, int anchor, SearchScratch& scratch) const {
    const Candidate candidate = AnchorSearch<Team>(team, tuning, hits, anchor, scratch).best();
    Helix helix = candidate.helix;
    const Road& road = candidate.road;
    // A circle that closes inside the detector leaves hits on its way back as well.
    const float least_ahead = !tuning.has_z && std::abs(helix.half_curvature) > 0.95F ? -1e30F : 0;
    const auto is_beside = [&](int hit) {
      const float margin =
          std::min(road.width - std::abs(helix.miss(hits, hit)), hits.distance[hit]);
      return std::min(margin, helix.ahead(hits, hit) - least_ahead) > 0;
    };
    const auto is_level = [&](int hit) {
      return !tuning.has_z || road.holds_z(helix, hits.z[hit], helix.arc(hits, hit));
    };
    float claimed = -1;
    if (candidate.merit > 0 && is_beside(anchor) && is_level(anchor)) {
      const auto claim = static_cast<std::uint64_t>(candidate.merit * 1024 + 1) << 32 | anchor;
      claimed = 0;
      FinalFit fit;
      team.each_where(tuning.hits, is_beside, [&](int hit) {
        if (is_level(hit)) {
          team.raise(states[hit].claim, claim);
          ++claimed;
          if (std::abs(helix.miss(hits, hit)) < candidate.fitted_width) {
            fit.add(helix, hits, hit);
          }
        }
      });
      claimed = team.sum(claimed);
      fit.apply(team, helix);
    }
    team.each(1, [&](int /*only*/) {
      states[anchor].claimed = static_cast<int>(claimed);
      states[anchor].backers = 0;
      states[anchor].track = track_of(helix, anchor);
    });
  }

  /// The anchor whose claim the hit backs, or -1.
  [[nodiscard]] constexpr int backed_by(int hit) const {
    return states[hit].claim == 0 ? -1 : static_cast<int>(states[hit].claim & 0xFFFFFFFF);
  }

  /// After the backers have been counted. The claims must then be cleared.
  constexpr void settle(int hit) const {
    const int anchor = backed_by(hit);
    if (anchor < 0 || backed_by(anchor) != anchor) {
      return;
    }
    const int backers = states[anchor].backers;
    if (backers >= tuning.min_hits && 5 * backers >= 4 * states[anchor].claimed) {
      states[hit].owner = anchor;
      hits.remove(hit);
    }
  }

 private:
  [[nodiscard]] TWINBENCH_HOST_DEVICE Track track_of(const Helix& helix, int anchor) const {
    // A radius of 5,000 times its length is more than the digits in a file can tell from a line.
    const bool straight = std::abs(helix.half_curvature) * hits.distance[anchor] < 1e-4F;
    return {std::atan2(helix.sine, helix.cosine),
            straight ? 0 : 2 * helix.half_curvature / tuning.unit,
            tuning.has_z ? helix.z0 * tuning.unit : NAN, helix.dz_ds};
  }
};

}  // namespace twinbench::hough
