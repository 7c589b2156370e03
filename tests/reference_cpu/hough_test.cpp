#include "reference_cpu/hough.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using namespace hough;

Histogram by_reference(const Binning& binning, const EventList& hits) {
  return histogram_of({}, {.make = reference::make_histogrammer}, binning, hits.view());
}

TEST(HoughReference, VotesWorkedByHand) {
  // (3, 4) maps to (0.12, -0.16), so at 0, 90, 180 and 270 degrees r is 0.12, -0.16, -0.12 and
  // 0.16.
  const Binning binning{.angle_step = 90, .angles = 4, .r_min = -0.15, .r_max = 0.15, .r_bins = 3};
  EXPECT_THAT(by_reference(binning, {.x = {3, 0}, .y = {4, 0}}).cells,
              ElementsAre(0, 1, 0, 0,  // Just below the range, and not in its first bin.
                          0, 0, 1, 0,  //
                          0, 0, 0, 0,  //
                          1, 0, 0, 0,  //
                          0, 0, 0, 1));
}

TEST(HoughReference, ADriftRadiusAddsToRAndAWeightScalesTheVote) {
  const EventList hits{.x = {3}, .y = {4}, .drift_radius = {2.5}, .weight = {-0.75}};
  const Histogram histogram = by_reference(
      binning_for({.angles = {0, 0}, .r_bins = 10, .r = Interval{0, 1}}, hits.view()), hits);
  EXPECT_THAT(histogram.cells, ElementsAre(0, 0, 0, -0.75, 0, 0, 0, 0, 0, 0, 0, 0));  // 0.12 + 0.1
}

RC_GTEST_PROP(HoughReference, AVoteIsWithinAThousandthOfABinOfItsValueInDoubles, ()) {
  const EventList hit{.x = {static_cast<float>(any_in(-9999, 9999)) / 37},
                      .y = {static_cast<float>(any_in(1, 9999)) / 91},
                      .drift_radius = {static_cast<float>(any_in(0, 50)) / 100}};
  const Binning binning = binning_for({.angle_step = any_in(20, 300) / 10.0}, hit.view());
  const Histogram histogram = by_reference(binning, hit);
  const double x = hit.x[0];
  const double y = hit.y[0];
  for (int index = 0; index < binning.angles; ++index) {
    const double angle = binning.angle(index) / 180 * std::numbers::pi;
    const double r =
        (x * std::cos(angle) - y * std::sin(angle) + hit.drift_radius[0]) / (x * x + y * y);
    const double place = (r - binning.r_min) / binning.r_width();
    RC_ASSERT(histogram.at(index, static_cast<int>(std::floor(place - 1e-3))) +
                  histogram.at(index, static_cast<int>(std::floor(place + 1e-3))) >=
              1);
  }
  RC_ASSERT(histogram.total(-1) + histogram.total(binning.r_bins) == 0);
}

}  // namespace
}  // namespace twinbench::testing
