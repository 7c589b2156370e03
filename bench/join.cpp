#include "bench/join.hpp"

#include <algorithm>
#include <map>

#include "bench/report/text.hpp"

namespace twinbench::bench {
namespace {

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

int gravity(Status status) {
  if (status == Status::wrong || status == Status::failed) {
    return 3;
  }
  return static_cast<int>(status != Status::passed) + static_cast<int>(is_problem(status));
}

void add_samples(CaseResult& all, const CaseResult& next) {
  if (gravity(next.status) > gravity(all.status)) {
    all = next;
  } else if (all.status == Status::passed) {
    all.processes = processes_of(all);
    append(all.processes, processes_of(next));
    append(all.device_seconds, next.device_seconds);
    append(all.end_to_end_seconds, next.end_to_end_seconds);
    keep_worst(all.check, all.metrics, next.metrics);
    all.clocks.lowest_mhz = std::min(all.clocks.lowest_mhz, next.clocks.lowest_mhz);
    all.clocks.highest_mhz = std::max(all.clocks.highest_mhz, next.clocks.highest_mhz);
    for (const std::string& reason : next.clocks.throttling) {
      if (std::ranges::count(all.clocks.throttling, reason) == 0) {
        all.clocks.throttling.push_back(reason);
      }
    }
  }
}

void add_cases(Results& all, const Results& next) {
  for (const ExperimentResult& experiment : next.experiments) {
    const auto known = std::ranges::find(all.experiments, experiment.name, &ExperimentResult::name);
    if (known == all.experiments.end()) {
      all.experiments.push_back(experiment);
      continue;
    }
    std::map<std::string, std::size_t> places;
    for (const CaseResult& result : known->cases) {
      places.emplace(result.id, places.size());
    }
    for (const CaseResult& result : experiment.cases) {
      if (const auto place = places.find(result.id); place != places.end()) {
        add_samples(known->cases[place->second], result);
      } else {
        known->cases.push_back(result);
      }
    }
  }
  all.pictures.insert(next.pictures.begin(), next.pictures.end());
  all.interrupted = all.interrupted || next.interrupted;
}

/// A shard without cases has not looked at its machine.
bool belong_together(const Results& one, const Results& other) {
  return one.shards.count > 0 && one.shards.count == other.shards.count &&
         one.shards.plan == other.shards.plan && one.commit == other.commit &&
         (one.machine.key == other.machine.key || other.experiments.empty()) &&
         std::ranges::find_first_of(one.shards.parts, other.shards.parts) == one.shards.parts.end();
}

void restore_order(Results& run) {
  for (ExperimentResult& experiment : run.experiments) {
    std::ranges::stable_sort(experiment.cases, {}, &CaseResult::place);
  }
  std::ranges::stable_sort(run.experiments, {}, [](const ExperimentResult& experiment) {
    return experiment.cases.empty() ? 0 : experiment.cases.front().place;
  });
  std::ranges::sort(run.shards.parts);
}

void keep_process(CaseResult& result, std::size_t index) {
  result.device_seconds = samples_of(result, Clock::device, index);
  result.end_to_end_seconds = samples_of(result, Clock::end_to_end, index);
  result.processes.clear();
}

}  // namespace

void add_process(Results& all, const Results& next) {
  if (all.started.empty()) {
    all = next;
  } else {
    add_cases(all, next);
  }
}

std::vector<Results> split_processes(const Results& all) {
  Results timed = all;
  timed.pictures.clear();
  std::size_t count = SIZE_MAX;
  for (ExperimentResult& experiment : timed.experiments) {
    std::erase_if(experiment.cases, [](const CaseResult& result) { return !was_timed(result); });
    for (const CaseResult& result : experiment.cases) {
      count = std::min(count, processes_of(result).size());
    }
  }
  std::vector<Results> processes;
  for (std::size_t index = 0; count != SIZE_MAX && index < count; ++index) {
    for (ExperimentResult& experiment : processes.emplace_back(timed).experiments) {
      for (CaseResult& result : experiment.cases) {
        keep_process(result, index);
      }
    }
  }
  return processes;
}

std::vector<Results> join_shards(std::vector<Results> runs) {
  std::ranges::stable_partition(runs, [](const Results& run) { return !run.experiments.empty(); });
  std::vector<Results> joined;
  for (Results& run : runs) {
    const auto home = std::ranges::find_if(
        joined, [&](const Results& earlier) { return belong_together(earlier, run); });
    if (home == joined.end()) {
      joined.push_back(std::move(run));
    } else {
      add_cases(*home, run);
      append(home->shards.parts, run.shards.parts);
      restore_order(*home);
    }
  }
  return joined;
}

}  // namespace twinbench::bench
