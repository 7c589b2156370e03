#include "io/picture.hpp"
#include "tests/support/boards.hpp"
#include "tests/support/browser.hpp"

namespace twinbench::testing {
namespace {

class StationPage : public ::testing::TestWithParam<Browser::Kind> {
 protected:
  void SetUp() override {
    if (!Browser::installed()) {
      GTEST_SKIP() << "chromedriver is not installed";
    }
  }

  Scratch folder_;
};

TEST_P(StationPage, FromTeachingToPose) {
  const cv::Mat board =
      io::read_picture(project_root() / "data/opencv-doc/board.jpg", cv::IMREAD_GRAYSCALE);
  io::write_picture(folder_ / "camera/1.png", board);
  const std::unique_ptr<Service> station = start_station(folder_, "--source camera");
  const Browser browser(GetParam());
  browser.open(station->address());
  ASSERT_TRUE(browser.shows("#verdict", "No recipe"));

  browser.click("#freeze");
  ASSERT_TRUE(browser.shows("figcaption", "Frozen"));
  browser.type("[name=scale0]", "0.05");
  browser.click("#teach");
  EXPECT_TRUE(browser.shows("#notice", "patch"));
  browser.drag("canvas", {90, 70}, {190, 170});
  browser.drag("canvas", {550, 410}, {450, 310});
  browser.type("[name=tolerance_deg]", "5");
  browser.screenshot("teaching");
  browser.click("#teach");
  ASSERT_TRUE(browser.shows("#verdict", "PASS"));

  const alignment::Point middle{320, 240};
  const auto show = [&](double degrees) {
    const auto pose = alignment::Pose::taking(middle, middle + alignment::Point{20, -10},
                                              alignment::radians(degrees));
    io::write_picture(folder_ / "camera/1.png", moved(board, pose, board.size()));
  };
  show(3.5);
  // Read at one moment: on a busy machine the page may take a pose down as too old.
  Json shown;
  ASSERT_TRUE(eventually([&] {
    shown = browser.evaluate(R"(["angle", "x", "y"].map((id) => document.getElementById(id))
        .map((found) => (found.checkVisibility() && Number(found.innerText)) || 0))");
    return shown[0] > 3;
  }));
  EXPECT_NEAR(shown[0], 3.5, 0.1);
  EXPECT_NEAR(shown[1], 1, 0.02);
  EXPECT_NEAR(shown[2], -0.5, 0.02);
  const std::string name = "<img src=x onerror=alert(1)> é";
  browser.type("#name", name);
  browser.click("#save");
  EXPECT_TRUE(browser.shows("#saved", name));
  EXPECT_EQ(browser.text("#recipe-name"), name);
  EXPECT_EQ(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
  browser.screenshot("pass");

  show(8);
  EXPECT_TRUE(browser.shows("#reason", "out of tolerance"));
  browser.click("#once");
  EXPECT_TRUE(browser.shows("#reason", "Snapshot of"));
  browser.click("#live");

  std::filesystem::remove(folder_ / "camera/1.png");
  EXPECT_TRUE(browser.shows("figcaption", "Offline"));
  EXPECT_EQ(browser.text("#x"), "–");
  EXPECT_EQ(browser.evaluate("document.querySelector('canvas').getContext('2d')"
                             ".getImageData(0, 0, 640, 480).data.some(Boolean)"),
            false);
  browser.screenshot("offline");
  show(0);
  EXPECT_TRUE(browser.shows("#verdict", "PASS"));
  station->stop(SIGKILL);
  EXPECT_TRUE(browser.shows("#verdict", "No connection"));
  EXPECT_EQ(browser.text("#x"), "–");
}

TEST_P(StationPage, AsksForTheTokenAndEditsTwoCameras) {
  folder_.write("token", "0123456789abcdef");
  const std::unique_ptr<Service> station =
      start_station(folder_, "--source demo --source demo --token-file token");
  const Browser browser(GetParam());
  browser.open(station->address());
  ASSERT_TRUE(browser.shows("#login", "token"));
  browser.type("#token", "0123456789abcdef");
  browser.click("#login button");
  ASSERT_TRUE(browser.shows("#verdict", "PASS"));
  browser.screenshot("two-cameras");
  browser.click("#edit");
  ASSERT_TRUE(browser.shows("#camera-fields", "Camera 2 right of 1"));
  browser.click("#teach");
  EXPECT_TRUE(browser.shows("#recipe-name", "New recipe"));
  EXPECT_TRUE(browser.shows("#verdict", "PASS"));
}

TEST_P(StationPage, AnswersThatArriveLateDoNotUndoASave) {
  const std::unique_ptr<Service> station = start_station(folder_, "--source demo");
  const Browser browser(GetParam());
  browser.open(station->address());
  ASSERT_TRUE(browser.shows("#verdict", "PASS"));

  // A slow network: the answers to every view and to the next list wait until they are released.
  ASSERT_EQ(browser.evaluate(R"((held = [], holdList = true, send = fetch,
      fetch = async (path, options) => {
        const hold = path.startsWith("api/view") || (path === "api/recipes" && holdList);
        holdList &&= path !== "api/recipes";
        const response = await send(path, options);
        const text = await response.text();
        if (hold) await new Promise((release) => held.push(release));
        return new Response(text, response);
      }, dispatchEvent(new Event("focus"))))"),
            true);
  const auto holds = [&](int answers) {
    return eventually([&] { return browser.evaluate("held.length") == answers; });
  };
  ASSERT_TRUE(holds(2));
  browser.type("#name", "Line 3");
  browser.click("#save");
  ASSERT_TRUE(browser.shows("#saved", "Line 3"));

  ASSERT_EQ(browser.evaluate("held.splice(0).map((release) => release()).length"), 2);
  // The page asks for the next view only when it has dealt with the last.
  ASSERT_TRUE(holds(1));
  EXPECT_EQ(browser.text("#recipe-name"), "Line 3");
  EXPECT_THAT(browser.text("#saved"), HasSubstr("Line 3"));
}

INSTANTIATE_TEST_SUITE_P(All, StationPage,
                         ::testing::Values(Browser::Kind::desktop, Browser::Kind::phone),
                         [](const auto& instance) {
                           return instance.index == 0 ? "desktop" : "phone";
                         });

}  // namespace
}  // namespace twinbench::testing
