#include "pipelines/station/station.hpp"

#include <atomic>
#include <thread>

#include "tests/support/boards.hpp"
#include "tests/support/service.hpp"

namespace twinbench::testing {
namespace {

using namespace std::chrono_literals;
using alignment::Point;
using alignment::Pose;

Json inspect(const station::Recipe& recipe, const std::vector<cv::Mat>& pictures) {
  std::vector<station::Frame> frames(pictures.size());
  std::ranges::transform(pictures, frames.begin(),
                         [](const cv::Mat& grey) { return station::Frame{grey}; });
  return station::Inspector(recipe, alignment::choose(Device::cpu)).inspect(frames);
}

station::Recipe one_camera() {
  return {
      "",
      {.cameras = {{{{40, 40, 64, 64}, {216, 136, 64, 64}}, 0.05, {7, 9}}}, .tolerance_mm = 0.3},
      {any_board(1)}};
}

TEST(Inspector, GivesThePatchesMiddleInMillimetres) {
  const station::Recipe recipe = one_camera();
  const Point middle{159.5, 119.5};
  const auto result_for = [&](Point shift) {
    return inspect(recipe, {moved(recipe.references[0], Pose::taking(middle, middle + shift, 0.1),
                                  {320, 240})});
  };
  const Json result = result_for({4, -2});
  EXPECT_EQ(result.at("pass"), true) << result;
  EXPECT_NEAR(result.at("x_mm"), 0.2, 0.005);
  EXPECT_NEAR(result.at("y_mm"), -0.1, 0.005);
  EXPECT_NEAR(result.at("angle_deg"), alignment::degrees(0.1), 0.05);
  EXPECT_EQ(result_for({8, 0}).at("reason"), "out_of_tolerance");
  EXPECT_FALSE(inspect(recipe, {any_board(2)}).contains("x_mm"));
  EXPECT_EQ(inspect(recipe, {any_board(1, {400, 300})}).at("reason"), "size_changed");
}

/// Round marks, which give no angle alone, 100 mm apart under cameras of different scales.
class TwoCameras : public ::testing::Test {
 protected:
  [[nodiscard]] std::vector<cv::Mat> photograph(const Pose& pose) const {
    std::vector<cv::Mat> pictures;
    for (const station::CameraSettings& camera : recipe_.settings.cameras) {
      const Point mark = camera.offset_mm + camera.mm_per_pixel * camera.patches[0].centre();
      const Point seen = 1 / camera.mm_per_pixel * (pose(mark) - camera.offset_mm);
      cv::Mat1b picture(240, 320);
      picture.forEach([&](std::uint8_t& grey, const int* place) {
        grey = cv::saturate_cast<std::uint8_t>(
            130 + 90 * std::tanh(length(Point{1.0 * place[1], 1.0 * place[0]} - seen) - 22));
      });
      pictures.push_back(picture);
    }
    return pictures;
  }

  station::Recipe recipe_{
      "", {{{{{120, 80, 81, 81}}, 0.05, {0, 0}}, {{{120, 80, 81, 81}}, 0.04, {81.6, 61.2}}}}};
  Point middle_{48, 36};
  Pose pose_ = Pose::taking(middle_, middle_ + Point{0.7, -0.4}, alignment::radians(1.5));
};

TEST_F(TwoCameras, WithOnePatchEachGiveThePose) {
  recipe_.references = photograph({});
  const Json result = inspect(recipe_, photograph(pose_));
  ASSERT_EQ(result.at("found"), true) << result;
  EXPECT_NEAR(result.at("x_mm"), 0.7, 0.005);
  EXPECT_NEAR(result.at("y_mm"), -0.4, 0.005);
  EXPECT_NEAR(result.at("angle_deg"), 1.5, 0.005);
}

TEST_F(TwoCameras, AWrongOffsetOrAStretchedBoardGivesNoPose) {
  recipe_.references = photograph({});
  const std::vector<cv::Mat> pictures = photograph(pose_);
  EXPECT_EQ(inspect(recipe_, {pictures[0], photograph({0, {2, 2}})[1]}).at("reason"),
            "cameras_disagree");
  recipe_.settings.cameras[1].offset_mm = {81.6, -61.2};
  EXPECT_EQ(inspect(recipe_, pictures).at("reason"), "cameras_disagree");
  recipe_.settings.cameras[1].offset_mm = {1.6, 1.2};
  EXPECT_THAT([&] { inspect(recipe_, pictures); }, refuses("offset"));
}

/// A camera that works, fails or hangs, as the test says.
struct Plug {
  enum class State : std::uint8_t { in, out, hanging };
  std::atomic<State> state = State::in;
  std::atomic<int> opened = 0;
};

TEST(Station, ACameraThatFailsOrHangsGivesNoOldPoseAndIsReopened) {
  const auto plug = std::make_shared<Plug>();
  const station::Source source = [plug] {
    return [plug, connection = ++plug->opened, picture = any_board(1)] {
      do {
        std::this_thread::sleep_for(5ms);
      } while (plug->state == Plug::State::hanging && plug->opened == connection);
      return plug->state == Plug::State::out ? throw Missing("unplugged") : picture;
    };
  };
  const Scratch folder;
  station::Station station({source}, 300ms, {folder.path(), ""}, alignment::choose(Device::cpu));
  station.resume(one_camera());
  const auto passes = [&] { return station.inspect(true).at("pass") == true; };
  ASSERT_TRUE(eventually(passes));
  for (const Plug::State fault : {Plug::State::out, Plug::State::hanging}) {
    const int opened = plug->opened;
    plug->state = fault;
    std::this_thread::sleep_for(400ms);
    const Json result = station.inspect(false);
    EXPECT_EQ(result.at("reason"), "camera_offline");
    EXPECT_FALSE(result.contains("x_mm"));
    EXPECT_EQ(Json::parse(*station.view(true)).at("pictures"), Json::array({nullptr}));
    EXPECT_THROW(station.freeze(), station::Conflict);
    EXPECT_TRUE(eventually([&] { return plug->opened > opened; }));
    plug->state = Plug::State::in;
    EXPECT_TRUE(eventually(passes));
  }
}

}  // namespace
}  // namespace twinbench::testing
