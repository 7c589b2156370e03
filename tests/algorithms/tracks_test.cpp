#include <numbers>

#include "algorithms/common/random.hpp"
#include "algorithms/hough/quality.hpp"
#include "bench/suites/hough/simulation.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using namespace hough;
using ::testing::Each;

/// Adds hits at even steps along a track, to the event that is not yet ended.
void add_hits(EventList& events, const Track& track, double length, int hits, bool with_z = false) {
  for (int hit = 1; hit <= hits; ++hit) {
    const double arc = length * hit / hits;
    const double half = track.curvature * arc / 2;
    const double chord = track.straight() ? arc : arc * std::sin(half) / half;
    events.x.push_back(static_cast<float>(chord * std::cos(track.phi + half)));
    events.y.push_back(static_cast<float>(chord * std::sin(track.phi + half)));
    if (with_z) {
      events.z.push_back(static_cast<float>(track.z0 + track.dz_ds * arc));
    }
  }
}

class FinderVariant : public ::testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { need(find_variant(finders(), GetParam()).device); }

  Tracks find(EventList events, const TrackParameters& parameters = {}) {
    if (events.starts.back() != std::ssize(events.x)) {
      events.end_event();
    }
    finder_ = make_variant(find_variant(finders(), GetParam()), parameters);
    return finder_->find({}, events.view());
  }

  Quality quality_on(const suites::Simulated& simulated) {
    Quality quality;
    add_quality(simulated.events.view(), find(simulated.events), simulated.particles, {}, quality);
    return quality;
  }

 private:
  std::unique_ptr<Finder> finder_;
};

INSTANTIATE_TEST_SUITE_P(All, FinderVariant, ::testing::ValuesIn(names_of(finders())),
                         name_from_parameter);

TEST_P(FinderVariant, FindsThePublishedSample) {
  // NOLINTBEGIN(modernize-use-std-numbers): a hit happens to lie near pi
  const Tracks found = find({.x = {-3.89038, -8.42652, -13.4702, -18.8446, -24.3888, -29.8641},
                             .y = {-3.14085, -5.38459, -6.59945, -6.69932, -5.49439, -2.8527}});
  // NOLINTEND(modernize-use-std-numbers)
  ASSERT_EQ(found.tracks.size(), 1);
  EXPECT_NEAR(found.tracks[0].centre()[0], -16.49, 0.02);
  EXPECT_NEAR(found.tracks[0].centre()[1], 16.46, 0.02);
  EXPECT_NEAR(found.tracks[0].radius(), 23.30, 0.02);
  EXPECT_EQ(found.tracks[0].charge(), 1);  // It turns clockwise.
  EXPECT_EQ(found.tracks[0].charge(-2), -1);
  EXPECT_THAT(found.track_of_hit, Each(0));
}

TEST_P(FinderVariant, FindsAnyTrackOnceInAnyUnit) {
  EXPECT_TRUE(rc::check([&] {
    const double unit = std::pow(10, any_in(-6, 7));
    const Track truth{static_cast<float>(any_in(-180, 181) * std::numbers::pi / 180),
                      static_cast<float>((any_in(0, 2) * 2 - 1) * any_in(5, 250) / (100 * unit))};
    EventList events;
    add_hits(events, truth, unit, any_in(4, 40));
    const Tracks found = find(events);
    RC_ASSERT(found.tracks.size() == 1U);
    RC_ASSERT(std::abs(found.tracks[0].curvature / truth.curvature - 1) < 1e-3);
    RC_ASSERT(std::abs(std::remainder(found.tracks[0].phi - truth.phi, 2 * std::numbers::pi)) <
              1e-4);
    RC_ASSERT(std::ranges::count(found.track_of_hit, 0) == std::ssize(events.x));
  }));
}

TEST_P(FinderVariant, HandlesEmptyEventsTheOriginAndStraightTracks) {
  EventList events{.x = {0, 0, 0, 0}, .y = {0, 0, 0, 0}, .starts = {0, 0, 3}};
  add_hits(events, {0.5, 0}, 40, 6);
  add_hits(events, {0.5 - std::numbers::pi, 0}, 40, 6);
  events.end_event();
  events.end_event();
  const Tracks found = find(events);
  EXPECT_THAT(found.starts, ElementsAre(0, 0, 0, 2, 2));
  EXPECT_THAT(found.track_of_hit, ElementsAre(-1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1));
  EXPECT_TRUE(std::ranges::all_of(found.tracks, &Track::straight));
  EXPECT_THAT(find({}).starts, ElementsAre(0));
}

TEST_P(FinderVariant, ACircleThatClosesIsOneTrack) {
  EventList events;
  add_hits(events, {1, 0.1}, 55, 20);
  EXPECT_THAT(find(events).track_of_hit, Each(0));
}

TEST_P(FinderVariant, ZPartsTracksThatCoincideInXAndY) {
  EventList events;
  add_hits(events, {2, -0.01, 3, 0.3}, 100, 10, true);
  add_hits(events, {2, -0.01, -4, 0.8}, 100, 10, true);
  const Tracks found = find(events);
  ASSERT_EQ(found.tracks.size(), 2);
  EXPECT_NEAR(found.tracks[0].z0, 3, 0.01);
  EXPECT_NEAR(found.tracks[1].dz_ds, 0.8, 1e-3);
  std::ranges::fill(events.z, 35);  // A z that is always the same is no measurement.
  EXPECT_TRUE(std::isnan(find(events).tracks[0].z0));
}

TEST_P(FinderVariant, KeepsToTheLeastRadiusAndHits) {
  EventList events;
  add_hits(events, {0, 1 / 90.0}, 100, 12);
  add_hits(events, {2, 1 / 110.0}, 100, 6);
  EXPECT_THAT(find(events, {.min_radius = 100}).tracks,
              ElementsAre(::testing::Field(&Track::phi, ::testing::FloatNear(2, 1e-3))));
  EXPECT_THAT(find(events, {.min_hits = 7}).tracks,
              ElementsAre(::testing::Field(&Track::phi, ::testing::FloatNear(0, 1e-3))));
}

TEST_P(FinderVariant, MeetsItsQualityOnStrawsAndOnSilicon) {
  for (const Quality& quality :
       {quality_on(suites::simulate_straws(suites::ring_of_straws(), {.events = 200})),
        quality_on(suites::simulate_barrel({.least_tracks = 150, .most_tracks = 150}))}) {
    EXPECT_GE(quality.efficiency(), 0.98);
    EXPECT_LT(quality.fake_rate(), 0.02);
  }
}

TEST_P(FinderVariant, NoiseSeldomMakesATrack) {
  Random random(1);
  EventList events;
  for (int hit = 1; hit <= 10000; ++hit) {
    events.x.push_back(static_cast<float>(random.uniform(-1, 1)));
    events.y.push_back(static_cast<float>(random.uniform(-1, 1)));
    if (hit % 50 == 0) {
      events.end_event();
    }
  }
  EXPECT_LE(find(events).tracks.size(), 2);
}

TEST_P(FinderVariant, RefusesEventsThatDoNotAddUp) {
  EXPECT_THAT([&] { find({.x = {1, 2}, .y = {1}}); }, refuses("differ in length"));
  const std::vector<float> many(most_hits_in_event + 1);
  EXPECT_THAT([&] { find({.x = many, .y = many}); }, refuses("limit"));
}

TEST(Quality, WorkedByHand) {
  // Particle 1 is matched and has a duplicate; a track holds only half of particle 2; and only half
  // of the last track is particle 3.
  const std::vector<ParticleId> particles{1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 0, 0, 4};
  const std::vector track_of_hit{0, 0, 0, 1, 1, 2, 2, -1, -1, 3, 3, 3, 3, -1};
  const std::vector<Track> tracks(4);
  const std::vector hit_starts{0, 14};
  const std::vector track_starts{0, 4};
  Quality quality;
  add_quality({.starts = hit_starts}, {tracks, track_starts, track_of_hit}, particles,
              {.least_hits = 2}, quality);
  EXPECT_DOUBLE_EQ(quality.efficiency(), 1.0 / 3);
  EXPECT_DOUBLE_EQ(quality.fake_rate(), 0.75);
  EXPECT_DOUBLE_EQ(quality.duplicate_rate(), 0.25);
}

}  // namespace
}  // namespace twinbench::testing
