#include "bench/results.hpp"
#include "io/json_file.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

class Gate : public ::testing::Test {
 protected:
  Gate() {
    folder_.write("e [1].json", R"({"algorithm": "sum", "inputs": [{"generator": "faint"}],
        "variants": ["cpu-as-set"], "timing": {"repetitions": 1, "samples": 3, "warmup_seconds": 0}})");
  }

  /// The planted program against itself with a setting.
  Outcome gate(const std::string& setting, const std::string& options = "") {
    folder_.write("new", "#!/bin/sh\nPLANTED=" + setting + " exec planted \"$@\"\n");
    return shell(folder_,
                 "chmod +x new; planted gate planted new 'e [1].json' --processes 4 "
                 "--cpu-floor 1 --out out " +
                     options);
  }

  Scratch folder_;
};

TEST_F(Gate, ConfirmsASlowDown) {
  const Outcome outcome = gate("slower");
  EXPECT_EQ(outcome.status, 3) << outcome.out << outcome.err;
  EXPECT_THAT(folder_.read("out/summary.md"),
              AllOf(HasSubstr("**slower**"), HasSubstr("run again")));
  EXPECT_THAT(folder_.read("out/junit.xml"), HasSubstr("failures=\"1\""));
}

TEST_F(Gate, PassesABuildAgainstItself) {
  const Outcome outcome = gate("");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(folder_.read("out/summary.md"), HasSubstr("passed"));
}

TEST_F(Gate, FailsAWrongBuild) { EXPECT_EQ(gate("wrong").status, 1); }

TEST_F(Gate, MissesACaseThatOnlyTheBaseHas) {
  folder_.write("old.json",
                R"({"name": "e [1]", "algorithm": "sum", "inputs": [{"generator": "faint"}],
      "variants": ["cpu-as-set", "cpu-right"], "timing": {"max_seconds": 0.01, "warmup_seconds": 0}})");
  const Outcome outcome = gate("", "--base-experiment old.json");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("missing +e .1./faint/cpu-right"));
}

TEST_F(Gate, PassesOnWhatAProgramSaysAboutBadInput) {
  const Outcome outcome = gate("", "--filter nothing");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("no case matches"));
}

TEST_F(Gate, ProcessesAreKeptApartAndExportedAsRepetitions) {
  ASSERT_EQ(shell(folder_, "planted run 'e [1].json' --processes 3 --out out").status, 0);
  const bench::Results results = bench::load_results(folder_ / "out/results.json");
  EXPECT_FALSE(results.interrupted);
  EXPECT_GT(results.bandwidth.host_copy, 0);
  EXPECT_EQ(cases_of(results).at(0)->processes.size(), 3);
  EXPECT_EQ(cases_of(results).at(0)->device_seconds.size(), 9);
  const bench::Json exported =
      io::read_json(folder_ / "out/benchmark.json", 1 << 20).at("benchmarks");
  ASSERT_EQ(exported.size(), 6);
  EXPECT_EQ(exported[2].at("repetition_index"), 2);
  EXPECT_GE(exported[2].at("real_time").get<double>(), 1e6);
  EXPECT_EQ(exported[4].at("name"), "e [1]/faint/cpu-as-set_median");
}

}  // namespace
}  // namespace twinbench::testing
