#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

TEST(Commands, ListShowsVariantsAndParameters) {
  EXPECT_THAT(shell({}, "twinbench list").out,
              AllOf(HasSubstr("gpu-fused"), HasSubstr("npp"), HasSubstr("sigma")));
}

TEST(Commands, BadUsageIsStatus2) {
  for (const std::string arguments :
       {"", "fly", "run", "run absent.json", "report absent.json", "list --all"}) {
    const Scratch folder;
    const Outcome outcome = shell(folder, "twinbench " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(folder.names().empty());
  }
}

TEST(Commands, EveryVariantAndPeerPassesOnRealPictures) {
  const Scratch folder;
  folder.write("e.json", R"({"algorithm": "laplacian",
      "inputs": [{"dataset": "opencv-doc", "path": "board.jpg"}, {"dataset": "opencv-doc", "path": "vtest.avi"}],
      "parameters": {"frames": 3},
      "sweep": {"size": ["320x240", "33x17", "1x1"], "format": ["rgb", "i420", "nv12"], "result": ["clipped", "signed"]}})");
  const Outcome outcome = shell(folder, "twinbench verify e.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(folder.names(), ElementsAre("e.json"));
}

TEST(Commands, EveryMatcherAndPeerPassesOnRealPhotos) {
  const Scratch folder;
  folder.write("graf.json", R"({"algorithm": "matching", "inputs": [{"dataset": "opencv-doc"}],
      "parameters": {"photos": "^graf", "features": 1000}, "sweep": {"cross_check": [false, true]}})");
  folder.write("hamming.json", R"({"algorithm": "hamming", "inputs": [{"generator": "noise"}]})");
  const Outcome outcome = shell(folder, "twinbench verify graf.json hamming.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("cpu-exact .* confirmed_share 0.[5-7]"));
}

TEST(Commands, TheQuickExperimentsPass) {
  const Outcome outcome = shell(
      {}, "twinbench verify '" + (project_root() / "experiments/quick").string() + "'/*.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST(Commands, RunsDoNotReplaceEachOtherByDefault) {
  const Scratch folder;
  folder.write("e.json", R"({"algorithm": "laplacian", "inputs": [{"generator": "noise"}],
                             "parameters": {"size": "8x8"}, "timing": {"max_seconds": 0.01}})");
  const Outcome outcome = shell(folder,
                                "for run in 1 2; do twinbench run e.json --filter cpu >&2; done\n"
                                "twinbench report results/*/results.json --out both >&2\n"
                                "ls results/*/report.html | wc -l; wc -l < both/results.csv");
  EXPECT_EQ(outcome.out, "2\n3\n") << outcome.err;
}

}  // namespace
}  // namespace twinbench::testing
