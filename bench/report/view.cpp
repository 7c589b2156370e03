#include "bench/report/view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/report/charts.hpp"
#include "bench/report/claims_view.hpp"
#include "bench/report/point_view.hpp"
#include "bench/report/text.hpp"

namespace twinbench::bench {
namespace {

Json machine_facts(const Results& run) {
  const Machine& machine = run.machine;
  const Bandwidth& bandwidth = run.bandwidth;
  Json facts = Json::array();
  const auto add = [&](const char* name, const std::string& value) {
    facts.push_back({{"name", name}, {"value", value}});
  };
  if (!machine.gpu.empty()) {
    add("GPU", fmt::format("{}, compute capability {}, driver {}, CUDA {}", machine.gpu,
                           machine.compute_capability, machine.driver, machine.cuda));
  }
  add("CPU", fmt::format("{}, {} threads, {}", machine.cpu, machine.threads, machine.system));
  if (bandwidth.device_copy > 0) {
    add("Copy on the GPU", format_rate(bandwidth.device_copy));
    add("Host link",
        fmt::format("{} up, {} down, {} each way at once", format_rate(bandwidth.upload),
                    format_rate(bandwidth.download), format_rate(bandwidth.duplex)));
  }
  if (bandwidth.host_copy > 0) {
    add("Copy on the host", format_rate(bandwidth.host_copy));
  }
  add("Build", fmt::format("commit {}, {}", run.commit, run.compiler));
  add("Started", run.started);
  add("Machine key", machine.key);
  return facts;
}

/// Our fastest variant on each device, at the experiment's first point.
void add_headlines(Json& headlines, const ExperimentResult& experiment, const Bandwidth& bandwidth,
                   const std::string& anchor) {
  const std::vector<PointCases> points = points_of(experiment);
  for (const Device device : {Device::gpu, Device::cpu}) {
    const CaseResult* const best = points.empty() ? nullptr : fastest_own(points.front(), device);
    if (best != nullptr) {
      Json headline = case_view(*best, points.front(), bandwidth);
      headline.update(
          {{"title", experiment.title}, {"anchor", anchor}, {"point", point_label(*best)}});
      headlines.push_back(headline);
    }
  }
}

Json target_view(const Target& target, const ExperimentResult& experiment,
                 const Bandwidth& bandwidth) {
  const auto format = [&](double value) {
    if (!target.relative_to.empty() || target.figure == Figure::speedup) {
      return format_ratio(value);
    }
    if (target.figure == Figure::metric) {
      return format_number(value);
    }
    const bool is_share =
        target.figure == Figure::share_of_copy || target.figure == Figure::share_of_link;
    return is_share ? format_share(value) : format_time(value / 1e6);
  };
  const double measured = measure_target(target, experiment, bandwidth);
  const char* const verdict = within(measured, target.bound, target.value) ? "met" : "missed";
  return {{"title", target.title},
          {"variant", target.variant},
          {"target", (target.bound == Bound::at_most ? "≤ " : "≥ ") + format(target.value)},
          {"measured", format(measured)},
          {"verdict", std::isnan(measured) ? "not measured" : verdict}};
}

void add_notices(Json& view, const ExperimentResult& experiment) {
  for (const CaseResult& result : experiment.cases) {
    if (is_problem(result.status)) {
      view["problems"].push_back({{"id", result.id},
                                  {"status", format_status(result.status)},
                                  {"message", result.message}});
    } else if (result.status == Status::skipped &&
               std::count(view["skips"].begin(), view["skips"].end(), result.message) == 0) {
      view["skips"].push_back(result.message);
    }
  }
}

Json experiment_view(const Results& run, const ExperimentResult& experiment,
                     const std::string& anchor) {
  Json points = Json::array();
  for (const PointCases point : points_of(experiment)) {
    Json view = point_view(point, run);
    view["open"] = points.empty() || std::ranges::any_of(point, is_problem, &CaseResult::status);
    points.push_back(view);
  }
  return {{"title", experiment.title},
          {"description", experiment.description},
          {"anchor", anchor},
          {"credits", experiment.credits},
          {"charts", make_charts(experiment, run.bandwidth)},
          {"points", points}};
}

}  // namespace

Json make_view(std::span<const Results> runs) {
  Json view{{"counts", count_statuses(runs)},
            {"interrupted", std::ranges::any_of(runs, &Results::interrupted)},
            {"problems", Json::array()},
            {"skips", Json::array()},
            {"partial", Json::array()},
            {"runs", Json::array()}};
  int sections = 0;
  for (const Results& run : runs) {
    Json headlines = Json::array();
    Json targets = Json::array();
    Json experiments = Json::array();
    for (const ExperimentResult& experiment : run.experiments) {
      const std::string anchor = fmt::format("experiment-{}", ++sections);
      add_notices(view, experiment);
      add_headlines(headlines, experiment, run.bandwidth, anchor);
      for (const Target& target : experiment.targets) {
        targets.push_back(target_view(target, experiment, run.bandwidth));
      }
      experiments.push_back(experiment_view(run, experiment, anchor));
    }
    if (std::ssize(run.shards.parts) < run.shards.count) {
      view["partial"].push_back(fmt::format("Of {} shards, these results hold only {}.",
                                            run.shards.count, fmt::join(run.shards.parts, ", ")));
    }
    view["runs"].push_back({{"machine", machine_name(run.machine)},
                            {"reproduction", claims_view(run)},
                            {"facts", machine_facts(run)},
                            {"headlines", headlines},
                            {"targets", targets},
                            {"experiments", experiments}});
  }
  return view;
}

}  // namespace twinbench::bench
