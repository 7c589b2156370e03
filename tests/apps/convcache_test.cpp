#include "reference_cpu/convcache.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "tests/support/networks.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

constexpr int width = 40;
constexpr int height = 30;
constexpr std::size_t frame_bytes = std::size_t{3} * width * height;

std::string header_of(std::array<std::int32_t, 4> fields) {
  return {reinterpret_cast<const char*>(fields.data()), sizeof fields};
}

class ConvcacheCommand : public ::testing::Test {
 protected:
  /// Twenty frames that brighten by a level each.
  void SetUp() override {
    for (int level = 0; level < 20; ++level) {
      for (const char byte : random_bytes(frame_bytes, 1)) {
        pixels += static_cast<char>(static_cast<std::uint8_t>(byte) * 9 / 10 + level);
      }
    }
    folder.write("video.bin", header_of({20, height, width, 3}) + pixels);
  }

  [[nodiscard]] Outcome convcache(const std::string& arguments) const {
    return shell(folder, "twinbench convcache " + arguments);
  }

  /// Of the last frame that out.npy holds.
  [[nodiscard]] double last_error(int frames) const {
    const std::vector<double> expected =
        reference::evaluate(
            convcache::published_network(width, height),
            reinterpret_cast<const std::uint8_t*>(&pixels[(frames - 1) * frame_bytes]))
            .at(0);
    const std::string file = folder.read("out.npy");
    EXPECT_THAT(file, HasSubstr("'<f8', 'fortran_order': False, 'shape': (" +
                                std::to_string(frames) + ", 3, 21, 31,)"));
    std::vector<double> saved(expected.size());
    std::memcpy(saved.data(), &file[file.size() - saved.size() * sizeof(double)],
                saved.size() * sizeof(double));
    return error_between(saved, expected);
  }

  Scratch folder;
  std::string pixels;
};

TEST_F(ConvcacheCommand, RunsThePublishedModelExactlyByDefault) {
  const Outcome outcome = convcache("video.bin --frames 7 -o out.npy --picture heat.png");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("7 frames of 40x30"), Not(HasSubstr("threshold"))));
  EXPECT_LT(last_error(7), 1e-14);
  EXPECT_THAT(folder.read("heat.png"), HasSubstr("PNG"));
}

TEST_F(ConvcacheCommand, ReportsTheErrorOfAThresholdAndKeepsToABudget) {
  EXPECT_THAT(convcache("video.bin --threshold 30 -o out.npy").out,
              ::testing::ContainsRegex("threshold  30, causing .* error of [1-9]"));
  EXPECT_THAT(last_error(20), AllOf(::testing::Gt(0.01), ::testing::Lt(0.06)));
  EXPECT_THAT(convcache("video.bin --error-budget 0.01").out,
              ::testing::ContainsRegex(R"(error of 0\.[1-9])"));
}

TEST_F(ConvcacheCommand, ReadsAVideoAsRgb) {
  folder.write("video.rgb", pixels);
  if (shell(folder,
            "ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 40x30 -i video.rgb -c:v ffv1 './a: "
            "clip.mkv'")
          .status != 0) {
    GTEST_SKIP() << "ffmpeg is not installed";
  }
  ASSERT_EQ(convcache("'a: clip.mkv' -o out.npy").status, 0);
  EXPECT_LT(last_error(20), 1e-14);
  EXPECT_THAT(convcache("'a: clip.mkv' --size 64x20 --precision fp32").out, HasSubstr("of 64x20"));
}

TEST_F(ConvcacheCommand, BadInputNamesItsCauseAndLosesNothing) {
  folder.write("short.bin", header_of({21, height, width, 3}) + pixels);
  folder.write("huge.bin", header_of({INT32_MAX, INT32_MAX, INT32_MAX, 3}));
  folder.write("text.mp4", "not a video");
  folder.write("out.npy", "earlier");
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"short.bin", "does not fit the file"},
                                          {"huge.bin", "does not fit the file"},
                                          {"text.mp4", "not a video"},
                                          {"absent.mp4", "No such file"},
                                          {"video.bin --model text.mp4", "not an ONNX model"},
                                          {"video.bin --size 8x8", "does not fit"},
                                          {"video.bin --threshold -1", "threshold"},
                                          {"video.bin --frames -1", "--frames"},
                                          {"video.bin --mean 1,2", "one value, or 3"},
                                          {"video.bin --std 0", "not 0"},
                                          {"video.bin --precision fp16", "fp16"}}) {
    const Outcome outcome = convcache(arguments + " -o out.npy");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(folder.read("out.npy"), "earlier");
}

TEST_F(ConvcacheCommand, AnExperimentChecksASampleAndChartsEveryFrame) {
  folder.write("mine.json", R"({"algorithm": "convcache", "inputs": [{"generator": "square"}],
    "parameters": {"size": "150x90", "frames": 6}, "sweep": {"precision": ["fp64", "fp32"]}, "verify_sample": 1,
    "timing": {"repetitions": 1, "samples": 1, "warmup_seconds": 0}})");
  const Outcome outcome = shell(folder, "twinbench run mine.json --out out");
  ASSERT_EQ(outcome.status, 0) << outcome.out;
  const nlohmann::json tuned = nlohmann::json::parse(folder.read("out/results.json"))
                                   .at("experiments")
                                   .at(0)
                                   .at("cases")
                                   .at(3);
  ASSERT_EQ(tuned.at("variant"), "cpu-tuned");
  EXPECT_LE(std::ranges::count_if(tuned.at("step_metrics"),
                                  [](const auto& step) { return step.contains("max_abs_error"); }),
            3);
  EXPECT_LT(tuned.at("step_metrics").at(3).at("recomputed_share"), 0.5);
  EXPECT_THAT(folder.read("out/report.html"), HasSubstr("recomputed_share at each step"));
}

}  // namespace
}  // namespace twinbench::testing
