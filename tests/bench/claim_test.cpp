#include "bench/experiment.hpp"
#include "bench/report/claim_verdict.hpp"
#include "bench/report/report.hpp"
#include "bench/suites/suites.hpp"
#include "tests/support/results.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using bench::ClaimVerdict;
using bench::Json;

/// Claims about made-up results: at 1, 2 and 3 frames the reference takes 8 ms, gpu-interleaved
/// takes 4, 2 and 2 ms, and gpu-tuned 1 ms.
class Claims : public ::testing::Test {
 protected:
  bench::Results measure(const std::string& claim) {
    Json file = Json::parse(R"({"algorithm": "laplacian", "inputs": [{"generator": "noise"}],
        "parameters": {"size": "8x8"}, "sweep": {"frames": [1, 2, 3]},
        "variants": ["reference", "gpu-interleaved", "gpu-tuned"],
        "source": {"title": "A <paper>", "hardware": "GTX 780"},
        "claims": [{"title": "T", "variant": "gpu-interleaved", "figure": "microseconds_per_item"}]})");
    file["claims"][0].update(Json::parse("{" + claim + "}"));
    const bench::Experiment experiment =
        load_experiments(std::array{folder_.write("e.json", file.dump())}, suites_).front();
    bench::Results results = results_of({});
    results.experiments = {experiment.header};
    for (const bench::Point& point : experiment.points) {
      const double published_form = point.job.parameters.at("frames") == 1 ? 4e-3 : 2e-3;
      for (bench::CaseResult result :
           {timed_case("reference", {8e-3}, Device::cpu),
            timed_case("gpu-interleaved", {published_form}), timed_case("gpu-tuned", {1e-3})}) {
        result.point = point.label;
        result.parameters = point.job.parameters;
        results.experiments[0].cases.push_back(result);
      }
    }
    // Verdicts come from the saved file alone.
    save_results(results, folder_ / "results.json");
    return bench::load_results(folder_ / "results.json");
  }

  static bench::JudgedClaim judge(const bench::Results& results) {
    return judge_claim(results.experiments.at(0).claims.at(0), results.experiments[0], results);
  }

  ClaimVerdict verdict(const std::string& claim) { return judge(measure(claim)).verdict; }

  Scratch folder_;
  bench::Suites suites_ = suites::all();
};

TEST_F(Claims, ATimeIsComparedOnlyOnItsOwnHardware) {
  const std::string time =
      R"("kind": "value", "where": {"frames": 1}, "scale": 0.001, "tolerance": 0.1, )";
  EXPECT_THAT(judge(measure(time + R"("published": 4)")).reason, HasSubstr("GTX 780"));
  EXPECT_EQ(verdict(time + R"("published": 4)"), ClaimVerdict::not_comparable);
  EXPECT_EQ(verdict(time + R"("published": 4.3, "hardware": "test 100")"), ClaimVerdict::holds);
  EXPECT_EQ(verdict(time + R"("published": 5, "hardware": "test 100")"),
            ClaimVerdict::does_not_hold);
  EXPECT_EQ(verdict(time + R"("published": 4, "hardware": "")"), ClaimVerdict::not_comparable);
}

TEST_F(Claims, ACountOnOtherDataIsNotComparable) {
  const std::string count =
      R"("kind": "value", "where": {"frames": 1}, "figure": "items", "published": 1)";
  EXPECT_EQ(verdict(count), ClaimVerdict::holds);
  EXPECT_EQ(verdict(count + R"(, "counted_on": "lost photos")"), ClaimVerdict::not_comparable);
}

TEST_F(Claims, ARatioIsJudgedAtEveryPoint) {
  const std::string ratio = R"("kind": "ratio", "figure": "speedup", "against": "reference",
                               "along": "frames", "tuned": "gpu-tuned", "published": )";
  const bench::JudgedClaim judged = judge(measure(ratio + "[2, 4, 4]"));
  EXPECT_EQ(judged.verdict, ClaimVerdict::holds);
  EXPECT_DOUBLE_EQ(judged.cells.at(0).tuned, 8);
  EXPECT_EQ(judge(measure(ratio + "[2, 4, 5]")).reason, "at frames 3, 4 is below 5");
  EXPECT_EQ(verdict(ratio + "2"), ClaimVerdict::does_not_hold);
  EXPECT_EQ(verdict(ratio + R"(2, "read_as": "at_least")"), ClaimVerdict::holds);
  EXPECT_EQ(verdict(R"("kind": "ratio", "where": {"frames": 1}, "other": {"where": {"frames": 2}},
                       "published": 2)"),
            ClaimVerdict::holds);
}

TEST_F(Claims, TrendsAndEqualities) {
  const std::string trend = R"("kind": "trend", "along": "frames", "tolerance": 0.05, "trend": )";
  EXPECT_EQ(verdict(trend + R"("falls")"), ClaimVerdict::holds);
  EXPECT_EQ(verdict(trend + R"("rises")"), ClaimVerdict::does_not_hold);
  EXPECT_EQ(verdict(trend + R"("falls", "variant": "gpu-tuned")"), ClaimVerdict::does_not_hold);
  EXPECT_EQ(verdict(trend + R"("levels_off", "figure": "items_per_second")"), ClaimVerdict::holds);
  const std::string equal = R"("kind": "equality", "other": {"where": {"frames": 3}}, "where": )";
  EXPECT_EQ(verdict(equal + R"({"frames": 2})"), ClaimVerdict::holds);
  EXPECT_EQ(verdict(equal + R"({"frames": 1})"), ClaimVerdict::does_not_hold);
}

TEST_F(Claims, TheFirstStepsOfASequenceCanBeLeftOut) {
  bench::Results results = measure(R"("kind": "value", "where": {"frames": 1}, "from_step": 1)");
  bench::CaseResult& result = results.experiments[0].cases[1];
  EXPECT_EQ(judge(results).verdict, ClaimVerdict::not_run);
  result.work.items = 3;
  result.step_seconds = {9e-6, 1e-6, 2e-6};
  EXPECT_DOUBLE_EQ(judge(results).cells.at(0).own, 1.5);
}

TEST_F(Claims, OneWhoseCaseDidNotPassIsNotRun) {
  bench::Results results = measure(R"("kind": "value", "where": {"frames": 1}, "figure": "metric",
      "metric": "max_abs_error", "published": 1, "read_as": "at_most")");
  bench::CaseResult& result = results.experiments[0].cases[1];
  result.metrics = {{"max_abs_error", 0}};
  EXPECT_EQ(judge(results).verdict, ClaimVerdict::holds);
  result.status = bench::Status::wrong;
  result.message = "it changed its input";
  EXPECT_EQ(judge(results).verdict, ClaimVerdict::not_run);
  EXPECT_THAT(bench::render_html({&results, 1}),
              AllOf(HasSubstr("(wrong): it changed its input"), HasSubstr("A &lt;paper&gt;")));
}

TEST_F(Claims, MistakesAreNamedBeforeAnythingRuns) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"("kind": "value")", "they leave 3"},
      {R"("kind": "value", "where": {"frames": 9})", "they leave 0"},
      {R"("kind": "value", "along": "sigma")", "sweep"},
      {R"("kind": "value", "along": "frames", "published": [1, 2])", "2 values for 3 points"},
      {R"("kind": "value", "along": "frames", "published": "1")", "expected"},
      {R"("kind": "value", "along": "frames", "tuned": "npp")", "npp is not among"},
      {R"("kind": "ratio", "along": "frames", "published": 1)", "other"},
      {R"("kind": "trend", "along": "frames")", "trend"},
      {R"("kind": "trend", "along": "frames", "trend": "rises", "counted_on": "x")",
       "always get a verdict"},
      {R"("kind": "equality", "along": "frames", "other": {"variant": "gpu-tunde"})",
       "the choices are"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { measure(mistake.first); }, refuses("/claims/0", mistake.second));
  }
}

TEST(Reproduce, EveryShippedClaimIsWellFormed) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(project_root() / "experiments/published")) {
    if (entry.path().extension() == ".json") {
      files.push_back(entry);
    }
  }
  const bench::Suites all = suites::all();
  ASSERT_GE(files.size(), 5);
  for (const bench::Experiment& experiment : load_experiments(files, all)) {
    EXPECT_FALSE(experiment.header.claims.empty()) << experiment.header.name;
  }
}

TEST(Reproduce, WithoutAGpuItsClaimsAreNotRun) {
  const Outcome outcome =
      shell({}, "CUDA_VISIBLE_DEVICES= TWINBENCH_REQUIRE_GPU= twinbench reproduce laplacian");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("0.356928 ms"), HasSubstr("6 not run")));
  EXPECT_THAT(shell({}, "twinbench reproduce laplace").err, HasSubstr("hough, laplacian"));
}

}  // namespace
}  // namespace twinbench::testing
