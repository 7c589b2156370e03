// What every command owes its user on a bad day: a clear error, the right status, and earlier
// results.

#include <csignal>

#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

class Faults : public ::testing::Test {
 protected:
  Faults() {
    folder_.write("e.json", R"({"algorithm": "hamming", "inputs": [{"generator": "noise"}],
        "variants": ["reference"], "timing": {"max_seconds": 0.01, "warmup_seconds": 0}})");
    folder_.write("hits.csv", "x,y\n1,0.1\n2,0.4\n3,0.9\n");
    std::filesystem::create_symlink(project_root() / "data/opencv-doc/board.jpg",
                                    folder_ / "board.jpg");
  }

  /// Each with the file that it writes.
  const std::vector<std::pair<std::string, std::string>> writers_{
      {"twinbench run e.json --out .", "results.json"},
      {"twinbench laplacian board.jpg -o out.png", "out.png"},
      {"twinbench laplacian board.jpg -o out.mkv", "out.mkv"},
      {"twinbench hough hits.csv --dense out.csv", "out.csv"},
      {"twinbench align board.jpg board.jpg --patch 60,60,96,96 --overlay drawn.png", "drawn.png"},
      {"twinbench convcache board.jpg -o out.npy", "out.npy"}};
  Scratch folder_;
};

TEST_F(Faults, AFullDiskOrAKillInMidWriteLeavesTheEarlierResult) {
  for (const auto& [command, output] : writers_) {
    folder_.write(output, "earlier");
    // Past this limit a write fails if the signal is ignored, and else kills the process.
    const Outcome full = shell(folder_, "trap '' XFSZ; ulimit -f 1; " + command);
    EXPECT_EQ(full.status, 2) << command;
    EXPECT_THAT(full.err, AllOf(HasSubstr("cannot write"), HasSubstr(output)));
    EXPECT_EQ(shell(folder_, "ulimit -c 0 -f 1; " + command + "; exit $?").status, 128 + SIGXFSZ)
        << command;
    EXPECT_EQ(folder_.read(output), "earlier");
  }
}

TEST_F(Faults, ResultsThatCannotBePrintedAreAnError) {
  for (const std::string command :
       {"list", "verify e.json", "hough hits.csv", "laplacian board.jpg -o out.png"}) {
    const Outcome outcome = shell(folder_, "twinbench " + command + " >/dev/full");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("No space"));
  }
}

TEST_F(Faults, InputPastTheLimitsIsRefusedUnderAMemoryCap) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer cannot start under a cap";
#endif
  folder_.write("huge.y4m", "YUV4MPEG2 W23000 H23000 F25:1\nFRAME\n");
  folder_.write("scenes.json", R"({"algorithm": "alignment", "inputs": [{"file": "board.jpg"}],
      "parameters": {"size": "20000x20000", "scenes": 8}, "variants": ["cpu-tuned"]})");
  ASSERT_EQ(
      shell(folder_, "mkdir keys; truncate -s 5G big.json big.png big.onnx keys/big.key").status,
      0);
  const std::vector<std::tuple<std::string, int, std::string>> attempts{
      {"run big.json", 2, "limit"},
      {"report big.json", 2, "limit"},
      {"laplacian big.png -o out.rgb", 2, "limit"},
      {"convcache board.jpg --model big.onnx", 2, "limit"},
      {"match keys -o out --device cpu", 2, "limit"},
      {"laplacian huge.y4m -o out.rgb --device cpu", 4, "out of memory"},
      {"verify scenes.json", 4, "out of host memory"}};
  for (const auto& [command, status, words] : attempts) {
    const Outcome outcome = shell(
        folder_,
        "ulimit -v 2500000; CUDA_VISIBLE_DEVICES= OMP_NUM_THREADS=1 MALLOC_ARENA_MAX=1 twinbench " +
            command);
    EXPECT_EQ(outcome.status, status) << command;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
  }
}

TEST_F(Faults, HelpAndSmallJobsDoNotLoadTheGpusDriver) {
  shell(folder_, "mkdir photos; cp board.jpg photos/a.jpg; cp board.jpg photos/b.jpg");
  std::vector<std::string> commands{"twinbench --help", "twinbench match photos -o matches"};
  for (const auto& writer : std::span(writers_).subspan(1)) {
    commands.push_back(writer.first);
  }
  for (const std::string& command : commands) {
    const Outcome outcome = shell(folder_, "LD_DEBUG=libs " + command);
    EXPECT_EQ(outcome.status, 0) << command;
    EXPECT_EQ(outcome.err.find("library=libcuda"), std::string::npos) << command;
  }
#ifdef TWINBENCH_HAS_CUDA
  EXPECT_NE(shell(folder_, "LD_DEBUG=libs twinbench list").err.find("library=libcuda"),
            std::string::npos);
#endif
}

}  // namespace
}  // namespace twinbench::testing
