#pragma once

#include <array>

#include "algorithms/hough/helix.hpp"

/// A hit's votes draw a curve in the Hough space, and its track is the point of that curve which
/// most other curves cross. So for one hit, the anchor, a histogram of one dimension is enough, and
/// it can be far finer than a histogram of the whole space.
namespace twinbench::hough {

inline constexpr int vote_bins = 512;

/// A team's own memory. `steps` holds the differences between bins, so that a vote for a whole
/// interval takes two additions. It is zero between votes.
struct alignas(16) SearchScratch {
  std::array<int, vote_bins + 4> steps;
  std::array<int, 256> listed;
};

struct Candidate {
  Helix helix;
  Road road;
  float merit = 0;  ///< 0 if there is none.
  float fitted_width =
      0;  ///< Hits further out belong to it, but may be noise, so they do not pull it.
};

template <typename Team>
class AnchorSearch {
 public:
  /// `hits` start at the event's first, and `anchor` counts from there.
  TWINBENCH_HOST_DEVICE AnchorSearch(const Team& team, const Tuning& tuning, MappedHits hits,
                                     int anchor, SearchScratch& scratch)
      : team_(team),
        tuning_(tuning),
        hits_(hits),
        scratch_(scratch),
        anchor_(anchor),
        u_(hits.u[anchor]),
        v_(hits.v[anchor]),
        distance_(hits.distance[anchor]),
        z_(hits.z[anchor]) {}

  /// Tries both sides of the anchor's drift circle or, if there is none, a wide and a narrow road.
  [[nodiscard]] TWINBENCH_HOST_DEVICE Candidate best() const {
    Candidate best;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const float drift = attempt == 0 ? hits_.drift[anchor_] : -hits_.drift[anchor_];
      const float width = tuning_.seed_road / (attempt == 0 || tuning_.has_drift ? 1.0F : 4.0F);
      const Candidate candidate = follow(drift, width);
      best = candidate.merit > best.merit ? candidate : best;
    }
    return best;
  }

 private:
  struct Summit {
    float place;  ///< From -1 to 1.
    int votes;
  };

  [[nodiscard]] TWINBENCH_HOST_DEVICE Candidate follow(float drift, float width) const {
    const float steepest = std::min(tuning_.max_half_curvature * distance_, 0.97F);
    const float reach = steepest / (1 + std::sqrt(1 - steepest * steepest));
    const Summit summit = vote_on_slant(drift, width, reach);
    if (summit.votes < tuning_.min_hits - 1) {
      return {};
    }
    Helix helix = through_anchor(summit.place * reach, drift);
    // Half a bin moves the track by that angle at the origin, and by a quarter of it half way out.
    Road road{2 * width + 2 * reach / vote_bins * std::max(tuning_.least_lever, 0.25F)};
    const int count = team_.collect(tuning_.hits, scratch_.listed, [&](int hit) {
      return all_of(helix.ahead(hits_, hit) > 0, std::abs(helix.miss(hits_, hit)) < 2 * road.width,
                    may_rise_with_anchor(hit));
    });
    const std::span<const int> listed(scratch_.listed.data(), count);
    if (tuning_.has_z && !seed_rise(listed, helix, road)) {
      return {};
    }
    return narrow(listed, helix, road);
  }

  /// Without the branches of &&, which would keep the compiler from using SIMD.
  template <typename... Conditions>
  static constexpr bool all_of(Conditions... conditions) {
    return (static_cast<int>(conditions) & ...) != 0;
  }

  /// Chords stand in for arcs here, with a margin for the difference.
  [[nodiscard]] TWINBENCH_HOST_DEVICE bool may_rise_with_anchor(int hit) const {
    const float distance = hits_.distance[hit];
    const float margin = (0.1F * std::abs(z_) + 0.02F * distance_) * distance;
    return std::abs(hits_.z[hit] * distance_ - z_ * distance) <=
           tuning_.max_z0 * std::abs(distance_ - distance) + margin;
  }

  TWINBENCH_HOST_DEVICE void vote(float place, float half_width) const {
    // A vote this wide tells nothing. The test also drops NaN.
    if (half_width > 0 && half_width < 0.25F && std::abs(place) < 1 + half_width) {
      const auto bin_of = [](float value) {
        return static_cast<int>(clamp_to((value + 1) * (vote_bins / 2.0F), 0.0F, vote_bins - 1.0F));
      };
      team_.add(scratch_.steps[bin_of(place - half_width)], 1);
      team_.add(scratch_.steps[bin_of(place + half_width) + 1], -1);
    }
  }

  /// The middle of the highest plateau. Clears the votes.
  [[nodiscard]] TWINBENCH_HOST_DEVICE Summit count_votes() const {
    team_.sync();
    const auto [first, votes] = team_.highest_prefix(scratch_.steps.data());
    int end = first + 1;
    while (votes > 0 && end < vote_bins && scratch_.steps[end] == 0) {
      ++end;
    }
    team_.sync();
    team_.each(vote_bins, [&](int bin) { scratch_.steps[bin] = 0; });
    team_.sync();
    return {static_cast<float>(first + end) / vote_bins - 1, votes};
  }

  /// Each hit votes for the line that touches both its drift circle and the anchor's. The bins are
  /// of the slant, up to `reach`: the tangent of half the angle at which the track crosses the
  /// anchor's radius. In bins of curvature, chance votes would pile up at both ends.
  [[nodiscard]] TWINBENCH_HOST_DEVICE Summit vote_on_slant(float drift, float width,
                                                           float reach) const {
    const auto is_near = [&](int hit) {
      return all_of(u_ * hits_.u[hit] + v_ * hits_.v[hit] > 0, hits_.distance[hit] < 2 * distance_,
                    may_rise_with_anchor(hit));
    };
    const float length = std::sqrt(u_ * u_ + v_ * v_);
    team_.each_where(tuning_.hits, is_near, [&](int hit) {
      const float du = u_ - hits_.u[hit];
      const float dv = v_ - hits_.v[hit];
      const float inverse = 1 / std::sqrt(du * du + dv * dv + 1e-20F);
      const float angle = width / std::max(hits_.distance[hit], tuning_.least_lever);
      const float along = (du * u_ + dv * v_) * inverse;
      const float across = (du * v_ - dv * u_) * inverse;
      for (int side = tuning_.has_drift ? -1 : 1; side <= 1; side += 2) {
        const float lean = (drift - static_cast<float>(side) * hits_.drift[hit]) * inverse;
        const float upright = std::copysign(std::sqrt(1 - lean * lean), along);
        const float anchor_ahead = upright * along - lean * across;
        const float scale = 1 / ((length + anchor_ahead) * reach);
        // This is negative for a hit on the way back.
        const float half_width = angle * (anchor_ahead * inverse - upright) * length * scale;
        vote((lean * along + upright * across) * scale, half_width);
      }
    });
    return count_votes();
  }

  [[nodiscard]] TWINBENCH_HOST_DEVICE Helix through_anchor(float slant, float drift) const {
    const float length = std::sqrt(u_ * u_ + v_ * v_);
    const float sine = 2 * slant / (1 + slant * slant);
    const float cosine = 1 - slant * sine;
    return {(u_ * cosine + v_ * sine) / length,
            (v_ * cosine - u_ * sine) / length,
            sine * length - drift,
            0,
            0,
            tuning_.least_lever};
  }

  /// A second vote, on where along the beam the track starts. How well z is measured is not known,
  /// so wider roads are tried, while chance would put less than a hit into them.
  TWINBENCH_HOST_DEVICE bool seed_rise(std::span<const int> listed, Helix& helix,
                                       Road& road) const {
    const float own_arc = helix.arc(hits_, anchor_);
    const float stretch = std::sqrt(1 + z_ * z_ / (own_arc * own_arc));
    constexpr float narrowest = 0.02F;
    Summit best{0, 0};
    for (int trial = 0; trial < 3; ++trial) {
      const float width = narrowest * static_cast<float>(1 << 2 * trial);
      if (trial > 0 && (chance_hits({road.width, width}) > 0.5F ||
                        2 * best.votes >= static_cast<int>(listed.size()) - 1)) {
        break;
      }
      team_.each(static_cast<int>(listed.size()), [&](int index) {
        const int hit = listed[index];
        const float arc = helix.arc(hits_, hit);
        const float scale = 1 / ((own_arc - arc) * tuning_.max_z0);
        if (std::abs(helix.miss(hits_, hit)) < road.width && hit != anchor_) {
          vote((hits_.z[hit] * own_arc - z_ * arc) * scale,
               std::min(width * stretch * arc * own_arc * std::abs(scale), 0.24F));
        }
      });
      if (const Summit summit = count_votes(); summit.votes > 2 * best.votes) {
        best = summit;
        road.z_width = width;
      }
    }
    helix.z0 = best.place * tuning_.max_z0;
    helix.dz_ds = (z_ - helix.z0) / own_arc;
    road.z_slack = 4 * tuning_.max_z0 / vote_bins;
    return best.votes >= tuning_.min_hits - 1;
  }

  [[nodiscard]] constexpr float chance_hits(Road road) const {
    constexpr float half_range_of_pseudorapidity = 2;
    return tuning_.hits_in_road * road.width *
           (road.z_width > 0 ? road.z_width / half_range_of_pseudorapidity : 1);
  }

  /// Fits in ever narrower roads, and keeps the one that stands out most from chance. That finds
  /// the detector's resolution, track by track.
  [[nodiscard]] TWINBENCH_HOST_DEVICE Candidate narrow(std::span<const int> listed, Helix helix,
                                                       Road road) const {
    constexpr float narrowest = 6e-5F;
    refit(team_, hits_, listed, road, helix);
    road.z_slack = 0;
    Candidate best;
    for (; road.width > narrowest; road.width /= 2) {
      const int count = refit(team_, hits_, listed, road, helix);
      if (count < tuning_.min_hits) {
        break;
      }
      // Any two hits lie on some track. This is minus the logarithm of the chance of the others.
      const auto others = static_cast<float>(count - 2);
      const float significance = others * (std::log(others / chance_hits(road)) - 1) +
                                 0.5F * std::log(2 * std::numbers::pi_v<float> * others);
      // Significance alone would prefer a road wide enough for two tracks.
      const float merit = significance / std::cbrt(others);
      if (significance > tuning_.needed_significance && merit > best.merit) {
        best = {helix, road, merit};
      } else if (merit < 0.8F * best.merit) {
        break;
      }
    }
    if (best.merit > 0) {
      // That road holds the core of the track's hits. Its tails lie further out, and further still
      // where the track has scattered, which is safe to allow for where hits are sparse.
      const float core = best.road.width;
      best.road.width = std::min(3 * core, tuning_.widest_road);
      best.fitted_width = best.road.width;
      refit(team_, hits_, listed, best.road, best.helix);
      const float sparse = 0.2F / chance_hits({1, best.road.z_width});
      best.road.width = std::min(clamp_to(sparse, 3 * core, 12 * core), tuning_.widest_road);
      best.road.z_width *= 2;
    }
    return std::abs(best.helix.half_curvature) <= tuning_.max_half_curvature ? best : Candidate();
  }

  const Team& team_;
  const Tuning& tuning_;
  MappedHits hits_;
  SearchScratch& scratch_;
  int anchor_;
  float u_;
  float v_;
  float distance_;
  float z_;
};

}  // namespace twinbench::hough
