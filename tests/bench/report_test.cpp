#include "bench/report/report.hpp"

#include <cmath>

#include "bench/report/text.hpp"
#include "io/base64.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using bench::CaseResult;
using bench::Kind;

CaseResult timed(const std::string& variant, Kind kind, Device device, double items,
                 std::vector<double> seconds) {
  CaseResult result;
  result.id = result.variant = variant;
  result.point = result.input = "input";
  result.parameters = {{"size", 1}};
  result.kind = kind;
  result.device = device;
  result.status = bench::Status::passed;
  result.check = bench::identical_to("reference");
  result.metrics = {{"differing_share", 0}};
  result.work = {"frame", items, items * 1e9, items * 3e9};
  result.end_to_end_seconds = {items * 0.1};
  result.device_seconds = std::move(seconds);
  return result;
}

class Report : public ::testing::Test {
 protected:
  Report() {
    run_.bandwidth = {
        .host_copy = 8e9, .device_copy = 4e12, .upload = 50e9, .download = 50e9, .duplex = 40e9};
    run_.experiments.push_back({.name = "e", .title = "An experiment"});
    cases() = {timed("reference", Kind::reference, Device::cpu, 1, {4}),
               timed("cpu", Kind::cpu, Device::cpu, 10, {10}),
               timed("tuned", Kind::gpu, Device::gpu, 10, {0.04, 0.01, 0.02, 9, 0.001}),
               timed("cpu-peer", Kind::peer, Device::cpu, 10, {30}),
               timed("slow-peer", Kind::peer, Device::gpu, 10, {0.5}),
               timed("fast-peer", Kind::peer, Device::gpu, 10, {0.1})};
  }

  std::vector<CaseResult>& cases() { return run_.experiments[0].cases; }
  bench::Figures figures(std::size_t index) {
    return figures_of(cases()[index], cases(), run_.bandwidth);
  }
  [[nodiscard]] std::span<const bench::Results> runs() const { return {&run_, 1}; }

  bench::Results run_;
};

TEST_F(Report, WorksOutFiguresPerItem) {
  const bench::Figures tuned = figures(2);
  EXPECT_DOUBLE_EQ(tuned.device.middle, 0.002);
  EXPECT_DOUBLE_EQ(tuned.reference.ratio.middle, 2000);
  EXPECT_DOUBLE_EQ(tuned.cpu.ratio.middle, 500);
  EXPECT_EQ(tuned.peer.over, "fast-peer");
  EXPECT_DOUBLE_EQ(tuned.peer.ratio.low, 2.5);
  EXPECT_DOUBLE_EQ(tuned.peer.ratio.high, 10);
  EXPECT_DOUBLE_EQ(tuned.share_of_copy, 0.5);
  EXPECT_DOUBLE_EQ(tuned.share_of_link, 0.6);
  EXPECT_EQ(figures(1).peer.over, "cpu-peer");
}

TEST_F(Report, AWrongCaseIsNeitherTimedNorABaseline) {
  cases()[5].status = bench::Status::wrong;
  EXPECT_TRUE(std::isnan(figures(5).device.middle));
  EXPECT_EQ(figures(2).peer.over, "slow-peer");
}

TEST_F(Report, ATargetTakesItsWorstPoint) {
  cases().push_back(timed("tuned", Kind::gpu, Device::gpu, 10, {0.03}));
  cases().back().point = "larger";
  cases().back().parameters = {{"size", 2}};
  const auto measure = [&](const bench::Target& target) {
    return measure_target(target, run_.experiments[0], run_.bandwidth);
  };
  EXPECT_DOUBLE_EQ(measure({.variant = "tuned"}), 3000);
  EXPECT_DOUBLE_EQ(measure({.variant = "tuned", .bound = bench::Bound::at_least}), 2000);
  EXPECT_DOUBLE_EQ(
      measure({.variant = "tuned", .where = {{"size", 2}}, .relative_to = {{"size", 1}}}), 1.5);
  const bench::Json first{{"size", 1}};
  EXPECT_DOUBLE_EQ(measure({.variant = "tuned",
                            .where = first,
                            .figure = bench::Figure::speedup,
                            .against = "slow-peer"}),
                   25);
  EXPECT_EQ(
      measure({.variant = "tuned", .figure = bench::Figure::metric, .metric = "differing_share"}),
      0);
  cases().back().status = bench::Status::wrong;
  EXPECT_TRUE(std::isnan(measure({.variant = "tuned"})));
}

TEST_F(Report, UsersTextStaysText) {
  const std::string hostile = "=1+1 </script><b id=\"x\">|[a](b)\033[2J";
  run_.experiments[0].title = run_.experiments[0].name = cases()[1].variant = hostile;
  cases()[1].pictures = {{hostile, "key"}};
  run_.pictures["key"] = hostile;
  EXPECT_THAT(render_html(runs()), AllOf(Not(HasSubstr("<b id=")), HasSubstr("&lt;b id=&quot;x")));
  EXPECT_THAT(render_markdown(runs()), HasSubstr(R"(\<b id="x"\>\|\[a\](b))"));
  EXPECT_THAT(render_csv(runs()), HasSubstr("\n\"'=1+1 </script><b id=\"\"x\"\">"));
  EXPECT_THAT(render_terminal(runs()), Not(HasSubstr("\033")));
}

TEST_F(Report, ThePageLoadsNothing) {
  const std::string page = render_html(runs());
  EXPECT_THAT(page, AllOf(HasSubstr("Chart.js v"), HasSubstr("5.00×"), Not(HasSubstr("src=\"http")),
                          Not(HasSubstr("href=\"http")), Not(HasSubstr("<link"))));
}

TEST_F(Report, ResultsSurviveSavingEvenWithNaN) {
  const Scratch folder;
  cases()[1].metrics = {{"differing_share", std::nan("")}};
  save_results(run_, folder / "r.json");
  const bench::Results loaded = bench::load_results(folder / "r.json");
  EXPECT_TRUE(std::isnan(loaded.experiments.at(0).cases.at(1).metrics.at(0).value));
  EXPECT_EQ(bench::render_csv({&loaded, 1}), render_csv(runs()));
}

TEST(ResultsFile, RefusesOtherFilesAndLaterVersions) {
  const Scratch folder;
  const auto loading = [&](const char* text) {
    return [&, text] { bench::load_results(folder.write("r.json", text)); };
  };
  EXPECT_THAT(loading("[1]"), refuses("r.json", "not a results file"));
  EXPECT_THAT(loading(R"({"format": "twinbench-results", "version": 99})"), refuses("version 99"));
  EXPECT_THAT(loading(R"({"format": "twinbench-results", "version": 1})"),
              refuses("damaged", "started"));
}

TEST(ResultsFile, Version1OpensWhole) {
  const Scratch folder;
  const std::filesystem::path stored = project_root() / "tests/fixtures/results-v1.json";
  save_results(bench::load_results(stored), folder / "r.json");
  EXPECT_EQ(bench::Json::parse(folder.read("r.json")), bench::Json::parse(folder.read(stored)));
}

TEST(Text, KeepsThreeDigitsAcrossUnits) {
  EXPECT_EQ(bench::format_time(4.149e-6), "4.15 µs");
  EXPECT_EQ(bench::format_time(999.7e-6), "1.00 ms");
  EXPECT_EQ(bench::format_time(4247.22), "4247 s");
  EXPECT_EQ(bench::format_ratio(9.999), "10.0×");
}

TEST(Base64, MatchesTheVectorsOfRfc4648) {
  const std::array<std::uint8_t, 6> text{'f', 'o', 'o', 'b', 'a', 'r'};
  EXPECT_EQ(io::to_base64({text.data(), 4}), "Zm9vYg==");
  EXPECT_EQ(io::to_base64({text.data(), 5}), "Zm9vYmE=");
  EXPECT_EQ(io::to_base64(text), "Zm9vYmFy");
}

}  // namespace
}  // namespace twinbench::testing
