#include "io/process.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

class Profile : public ::testing::Test {
 protected:
  Profile() {
    folder_.write("my e.json", R"({"algorithm": "laplacian", "inputs": [{"generator": "noise"}],
                                   "parameters": {"size": "640x480", "format": "i420"}})");
  }

  /// With a stand-in for the tool, which notes its arguments and prints a table that the real one
  /// did.
  Outcome profile_with(const std::string& tool) {
    folder_.write("bin/" + tool, R"(#!/bin/bash
        if [[ $1 == --import || $1 == stats ]]; then exec cat "$TABLE"; fi
        printf '%s\n' "$@" > arguments
        for word; do [[ $word != --export=* && $word != --output=* ]] || touch "${word#*=}"; done)");
    const std::filesystem::path table = project_root() / "tests/fixtures" / (tool + "-kernels.csv");
    return shell(folder_, "chmod +x bin/*; TABLE='" + table.string() + "' PATH=$PWD/bin:$PATH " +
                              "twinbench profile 'my e.json' --filter gpu-tuned --out out --tool " +
                              tool);
  }

  Scratch folder_;
};

TEST_F(Profile, AMissingToolIsStatus4WithItsCommandLine) {
  if (io::find_program("/usr/local/cuda/bin/nsys")) {
    GTEST_SKIP() << "the toolkit has nsys, so it cannot be hidden";
  }
  const Outcome outcome = shell(folder_,
                                "program=$(command -v twinbench); PATH=; $program profile 'my "
                                "e.json' --filter gpu-tuned --tool nsys");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out,
              AllOf(::testing::StartsWith("nsys profile --capture-range=cudaProfilerApi"),
                    HasSubstr("--captured --filter '^my e/noise/gpu-tuned$'")));
  EXPECT_THAT(folder_.names(), ElementsAre("my e.json"));
}

TEST_F(Profile, ACpuCaseHasNoKernel) {
  const Outcome outcome = shell(folder_, "twinbench profile 'my e.json' --filter cpu");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("no kernel"));
}

TEST_F(Profile, ReadsNsightComputesTable) {
  const Outcome outcome = profile_with("ncu");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(folder_.read("arguments"),
              AllOf(HasSubstr("--clock-control=none"), HasSubstr("--profile-from-start=off")));
  EXPECT_THAT(outcome.out,
              ::testing::ContainsRegex("1 +[0-9.]+ µs .*%.*GB/s.*%.*% .* > gpu-tuned > filter\n"));
  EXPECT_TRUE(std::filesystem::exists(folder_ / "out/profile.ncu-rep"));
}

TEST_F(Profile, ReadsNsightSystemsTable) {
  const Outcome outcome = profile_with("nsys");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      outcome.out,
      ::testing::ContainsRegex(
          "process_tiles<1, YuvSource<1>, TileCopy, unsigned char> +1 +4.96 µs +convert\n"));
}

class GpuProfile : public Profile {
 protected:
  void SetUp() override { need(Device::gpu); }
};

TEST_F(GpuProfile, AWrongVariantIsNotCaptured) {
  folder_.write("sum.json", R"({"algorithm": "sum", "inputs": [{"generator": "faint"}]})");
  EXPECT_EQ(shell(folder_, "planted profile sum.json --captured --filter gpu-right").status, 0);
  EXPECT_EQ(shell(folder_, "planted profile sum.json --captured --filter gpu-nan").status, 1);
}

}  // namespace
}  // namespace twinbench::testing
