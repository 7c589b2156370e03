#include "reference_cpu/hough.hpp"

#include <hwy/targets.h>

#include "algorithms/common/random.hpp"
#include "algorithms/hough/event_copy.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using namespace hough;

EventList any_events(const std::vector<int>& sizes, bool extras) {
  Random random(sizes.size() + sizes.back());
  const auto any = [&](double low, double high) {
    return static_cast<float>(random.uniform(low, high));
  };
  EventList events;
  for (const int size : sizes) {
    for (int hit = 0; hit < size; ++hit) {
      // Some lie at the origin, and some on an axis, where votes fall on the edges of bins.
      events.x.push_back(hit % 50 == 7 ? 0 : any(-40, 40));
      events.y.push_back(hit % 10 == 7 ? 0 : any(-40, 40));
      if (extras) {
        events.drift_radius.push_back(any(0, 0.5));
        events.weight.push_back(any(-1, 3));
      }
    }
    events.end_event();
  }
  return events;
}

std::string cells_of(const Variant& variant, const Binning& binning, const EventList& events) {
  const Memory memory = memory_of(variant.device);
  std::string cells(events.view().size() * binning.bytes(), 0);
  const Bytes output(memory, cells.size());
  const OwnedStream stream(variant.device);
  fill(stream.view(), output.region(), 0xFF);
  EventCopy input(memory);
  const std::unique_ptr<Histogrammer> histogrammer = make_variant(variant, binning, events.starts);
  histogrammer->run(stream.view(), input.assign(stream.view(), events.view()), output.data());
  copy(stream.view(), {cells.data(), cells.size()}, output.region());
  stream.synchronize();
  return cells;
}

bool agrees(std::string_view variant, const BinningRequest& request, const EventList& events) {
  const Binning binning = binning_for(request, events.view());
  return cells_of(find_variant(variants(), variant), binning, events) ==
         cells_of({.make = reference::make_histogrammer}, binning, events);
}

class HoughVariant : public ::testing::TestWithParam<std::string_view> {
  void SetUp() override { need(find_variant(variants(), GetParam()).device); }
};

INSTANTIATE_TEST_SUITE_P(All, HoughVariant, ::testing::ValuesIn(names_of(variants())),
                         name_from_parameter);

TEST_P(HoughVariant, CountsAsTheReferenceDoes) {
  EXPECT_TRUE(rc::check([&] {
    std::vector<int> sizes(any_in(1, 4));
    std::ranges::generate(sizes, [] { return std::max(any_in(-10, 70), 0); });
    BinningRequest request{
        {1.0 * any_in(-400, 0), 1.0 * any_in(0, 400)}, any_in(30, 900) / 10.0, any_in(1, 300)};
    if (any_in(0, 2) == 0) {
      request.r = {-any_in(0, 100) / 1e3, any_in(1, 100) / 1e3};
    }
    RC_ASSERT(agrees(GetParam(), request, any_events(sizes, any_in(0, 2) == 0)));
  }));
}

TEST_P(HoughVariant, TakesMoreBinsThanATileHoldsAndMoreVotesThan16Bits) {
  for (const bool extras : {false, true}) {
    EXPECT_TRUE(agrees(GetParam(), {.angle_step = 11, .r_bins = 5001, .r = Interval{-0.05, 0.1}},
                       any_events({300, 5}, extras)));
  }
  const int hits = GetParam() == "gpu-per-hit" ? 5000 : 70000;
  EXPECT_TRUE(agrees(GetParam(), {.angle_step = 100, .r_bins = 1}, any_events({hits}, false)));
  EXPECT_TRUE(agrees(GetParam(), {.angle_step = 9}, any_events({5000}, true)));
  EXPECT_TRUE(agrees(GetParam(), {.angle_step = 45}, any_events({hits}, true)));
}

TEST_P(HoughVariant, AHitAlmostAtTheOriginVotesOutsideTheRange) {
  const EventList events{.x = {1e-38F, 3e38F}, .y = {-1e-40F, 3e38F}, .starts = {0, 2}};
  EXPECT_TRUE(agrees(GetParam(), {.r = Interval{-1, 1}}, events));
}

TEST(Hough, EveryInstructionSetCountsAlike) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(agrees("cpu", {.angle_step = 0.7}, any_events({500}, false)))
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Binning, TakesAnyStepAndRefusesNonsense) {
  EXPECT_EQ(binning_for({.angle_step = 0.1}, {}).angles, 3600);
  EXPECT_EQ(binning_for({.angles = {10, 31}, .angle_step = 7}, {}).angles, 3);
  EXPECT_EQ(binning_for({.angles = {10, 32}, .angle_step = 7}, {}).angles, 4);
  const auto asking = [](const BinningRequest& request) {
    return [=] { binning_for(request, {}); };
  };
  EXPECT_THAT(asking({.angle_step = 0}), refuses("steps of 0"));
  EXPECT_THAT(asking({.angle_step = 1e-9}), refuses("cells"));
  EXPECT_THAT(asking({.r = Interval{1, 1}}), refuses("range of r"));
  EXPECT_THAT(asking({.r = Interval{NAN, 1}}), refuses("range of r"));
}

/// The peaks, as "angle:bin", of a histogram with four bins of r from -1 to 1.
std::vector<std::string> peaks_of(double angle_step, int angles, const std::vector<Peak>& cells) {
  Histogram histogram{{.angle_step = angle_step, .angles = angles, .r_bins = 4}};
  histogram.cells.resize(histogram.binning.cells());
  for (const Peak& cell : cells) {
    histogram.cells[(cell.bin + 1) * angles + cell.angle] = cell.votes;
  }
  std::vector<std::string> found;
  for (const Peak& peak : find_peaks(histogram, 3)) {
    found.push_back(std::to_string(peak.angle) + ":" + std::to_string(peak.bin));
  }
  return found;
}

TEST(Peaks, AreFoundInTheFirstBinAndWithASingleAngle) {
  EXPECT_THAT(peaks_of(30, 1, {{0, 0, 2}, {0, 1, 1}, {0, 3, 5}}), ElementsAre("0:3", "0:0"));
  EXPECT_THAT(peaks_of(10, 5, {{0, 0, 1}}), ElementsAre("0:0"));
  EXPECT_THAT(peaks_of(10, 5, {{0, -1, 9}}), ElementsAre());
}

TEST(Peaks, AreFoundOnceAcrossTheSeamTheMirrorAndAPlateau) {
  EXPECT_THAT(peaks_of(30, 12, {{0, 0, 4}, {11, 0, 5}}), ElementsAre("11:0"));
  EXPECT_THAT(peaks_of(30, 12, {{0, 0, 5}, {11, 0, 5}, {6, 3, 5}, {5, 3, 5}}), ElementsAre("0:0"));
  // Over half a turn, the last angle goes on into the first with r's sign changed.
  EXPECT_THAT(peaks_of(30, 6, {{0, 0, 4}, {5, 3, 5}}), ElementsAre("5:3"));
  EXPECT_THAT(peaks_of(30, 6, {{0, 0, 4}, {5, 0, 5}}), ElementsAre("5:0", "0:0"));
  EXPECT_THAT(peaks_of(10, 9, {{1, 1, 3}, {2, 1, 3}, {3, 1, 3}, {4, 2, 4}}), ElementsAre("4:2"));
}

}  // namespace
}  // namespace twinbench::testing
