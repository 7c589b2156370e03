#include "bench/compare/compare.hpp"

#include <bit>
#include <numeric>

#include "bench/compare/gate.hpp"
#include "bench/compare/rank_test.hpp"
#include "bench/compare/summary.hpp"
#include "bench/join.hpp"
#include "tests/support/property.hpp"
#include "tests/support/results.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using bench::CaseResult;
using bench::Change;
using bench::Status;
using ::testing::DoubleNear;

std::vector<double> around(double seconds, int processes, double noise = 0.002,
                           std::uint64_t seed = 1) {
  Random random(seed);
  std::vector<double> samples(processes);
  std::ranges::generate(samples, [&] { return seconds * std::exp(noise * random.normal()); });
  return samples;
}

Change change_of(const CaseResult& base, const CaseResult& candidate,
                 const bench::CompareSettings& settings = {}) {
  return compare(results_of({base}), results_of({candidate}), settings).cases.at(0).change;
}

Change change_of(const std::vector<double>& base, const std::vector<double>& candidate,
                 Device device = Device::gpu) {
  return change_of(timed_case("a", base, device), timed_case("a", candidate, device));
}

TEST(RankTest, GivesTheValuesWorkedOutByHand) {
  const std::vector low{1.0, 2.0, 3.0};
  EXPECT_DOUBLE_EQ(bench::rank_test(low, std::vector{4.0, 5.0, 6.0}), 2.0 / 20);
  EXPECT_DOUBLE_EQ(bench::rank_test(low, std::vector{2.5, 5.0, 6.0}), 4.0 / 20);
  EXPECT_EQ(bench::rank_test(low, low), 1);
  EXPECT_THAT(
      bench::holm_adjusted(std::vector{0.04, 0.01, 0.03}),
      ElementsAre(DoubleNear(0.06, 1e-12), DoubleNear(0.03, 1e-12), DoubleNear(0.06, 1e-12)));
}

RC_GTEST_PROP(RankTest, EqualsACountOverAllDealings, ()) {
  const int total = any_in(2, 12);
  const auto dealt = static_cast<unsigned>(any_in(1, (1 << total) - 1));
  const auto samples_of = [&](unsigned mask) {
    std::array<std::vector<double>, 2> samples;
    for (int value = 0; value < total; ++value) {
      samples.at(mask >> value & 1).push_back(value);
    }
    return samples;
  };
  const auto imbalance = [&](unsigned mask) {
    const std::vector<double> ranks = samples_of(mask)[1];
    return std::abs(2 * std::reduce(ranks.begin(), ranks.end()) -
                    std::popcount(mask) * (total - 1));
  };
  double all = 0;
  double as_far = 0;
  for (unsigned mask = 0; mask < 1U << total; ++mask) {
    if (std::popcount(mask) == std::popcount(dealt)) {
      all += 1;
      as_far += imbalance(mask) >= imbalance(dealt) ? 1 : 0;
    }
  }
  const auto [first, second] = samples_of(dealt);
  RC_ASSERT(std::abs(bench::rank_test(first, second) - as_far / all) < 1e-12);
}

TEST(RankTest, TheApproximationMeetsTheExactTest) {
  const std::vector<double> base = around(1, 41, 0.1);
  const std::vector<double> later = around(1.04, 40, 0.1, 2);
  const double exact = bench::rank_test(std::span(base).first(40), later);
  EXPECT_NEAR(bench::rank_test(base, later), exact, 0.5 * exact);
}

TEST(Compare, TellsSlowerFromFasterFromTheSame) {
  EXPECT_EQ(change_of(around(1e-3, 8), around(1.05e-3, 8)), Change::slower);
  EXPECT_EQ(change_of(around(1e-3, 8), around(0.95e-3, 8)), Change::faster);
  EXPECT_EQ(change_of(around(1e-3, 8), around(1e-3, 8, 0.002, 2)), Change::same);
}

TEST(Compare, AChangeBelowEitherFloorIsNone) {
  EXPECT_EQ(change_of(around(1e-3, 8), around(1.02e-3, 8)), Change::same);
  EXPECT_EQ(change_of(around(1e-3, 8), around(1.08e-3, 8), Device::cpu), Change::same);
  EXPECT_EQ(change_of(around(4e-6, 8), around(4.4e-6, 8)), Change::same);
}

TEST(Compare, ManySamplesOfOneProcessProveNothing) {
  CaseResult base = timed_case("a", around(1e-3, 100));
  CaseResult slower = timed_case("a", around(2e-3, 100));
  base.processes = slower.processes = {};
  const bench::Comparison comparison = compare(results_of({base}), results_of({slower}), {});
  EXPECT_EQ(comparison.cases.at(0).change, Change::inconclusive);
  EXPECT_THAT(render_terminal(comparison), AllOf(HasSubstr("+100.0%"), HasSubstr("--processes")));
}

TEST(Compare, NoiseIsInconclusiveRatherThanTheSame) {
  EXPECT_EQ(change_of(around(1e-3, 8, 0.3), around(1e-3, 8, 0.3)), Change::inconclusive);
}

TEST(Compare, CorrectsForTheNumberOfCases) {
  std::vector base{timed_case("slowed", around(1e-3, 4))};
  std::vector candidate{timed_case("slowed", around(2e-3, 4))};
  EXPECT_EQ(change_of(base[0], candidate[0]), Change::slower);
  base.push_back(timed_case("other", around(1e-3, 4)));
  candidate.push_back(base.back());
  EXPECT_EQ(compare(results_of(base), results_of(candidate), {}).cases.at(0).change,
            Change::inconclusive);
}

TEST(Compare, OtherMachinesAndInputsAreNotTimedUnlessAsked) {
  const bench::Results base = results_of({timed_case("a", around(1e-3, 8))});
  bench::Results elsewhere = results_of({timed_case("a", around(2e-3, 8))});
  bench::Results other_input = elsewhere;
  elsewhere.machine.key = "there";
  other_input.experiments[0].cases[0].input_hash = "other";
  EXPECT_THAT(compare(base, elsewhere, {}).cases.at(0).reason, HasSubstr("machines differ"));
  EXPECT_THAT(compare(base, other_input, {}).cases.at(0).reason, HasSubstr("inputs differ"));
  EXPECT_EQ(compare(base, elsewhere, {.across_machines = true}).cases[0].change, Change::slower);
  EXPECT_EQ(compare(base, other_input, {.across_inputs = true}).cases[0].change, Change::slower);
}

TEST(Compare, FindsALossOfPrecisionWithinTheLimit) {
  const CaseResult base = timed_case("a", around(1e-3, 8));
  CaseResult candidate = base;
  candidate.metrics[0].value = 1.2e-5;
  EXPECT_EQ(change_of(base, candidate), Change::same);
  candidate.metrics[0].value = 1e-4;
  EXPECT_EQ(change_of(base, candidate), Change::less_precise);
  candidate = base;
  candidate.check.limits[0].value = 1;
  EXPECT_EQ(change_of(base, candidate), Change::less_precise);
}

TEST(Compare, EachVerdictHasItsStatusAndItsLineInJUnit) {
  const CaseResult good = timed_case("a<&>", around(1e-3, 8));
  const auto with_status = [&](Status status) {
    CaseResult result = timed_case(good.variant, {});
    result.status = status;
    return result;
  };
  CaseResult rough = good;
  rough.metrics[0].value = 1e-4;
  const std::vector<std::tuple<CaseResult, std::string, int>> outcomes{
      {good, "same", 0},
      {timed_case(good.variant, around(5e-4, 8)), "faster", 0},
      {timed_case(good.variant, {1.5e-3}), "inconclusive", 0},
      {timed_case(good.variant, around(2e-3, 8)), "slower", 3},
      {with_status(Status::wrong), "wrong", 1},
      {with_status(Status::failed), "wrong", 1},
      {rough, "less precise", 1},
      {with_status(Status::skipped), "missing", 4},
      {timed_case("renamed", around(1e-3, 8)), "missing", 4}};
  const Scratch folder;
  save_results(results_of({good}), folder / "base.json");
  for (const auto& [result, verdict, status] : outcomes) {
    save_results(results_of({result}), folder / "new.json");
    const Outcome outcome = shell(folder, "softplus compare base.json new.json --out out");
    EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
    EXPECT_THAT(folder.read("out/summary.md"), HasSubstr("1 " + verdict));
    const std::string junit = folder.read("out/junit.xml");
    EXPECT_THAT(junit, HasSubstr("a&lt;&amp;&gt;"));
    EXPECT_EQ(junit.find("<failure type=\"" + verdict) != std::string::npos, status != 0);
  }
  EXPECT_EQ(shell(folder, "softplus compare base.json base.json --level nan").status, 2);
}

TEST(Compare, RefusesSampleCountsThatDoNotAddUp) {
  const Scratch folder;
  CaseResult damaged = timed_case("a", {1e-3, 1e-3});
  damaged.processes[1].device = 5;
  save_results(results_of({damaged}), folder / "r.json");
  EXPECT_THAT([&] { bench::load_results(folder / "r.json"); }, refuses("e/point/a"));
}

RC_GTEST_PROP(Processes, SplittingUndoesJoining, ()) {
  const std::vector<double> seconds = around(1e-3, any_in(1, 20), 0.1, any_in(0, 1000));
  bench::Results joined;
  for (const bench::Results& one : split_processes(results_of({timed_case("a", seconds)}))) {
    RC_ASSERT(cases_of(one).at(0)->device_seconds.size() == 1U);
    add_process(joined, one);
  }
  RC_ASSERT(seconds_of_each_process(*cases_of(joined).at(0), bench::Clock::device) == seconds);
}

TEST(Processes, OneWrongProcessMakesTheCaseWrong) {
  CaseResult wrong = timed_case("a", {});
  wrong.status = Status::wrong;
  bench::Results joined;
  for (const CaseResult& result : {timed_case("a", {1e-3}), wrong, timed_case("a", {1e-3})}) {
    add_process(joined, results_of({result}));
  }
  EXPECT_EQ(cases_of(joined).at(0)->status, Status::wrong);
  EXPECT_TRUE(cases_of(joined).at(0)->device_seconds.empty());
}

TEST(GateRule, ASlowDownMustShowAgain) {
  int calls = 0;
  const auto slow_at_first = [&](bench::Side side, const std::vector<std::string>& ids) {
    const bool slow = side == bench::Side::candidate && ids.empty();
    return results_of({timed_case("a", around(slow ? 2e-3 : 1e-3, 1, 0.002, ++calls))});
  };
  Random random(1);
  const bench::CaseChange change = bench::run_gate(slow_at_first, {}, random).cases.at(0);
  EXPECT_EQ(change.change, Change::same);
  EXPECT_THAT(change.reason, HasSubstr("run again after +"));
  EXPECT_EQ(calls, 60);
}

TEST(GateRule, RarelyErrsOnSimulatedNoise) {
  const bench::Results recorded = results_of(
      {timed_case("a", around(1e-3, 200, 0.015)), timed_case("b", around(1e-3, 200, 0.015, 2))});
  const bench::GateRates rates = rate_gate(recorded, Device::gpu, 0.05, 200, {});
  EXPECT_LE(rates.false_alarms, 2);
  EXPECT_GE(rates.caught, 190);
  EXPECT_LE(rate_gate(recorded, Device::gpu, 0.005, 200, {}).caught, 10);
  EXPECT_THAT([&] { rate_gate(recorded, Device::gpu, 0.05, 1, {.processes = 50}); },
              refuses("200 processes"));
}

}  // namespace
}  // namespace twinbench::testing
