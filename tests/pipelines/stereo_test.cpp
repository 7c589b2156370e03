#include "pipelines/reconstruct/stereo.hpp"

#include "io/ply.hpp"
#include "tests/support/property.hpp"
#include "tests/support/room.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

TEST(Stereo, FindsTheTrueDepthWhicheverWayTheNeighbourLies) {
  const pipelines::View view = room_view({0, 0, 0});
  const auto [picture, truth] = photograph_room(view);
  for (const cv::Vec3d& centre : {cv::Vec3d(0.6, 0, 0), {-0.6, 0.1, 0.1}, {0, 0.6, 0}}) {
    const pipelines::View other = room_view(centre, 540);
    const cv::Mat1f depth = stereo_depth(view, picture, other, photograph_room(other).first);
    const double found = cv::countNonZero(depth);
    EXPECT_GT(found / view.size.area(), 0.6) << centre;
    EXPECT_GT(cv::countNonZero(cv::abs(depth - truth) < 0.01 * truth) / found, 0.95) << centre;
  }
}

TEST(Stereo, GivesNothingForAStepForwardOrNone) {
  const pipelines::View view = room_view({0, 0, 0});
  const cv::Mat picture = photograph_room(view).first;
  EXPECT_TRUE(stereo_depth(view, picture, room_view({0.01, 0, 1}), picture).empty());
  EXPECT_TRUE(stereo_depth(view, picture, view, picture).empty());
}

RC_GTEST_PROP(Ply, ASampleHasWhatWasWritten, ()) {
  std::vector<io::ColouredPoint> points(any_in(0, 300));
  for (std::size_t index = 0; index < points.size(); ++index) {
    points[index] = {{static_cast<float>(index), 1, 2}, {3, 4, static_cast<std::uint8_t>(index)}};
  }
  const Scratch folder;
  io::PlyWriter file(folder / "cloud.ply");
  file.add(points);
  file.commit();
  const std::size_t most = any_in(0, 400);
  const io::CloudSample sample = io::sample_ply(folder / "cloud.ply", most);
  RC_ASSERT(sample.total == points.size());
  RC_ASSERT(sample.points.size() == std::min(most, points.size()));
  for (const io::ColouredPoint& point : sample.points) {
    RC_ASSERT(point.rgb == points.at(static_cast<std::size_t>(point.place[0])).rgb);
  }
}

}  // namespace
}  // namespace twinbench::testing
