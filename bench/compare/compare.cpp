#include "bench/compare/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "bench/compare/rank_test.hpp"
#include "bench/report/text.hpp"
#include "bench/statistics.hpp"

namespace twinbench::bench {
namespace {

/// An error may grow by half, or by a thousandth of its limit; a quality may fall by a hundredth.
bool is_clearly_worse(double before, double now, const Limit& limit) {
  if (limit.bound == Bound::at_least) {
    return now < before - 0.01 * std::abs(before);
  }
  return now > before + std::max(0.5 * std::abs(before), 1e-3 * std::abs(limit.value));
}

std::string loss_of_precision(const CaseResult& base, const CaseResult& candidate,
                              bool same_input) {
  for (const Limit& limit : base.check.limits) {
    const auto kept = std::ranges::find(candidate.check.limits, limit.metric, &Limit::metric);
    if (kept == candidate.check.limits.end()) {
      return fmt::format("{} is no longer checked", limit.metric);
    }
    if (kept->bound != limit.bound || !within(kept->value, limit.bound, limit.value)) {
      return fmt::format("the limit on {} went from {:g} to {:g}", limit.metric, limit.value,
                         kept->value);
    }
    const double before = value_of(base.metrics, limit.metric);
    const double now = value_of(candidate.metrics, limit.metric);
    if (same_input && is_clearly_worse(before, now, limit)) {
      return fmt::format("{} went from {:.3g} to {:.3g}", limit.metric, before, now);
    }
  }
  return "";
}

std::string describe(const Results& run) {
  return fmt::format("commit {} on {}", run.commit, machine_name(run.machine));
}

class Comparer {
 public:
  Comparer(const Results& base, const Results& candidate, const CompareSettings& settings)
      : base_(base), candidate_(candidate), settings_(settings) {}

  Comparison run() {
    std::map<std::string, const CaseResult*> unmatched;
    for (const CaseResult* const result : cases_of(base_)) {
      unmatched[result->id] = result;
    }
    for (const CaseResult* const result : cases_of(candidate_)) {
      const auto earlier = unmatched.extract(result->id);
      add(earlier ? earlier.mapped() : nullptr, *result);
    }
    for (const auto& [id, result] : unmatched) {
      if (result->status != Status::not_applicable) {
        conclude(id, Change::missing, "it is not in the new results");
      }
    }
    judge_times();
    if (skipped_ > 0) {
      comparison_.notes.push_back(fmt::format("{} cases were skipped on both sides.", skipped_));
    }
    return comparison_;
  }

 private:
  struct Timed {
    std::size_t place = 0;
    double probability = 1;
    double least_probability = 1;  // With every process of one side faster than all of the other.
    bool steady = false;
  };

  void conclude(const std::string& id, Change change, std::string reason) {
    comparison_.cases.push_back({id, change, std::move(reason)});
  }

  void add(const CaseResult* base, const CaseResult& candidate) {
    const Status status = candidate.status;
    const std::string outcome = fmt::format("{}: {}", format_status(status), candidate.message);
    if (status == Status::wrong || status == Status::failed) {
      conclude(candidate.id, Change::wrong, candidate.message);
    } else if (status == Status::passed && base != nullptr && was_timed(*base) &&
               was_timed(candidate)) {
      add_passed(*base, candidate);
    } else if (status == Status::passed) {
      conclude(candidate.id, Change::inconclusive, "it passes, but the base has no time for it");
    } else if (is_problem(status) || (base != nullptr && base->status != Status::skipped &&
                                      base->status != Status::not_applicable)) {
      conclude(candidate.id, Change::missing, outcome);
    } else {
      skipped_ += status == Status::skipped ? 1 : 0;
    }
  }

  void add_passed(const CaseResult& base, const CaseResult& candidate) {
    const bool same_input =
        base.case_hash == candidate.case_hash && base.input_hash == candidate.input_hash;
    if (std::string loss = loss_of_precision(base, candidate, same_input); !loss.empty()) {
      conclude(candidate.id, Change::less_precise, std::move(loss));
    } else if (base_.machine.key != candidate_.machine.key && !settings_.across_machines) {
      conclude(candidate.id, Change::inconclusive, "the machines differ (see --across-machines)");
    } else if (!same_input && !settings_.across_inputs) {
      conclude(candidate.id, Change::inconclusive, "the inputs differ (see --across-inputs)");
    } else {
      add_times(base, candidate);
    }
  }

  void add_times(const CaseResult& base, const CaseResult& candidate) {
    const std::vector<double> before = seconds_of_each_process(base, settings_.clock);
    const std::vector<double> now = seconds_of_each_process(candidate, settings_.clock);
    std::vector<double> ratios;
    for (const double earlier : before) {
      for (const double later : now) {
        ratios.push_back(later / earlier);
      }
    }
    const double floor =
        std::max(candidate.device == Device::gpu ? settings_.gpu_floor : settings_.cpu_floor,
                 settings_.floor_seconds / (median(before) * candidate.work.items));
    timed_.push_back({.place = comparison_.cases.size(),
                      .probability = rank_test(before, now),
                      .least_probability =
                          rank_test(std::vector(before.size(), 0.0), std::vector(now.size(), 1.0)),
                      .steady = quantile(ratios, 0.75) <= 1 + 2 * floor &&
                                quantile(ratios, 0.25) >= 1 / (1 + 2 * floor)});
    comparison_.cases.push_back({.id = candidate.id,
                                 .base_seconds = median(before),
                                 .new_seconds = median(now),
                                 .ratio = median(ratios),
                                 .floor = floor});
  }

  void judge_times() {
    std::vector<double> probabilities(timed_.size());
    std::ranges::transform(timed_, probabilities.begin(), &Timed::probability);
    probabilities = holm_adjusted(probabilities);
    bool too_few = false;
    for (std::size_t index = 0; index < timed_.size(); ++index) {
      const Timed& timed = timed_[index];
      CaseChange& one = comparison_.cases[timed.place];
      one.probability = probabilities[index];
      const bool beyond_floor = std::max(one.ratio, 1 / one.ratio) > 1 + one.floor;
      const bool testable =
          timed.least_probability * static_cast<double>(timed_.size()) <= settings_.level;
      too_few = too_few || !testable;
      if (beyond_floor && one.probability <= settings_.level) {
        one.change = one.ratio > 1 ? Change::slower : Change::faster;
      } else if (!beyond_floor && timed.steady) {
        one.change = Change::same;
      } else {
        one.reason = testable ? "the processes differ too much among themselves"
                              : "too few processes to tell";
      }
    }
    if (too_few) {
      comparison_.notes.emplace_back(
          "With so few processes no slow-down can be shown. Use `run --processes 10` on both "
          "sides.");
    }
  }

  const Results& base_;
  const Results& candidate_;
  const CompareSettings& settings_;
  Comparison comparison_{describe(base_), describe(candidate_)};
  std::vector<Timed> timed_;
  int skipped_ = 0;
};

}  // namespace

std::string name_of(Change change) {
  constexpr std::array names{"wrong",        "less precise", "slower", "missing",
                             "inconclusive", "faster",       "same"};
  return names.at(static_cast<std::size_t>(change));
}

Comparison compare(const Results& base, const Results& candidate, const CompareSettings& settings) {
  return Comparer(base, candidate, settings).run();
}

}  // namespace twinbench::bench
