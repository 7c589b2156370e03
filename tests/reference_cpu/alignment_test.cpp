#include "reference_cpu/alignment.hpp"

#include "tests/support/boards.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using alignment::view_of;
using ::testing::DoubleNear;

TEST(AlignmentReference, MomentsWorkedByHand) {
  // The mean is 2, and the central moments are 3, 6 and 21.
  EXPECT_THAT(reference::moment_signature({1, 1, 1, 5}),
              ElementsAre(DoubleNear(0.866025, 1e-6), DoubleNear(1.049115, 1e-6),
                          DoubleNear(1.235931, 1e-6)));
  EXPECT_NEAR(reference::moment_signature({5, 5, 5, 1})[1], -1.049115, 1e-6);
  EXPECT_THAT(reference::moment_signature({7, 7, 7}), ElementsAre(0, 0, 0));
}

TEST(AlignmentReference, CirclesAreMeansAndNotSums) {
  cv::Mat picture(5, 5, CV_8U, cv::Scalar(10));
  picture.at<std::uint8_t>(2, 2) = 50;
  picture.at<std::uint8_t>(1, 1) = 18;   // One of the 8 pixels of circle 1.
  picture.at<std::uint8_t>(0, 1) = 34;   // One of the 12 of circle 2.
  picture.at<std::uint8_t>(0, 0) = 255;  // On circle 3.
  EXPECT_THAT(reference::circle_means(view_of(picture), 2, 2, 2), ElementsAre(50, 11, 12));
}

TEST(AlignmentReference, CorrelationWorkedByHand) {
  EXPECT_NEAR(reference::correlation({1, 2, 3}, {1, 3, 2}), 0.5, 1e-12);
  EXPECT_NEAR(reference::correlation({1, 2, 3}, {30, 20, 10}), -1, 1e-12);
  EXPECT_EQ(reference::correlation({1, 2, 3}, {4, 4, 4}), 0);
}

TEST(AlignmentReference, FindsAPatchAfterAQuarterTurnUnderDimmerLight) {
  const cv::Mat board = any_board(1, {120, 100});
  cv::Mat scene;
  cv::rotate(board / 2, scene, cv::ROTATE_90_CLOCKWISE);
  const std::array windows{alignment::Rect{20, 20, 60, 80}};
  const alignment::Location found = reference::make_locator(view_of(board), {{30, 20, 41, 41}})
                                        ->locate({}, view_of(scene), windows)[0];
  EXPECT_EQ(found.x, 99 - 40);
  EXPECT_EQ(found.y, 50);
  EXPECT_GT(found.correlation, 0.999);
}

}  // namespace
}  // namespace twinbench::testing
