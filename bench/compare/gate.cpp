#include "bench/compare/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "bench/join.hpp"

namespace twinbench::bench {
namespace {

Comparison run_round(const Measure& measure, const std::vector<std::string>& ids, int processes,
                     const CompareSettings& settings, Random& random) {
  std::array<Results, 2> results;
  for (int pair = 0; pair < processes; ++pair) {
    const std::size_t first = random.below(2);
    for (const std::size_t side : {first, 1 - first}) {
      add_process(results.at(side), measure(static_cast<Side>(side), ids));
    }
  }
  return compare(results[0], results[1], settings);
}

/// Half the floor, so that noise in the first round rarely hides a slow-down from the second.
bool looks_slower(const CaseChange& one) { return one.ratio > 1 + one.floor / 2; }

/// Recorded processes in their order, from some place on and round again.
struct Replay {
  const std::vector<Results>* processes = nullptr;
  std::size_t next = 0;
  std::string slowed;
  double factor = 1;

  Results operator()(Side side, const std::vector<std::string>& ids) {
    Results results = processes->at(next++ % processes->size());
    for (ExperimentResult& experiment : results.experiments) {
      std::erase_if(experiment.cases, [&](const CaseResult& result) {
        return !ids.empty() && std::ranges::count(ids, result.id) == 0;
      });
      for (CaseResult& result : experiment.cases) {
        const double scale = side == Side::candidate && result.id == slowed ? factor : 1;
        for (auto* const samples : {&result.device_seconds, &result.end_to_end_seconds}) {
          std::ranges::for_each(*samples, [&](double& seconds) { seconds *= scale; });
        }
      }
    }
    return results;
  }
};

}  // namespace

Comparison run_gate(const Measure& measure, const GateSettings& settings, Random& random) {
  Comparison comparison = run_round(measure, {}, settings.processes, settings.compare, random);
  std::vector<std::string> suspects;
  for (const CaseChange& one : comparison.cases) {
    if (looks_slower(one)) {
      suspects.push_back(one.id);
    }
  }
  if (suspects.empty()) {
    return comparison;
  }
  const Comparison again =
      run_round(measure, suspects, 2 * settings.processes, settings.compare, random);
  for (CaseChange second : again.cases) {
    const auto first = std::ranges::find(comparison.cases, second.id, &CaseChange::id);
    if (first != comparison.cases.end()) {
      second.reason += fmt::format("{}run again after {:+.1f}% at first",
                                   second.reason.empty() ? "" : "; ", 100 * (first->ratio - 1));
      *first = std::move(second);
    }
  }
  return comparison;
}

GateRates rate_gate(const Results& recorded, Device device, double slowdown, int trials,
                    const GateSettings& settings) {
  Results on_device = recorded;
  for (ExperimentResult& experiment : on_device.experiments) {
    std::erase_if(experiment.cases, [&](const CaseResult& one) { return one.device != device; });
  }
  const std::vector<Results> processes = split_processes(on_device);
  if (const int needed = 6 * settings.processes; std::ssize(processes) < needed) {
    throw BadInput(fmt::format("the results have {} processes, but one trial of the gate takes {}",
                               processes.size(), needed));
  }
  const std::vector<const CaseResult*> cases = cases_of(processes.front());
  GateRates rates{.processes = static_cast<int>(processes.size()), .trials = trials};
  std::vector<int> planted(cases.size());
  std::vector<int> caught(cases.size());
  Random random(1);
  for (int trial = 0; trial < trials; ++trial) {
    const Comparison unchanged =
        run_gate(Replay{&processes, random.below(processes.size())}, settings, random);
    rates.false_alarms += std::ranges::any_of(unchanged.cases, fails, &CaseChange::change) ? 1 : 0;

    const std::size_t victim = trial % cases.size();
    const Comparison slowed = run_gate(
        Replay{&processes, random.below(processes.size()), cases[victim]->id, 1 + slowdown},
        settings, random);
    const bool found = slowed.cases.at(victim).change == Change::slower;
    ++planted[victim];
    caught[victim] += found ? 1 : 0;
    rates.caught += found ? 1 : 0;
  }
  for (std::size_t index = 0; index < cases.size() && planted[index] > 0; ++index) {
    rates.caught_by_case.emplace_back(cases[index]->id, 1.0 * caught[index] / planted[index]);
  }
  return rates;
}

}  // namespace twinbench::bench
