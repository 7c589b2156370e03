#include <nlohmann/json.hpp>
#include <opencv2/imgcodecs.hpp>

#include "tests/support/boards.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using nlohmann::json;

class AlignCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    save("board.png", board);
    save("scene.png", scene);
  }

  void save(const std::string& name, const cv::Mat& picture) const {
    std::filesystem::create_directories((folder / name).parent_path());
    cv::imwrite(folder / name, picture);
  }

  [[nodiscard]] Outcome align(const std::string& arguments) const {
    return shell(
        folder, "twinbench align board.png --patch 20,30,64,64 --patch 225,140,75,61 " + arguments);
  }

  void expect_true_pose(const json& result) const {
    ASSERT_TRUE(result.at("found").get<bool>());
    EXPECT_NEAR(result.at("angle_deg").get<double>(), 63.4, 0.02);
    for (std::size_t index = 0; index < 6; ++index) {
      EXPECT_NEAR(result.at("matrix").at(index / 3).at(index % 3).get<double>(),
                  truth.matrix()[index / 3][index % 3], index % 3 == 2 ? 0.1 : 1e-3);
    }
  }

  Scratch folder;
  cv::Mat board = any_board(1);
  alignment::Pose truth = turn_of(63.4, {3.3, -1.7});
  cv::Mat scene = moved(board, truth);
};

TEST_F(AlignCommand, PrintsThePose) {
  expect_true_pose(json::parse(align("scene.png --json").out));
  EXPECT_THAT(align("scene.png").out, ::testing::ContainsRegex("^scene.png: angle 63.[34]"));
}

TEST_F(AlignCommand, NotFoundIsNoErrorAndHasNoPose) {
  save("other.png", any_board(2));
  const Outcome outcome = align("other.png --json --straighten straight.png");
  EXPECT_EQ(outcome.status, 0);
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result.at("found"), false);
  EXPECT_EQ(result.at("reason"), "absent");
  EXPECT_FALSE(result.contains("matrix"));
  EXPECT_THAT(folder.names(), Not(::testing::Contains("straight.png")));
}

TEST_F(AlignCommand, TakesColourAndAnyFillOf16Bits) {
  cv::Mat picture;
  cv::cvtColor(scene, picture, cv::COLOR_GRAY2BGRA);
  save("colour.png", picture);
  expect_true_pose(json::parse(align("colour.png --json").out));
  for (const double gain : {1, 4, 16, 257}) {
    scene.convertTo(picture, CV_16U, gain);
    picture.at<std::uint16_t>(5, 5) = 65535;  // A hot pixel.
    save("deep.tif", picture);
    expect_true_pose(json::parse(align("deep.tif --json").out));
  }
}

TEST_F(AlignCommand, WritesAnOverlayAndTheStraightenedBoard) {
  ASSERT_EQ(align("scene.png --overlay overlay.png --straighten straight.png").status, 0);
  const cv::Mat straight = cv::imread(folder / "straight.png", cv::IMREAD_UNCHANGED);
  ASSERT_EQ(straight.size(), board.size());
  const cv::Rect inside(10, 10, 300, 220);
  EXPECT_LT(cv::norm(straight(inside), board(inside), cv::NORM_L1) / inside.area(), 1);
  const alignment::Point centre = truth({51.5, 61.5});
  const auto cross =
      cv::imread(folder / "overlay.png").at<cv::Vec3b>(cvRound(centre.y), cvRound(centre.x));
  EXPECT_GT(cross[1], cross[2] + 50);
}

TEST_F(AlignCommand, ABadSceneAmongManyDoesNotStopTheOthers) {
  save("scenes/2.png", scene);
  save("scenes/10.png", scene);
  folder.write("scenes/3.png", "not a picture");
  const Outcome outcome = align("scenes --json --overlay drawn");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("3.png"));
  std::istringstream lines(outcome.out);
  json result;
  for (const char* const name : {"scenes/2.png", "scenes/3.png", "scenes/10.png"}) {
    lines >> result;
    EXPECT_EQ(result.at("scene"), name);
    EXPECT_EQ(result.at("found"), !result.contains("error"));
  }
  expect_true_pose(result);
  EXPECT_EQ(shell(folder, "ls drawn").out, "10.png\n2.png\n");
}

TEST_F(AlignCommand, BadUsageNamesItsCauseAndLosesNothing) {
  const std::string before = folder.read("scene.png");
  for (const auto& [arguments, cause] : std::map<std::string, std::string>{
           {"scene.png --patch 300,0,64,64", "outside the reference"},
           {"scene.png --patch 1,2,3", "X,Y,W,H"},
           {"scene.png --patch 1,2,3,40", "width"},
           {"scene.png --min-score nan", "least score"},
           {"absent.png", "absent.png"},
           {"scene.png --overlay ./scene.png", "would replace an input"},
           {"scene.png --straighten .", "would replace an input"},
           {"scene.png board.png --overlay one.png", "name a folder"},
           {"scene.png > /dev/full", "standard output"},
           {"scene.png --variant cpu --all", "one instance"}}) {
    const Outcome outcome = align(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(folder.read("scene.png"), before);
}

TEST_F(AlignCommand, AnExperimentOnOnesOwnPictureChartsTheErrors) {
  folder.write("mine.json", R"({
    "algorithm": "alignment", "inputs": [{"file": "board.png"}],
    "parameters": {"size": "400x400", "scenes": 6, "layouts": 2, "spacing": 150},
    "sweep": {"content": ["board", "mirrored", "other"]},
    "variants": ["cpu-tuned", "gpu-tuned", "opencv", "cufft"],
    "timing": {"repetitions": 1, "samples": 1, "warmup_seconds": 0}})");
  const Outcome outcome = shell(folder, "twinbench run mine.json --out out");
  ASSERT_EQ(outcome.status, 0) << outcome.out;
  const json first =
      json::parse(folder.read("out/results.json")).at("experiments").at(0).at("cases").at(0);
  EXPECT_EQ(first.at("metrics").at("missed_share"), 0);
  EXPECT_EQ(first.at("distributions").at(0).at("percentiles").at(95),
            first.at("metrics").at("error_p95_px"));
  EXPECT_THAT(folder.read("out/report.html"), HasSubstr("Error of the angle"));
}

}  // namespace
}  // namespace twinbench::testing
