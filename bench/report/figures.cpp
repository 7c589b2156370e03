#include "bench/report/figures.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/statistics.hpp"

namespace twinbench::bench {
namespace {

Spread per_item(const std::vector<double>& samples, const Work& work) {
  return {quantile(samples, 0.25) / work.items, median(samples) / work.items,
          quantile(samples, 0.75) / work.items};
}

Spread device_time(const CaseResult& result) {
  return per_item(result.device_seconds, result.work);
}

template <typename Predicate>
const CaseResult* fastest(PointCases point, const Predicate& eligible) {
  const CaseResult* best = nullptr;
  for (const CaseResult& candidate : point) {
    if (was_timed(candidate) && eligible(candidate) &&
        (best == nullptr || device_time(candidate).middle < device_time(*best).middle)) {
      best = &candidate;
    }
  }
  return best;
}

const CaseResult* named(PointCases point, const std::string& variant) {
  return fastest(point, [&](const CaseResult& other) { return other.variant == variant; });
}

/// The fastest case of `kind` among those most like `result`: checked against the same reference
/// if there are any, and among those on the same device if there are any.
const CaseResult* rival(const CaseResult& result, PointCases point, Kind kind) {
  for (const bool same_reference : {true, false}) {
    for (const bool same_device : {true, false}) {
      const CaseResult* const found = fastest(point, [&](const CaseResult& other) {
        return other.kind == kind && (!same_device || other.device == result.device) &&
               (!same_reference || other.check.reference == result.check.reference);
      });
      if (found != nullptr) {
        return found;
      }
    }
  }
  return nullptr;
}

Speedup speedup(const CaseResult& result, const CaseResult* baseline) {
  if (baseline == nullptr || baseline == &result) {
    return {};
  }
  const Spread ours = device_time(result);
  const Spread theirs = device_time(*baseline);
  return {{theirs.low / ours.high, theirs.middle / ours.middle, theirs.high / ours.low},
          baseline->variant};
}

double link_seconds(const Work& work, const Bandwidth& bandwidth) {
  if (bandwidth.duplex <= 0) {
    return no_figure;
  }
  return std::max({work.input_bytes / bandwidth.upload, work.output_bytes / bandwidth.download,
                   (work.input_bytes + work.output_bytes) / (2 * bandwidth.duplex)});
}

double seconds_from_step(const CaseResult* result, std::size_t first) {
  if (result == nullptr || !was_timed(*result) ||
      first >= std::max<std::size_t>(result->step_seconds.size(), 1)) {
    return no_figure;
  }
  if (first == 0) {
    return device_time(*result).middle;
  }
  const std::span all = result->step_seconds;
  const double items = result->work.items * static_cast<double>(all.size() - first) /
                       static_cast<double>(all.size());
  return std::reduce(all.begin() + static_cast<std::ptrdiff_t>(first), all.end()) / items;
}

double stage_seconds(const CaseResult& result, const std::string& name) {
  const auto stage = std::ranges::find(result.stages, name, &StageTime::name);
  return stage == result.stages.end() ? no_figure : stage->seconds / result.work.items;
}

}  // namespace

std::vector<PointCases> points_of(const ExperimentResult& experiment) {
  std::vector<PointCases> points;
  for (auto begin = experiment.cases.begin(); begin != experiment.cases.end();) {
    const auto end = std::find_if(begin, experiment.cases.end(), [&](const CaseResult& next) {
      return next.point != begin->point;
    });
    points.emplace_back(begin, end);
    begin = end;
  }
  return points;
}

bool was_timed(const CaseResult& result) {
  return result.status == Status::passed && !result.device_seconds.empty();
}

Figures figures_of(const CaseResult& result, PointCases point, const Bandwidth& bandwidth) {
  Figures figures;
  if (!was_timed(result)) {
    return figures;
  }
  const Work& work = result.work;
  figures.device = device_time(result);
  figures.end_to_end = per_item(result.end_to_end_seconds, work);
  figures.reference = speedup(result, named(point, result.check.reference));
  if (result.kind != Kind::reference) {
    figures.cpu = speedup(result, rival(result, point, Kind::cpu));
  }
  if (result.kind == Kind::cpu || result.kind == Kind::gpu) {
    figures.peer = speedup(result, rival(result, point, Kind::peer));
  }
  if (const double bytes = work.input_bytes + work.output_bytes; bytes > 0) {
    const bool on_gpu = result.device == Device::gpu;
    const double copy_rate = on_gpu ? bandwidth.device_copy : bandwidth.host_copy;
    figures.bytes_per_second = bytes / median(result.device_seconds);
    figures.share_of_copy = copy_rate > 0 ? figures.bytes_per_second / copy_rate : no_figure;
    if (on_gpu) {
      figures.share_of_link = link_seconds(work, bandwidth) / median(result.end_to_end_seconds);
    }
  }
  return figures;
}

const CaseResult* fastest_own(PointCases point, Device device) {
  return fastest(point,
                 [&](const CaseResult& candidate) { return candidate.kind == own_kind(device); });
}

std::vector<double> seconds_of_each_process(const CaseResult& result, Clock clock) {
  std::vector<double> medians(processes_of(result).size());
  for (std::size_t process = 0; process < medians.size(); ++process) {
    medians[process] = median(samples_of(result, clock, process)) / result.work.items;
  }
  return medians;
}

double figure_at(const Quantity& quantity, PointCases point, const Bandwidth& bandwidth) {
  const auto found = std::ranges::find(point, quantity.variant, &CaseResult::variant);
  if (found == point.end()) {
    return no_figure;
  }
  const Figures figures = figures_of(*found, point, bandwidth);
  const CaseResult* const baseline =
      named(point, quantity.against.empty() ? figures.peer.over : quantity.against);
  const Figures theirs = baseline == nullptr ? Figures() : figures_of(*baseline, point, bandwidth);
  const double seconds = seconds_from_step(&*found, quantity.from_step);
  switch (quantity.figure) {
    case Figure::microseconds_per_item:
      return 1e6 * seconds;
    case Figure::end_to_end_microseconds_per_item:
      return 1e6 * figures.end_to_end.middle;
    case Figure::stage_microseconds_per_item:
      return 1e6 * stage_seconds(*found, quantity.stage);
    case Figure::speedup:
      return seconds_from_step(baseline, quantity.from_step) / seconds;
    case Figure::end_to_end_speedup:
      return theirs.end_to_end.middle / figures.end_to_end.middle;
    case Figure::items_per_second:
      return 1 / seconds;
    case Figure::gigabytes_per_second:
      return 1e-9 * figures.bytes_per_second;
    case Figure::share_of_copy:
      return figures.share_of_copy;
    case Figure::share_of_link:
      return figures.share_of_link;
    case Figure::items:
      return found->status == Status::passed ? found->work.items : no_figure;
    case Figure::metric:
      return value_of(found->metrics, quantity.metric);
  }
  return no_figure;
}

double measure_target(const Target& target, const ExperimentResult& experiment,
                      const Bandwidth& bandwidth) {
  const std::vector<PointCases> points = points_of(experiment);
  const Quantity quantity{.variant = target.variant,
                          .where = target.where,
                          .figure = target.figure,
                          .against = target.against,
                          .metric = target.metric};
  double worst = no_figure;
  for (const PointCases point : points) {
    const auto own = std::ranges::find(point, target.variant, &CaseResult::variant);
    if (own == point.end() || own->status == Status::not_applicable ||
        !quantity.is_at(own->input, own->parameters)) {
      continue;
    }
    double value = figure_at(quantity, point, bandwidth);
    if (!target.relative_to.empty()) {
      Quantity wanted{.input = own->input, .where = own->parameters};
      wanted.where.update(target.relative_to);
      const auto base = std::ranges::find_if(points, [&](PointCases other) {
        return wanted.is_at(other.front().input, other.front().parameters);
      });
      value /= base == points.end() ? no_figure : figure_at(quantity, *base, bandwidth);
    }
    if (std::isnan(value)) {
      return no_figure;  // A target is not met on the strength of its other points.
    }
    worst = within(value, target.bound, worst) ? worst : value;
  }
  return worst;
}

}  // namespace twinbench::bench
