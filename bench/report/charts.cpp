#include "bench/report/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "bench/report/chart.hpp"
#include "bench/report/figures.hpp"
#include "bench/report/point_view.hpp"
#include "bench/statistics.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

void add_speedups(Json& charts, PointCases point, const Bandwidth& bandwidth) {
  Chart chart("speedup", "×");
  for (const CaseResult& result : point) {
    const Speedup speedup = figures_of(result, point, bandwidth).reference;
    if (!std::isnan(speedup.ratio.middle)) {
      chart.set(result, 0, {speedup.ratio.low, speedup.ratio.middle, speedup.ratio.high});
    }
  }
  chart.add_to(charts, "Speed-up over the reference",
               point_label(point.front()) + "; whiskers span the quartiles");
}

/// Over one swept parameter, with the others at the values that they have at `start`.
void add_sweep(Json& charts, const ExperimentResult& experiment, const std::string& parameter,
               const CaseResult& start, const Bandwidth& bandwidth) {
  const auto value_at = [](const CaseResult& result, const std::string& name) {
    return result.parameters.contains(name) ? io::plain_text(result.parameters.at(name)) : "";
  };
  std::string caption = start.input;
  std::vector<std::string> held = experiment.swept;
  std::erase(held, parameter);
  for (const std::string& name : held) {
    caption += fmt::format(", {} {}", name, value_at(start, name));
  }

  const bool numeric =
      start.parameters.contains(parameter) && start.parameters.at(parameter).is_number();
  Chart time(numeric ? "line" : "dots", "seconds");
  Chart rate(numeric ? "line" : "dots", "% of copy");
  std::string item;
  for (const PointCases point : points_of(experiment)) {
    const CaseResult& first = point.front();
    if (first.input != start.input || std::ranges::any_of(held, [&](const std::string& name) {
          return value_at(first, name) != value_at(start, name);
        })) {
      continue;
    }
    time.add_label(value_at(first, parameter));
    rate.add_label(value_at(first, parameter));
    for (const CaseResult& result : point) {
      const Figures figures = figures_of(result, point, bandwidth);
      if (was_timed(result)) {
        time.set(result, figures.device.middle);
        item = result.work.item;
      }
      if (!std::isnan(figures.share_of_copy) && result.kind != Kind::reference) {
        rate.set(result, 100 * figures.share_of_copy);
      }
    }
  }
  if (time.labels() > 1) {
    time.add_to(charts, fmt::format("Time per {} by {}", item, parameter), caption);
    rate.add_to(charts, fmt::format("Bandwidth by {}", parameter),
                caption + "; against a copy on the same device");
  }
}

/// Every point of one input, so that a sweep draws each variant's curve.
void add_tradeoff(Json& charts, const ExperimentResult& experiment, const std::string& input) {
  Chart chart("tradeoff", experiment.tradeoff);
  std::string item;
  for (const PointCases point : points_of(experiment)) {
    chart.add_label(point_label(point.front()));
    for (const CaseResult& result : point) {
      const double quality = value_of(result.metrics, experiment.tradeoff);
      if (result.input == input && was_timed(result) && !std::isnan(quality)) {
        chart.set(result,
                  {{"x", result.work.items / median(result.device_seconds)}, {"y", quality}});
        item = result.work.item;
      }
    }
  }
  chart.add_to(charts, fmt::format("Trade-off: {} against {}s a second", experiment.tradeoff, item),
               input);
}

void add_steps(Json& charts, PointCases point) {
  Chart chart("steps", "seconds");
  for (const CaseResult& result : point) {
    for (std::size_t step = 0; step < result.step_seconds.size(); ++step) {
      chart.set(result, step, result.step_seconds[step]);
    }
  }
  chart.add_to(charts, "Time of each step", point_label(point.front()));
}

/// Those that were measured at every step.
void add_step_metrics(Json& charts, PointCases point) {
  std::map<std::string, Chart> by_name;
  for (const CaseResult& result : point) {
    for (const Metric& metric :
         result.step_metrics.empty() ? Metrics() : result.step_metrics.front()) {
      if (std::ranges::any_of(result.step_metrics, [&](const Metrics& step) {
            return std::isnan(value_of(step, metric.name));
          })) {
        continue;
      }
      Chart& chart = by_name.try_emplace(metric.name, "steps", "").first->second;
      for (std::size_t step = 0; step < result.step_metrics.size(); ++step) {
        chart.set(result, step, value_of(result.step_metrics[step], metric.name));
      }
    }
  }
  for (const auto& [name, chart] : by_name) {
    chart.add_to(charts, name + " at each step", point_label(point.front()));
  }
}

void add_distributions(Json& charts, PointCases point) {
  std::map<std::string, Chart> by_name;
  for (const CaseResult& result : point) {
    for (const auto& [name, percentiles] : result.distributions) {
      Chart& chart = by_name.try_emplace(name, "distribution", "").first->second;
      for (std::size_t percent = 0; percent < percentiles.size(); ++percent) {
        chart.set(result, percent, percentiles[percent]);
      }
    }
  }
  for (const auto& [name, chart] : by_name) {
    chart.add_to(charts, name, point_label(point.front()) + "; the share of items within it");
  }
}

}  // namespace

Json make_charts(const ExperimentResult& experiment, const Bandwidth& bandwidth) {
  Json charts = Json::array();
  const std::string* previous_input = nullptr;
  for (const PointCases point : points_of(experiment)) {
    const CaseResult& start = point.front();
    if (previous_input != nullptr && *previous_input == start.input) {
      continue;
    }
    previous_input = &start.input;
    add_speedups(charts, point, bandwidth);
    for (const std::string& parameter : experiment.swept) {
      add_sweep(charts, experiment, parameter, start, bandwidth);
    }
    add_tradeoff(charts, experiment, start.input);
    add_steps(charts, point);
    add_step_metrics(charts, point);
    add_distributions(charts, point);
  }
  return charts;
}

}  // namespace twinbench::bench
