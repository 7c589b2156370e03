#include "bench/report/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace twinbench::bench {

std::string format_number(double value) {
  if (std::isnan(value)) {
    return "";
  }
  const double size = std::abs(value);
  if (size < 0.9995) {
    return fmt::format("{:.3g}", value);
  }
  return fmt::format("{:.{}f}", value,
                     static_cast<int>(size < 9.995) + static_cast<int>(size < 99.95));
}

std::string format_time(double seconds) {
  if (std::isnan(seconds)) {
    return "";
  }
  for (const auto& [scale, unit] : {std::pair{1e9, "ns"}, {1e6, "µs"}, {1e3, "ms"}}) {
    if (seconds * scale < 999.5) {
      return format_number(seconds * scale) + " " + unit;
    }
  }
  return format_number(seconds) + " s";
}

std::string format_rate(double bytes_per_second) {
  return std::isnan(bytes_per_second) ? "" : format_number(bytes_per_second / 1e9) + " GB/s";
}

std::string format_share(double share) {
  return std::isnan(share) ? "" : fmt::format("{:.{}f}%", 100 * share, share < 0.0995 ? 1 : 0);
}

std::string format_ratio(double ratio) {
  return std::isnan(ratio) ? "" : format_number(ratio) + "×";
}

std::vector<std::string> format_limits(const CaseResult& result) {
  std::vector<std::string> lines;
  if (result.metrics.empty()) {
    return lines;
  }
  for (const Limit& limit : result.check.limits) {
    const double value = value_of(result.metrics, limit.metric);
    const bool holds = within(value, limit.bound, limit.value);
    const char* const if_ceiling = holds ? "≤" : "≰";
    const char* const if_floor = holds ? "≥" : "≱";
    lines.push_back(fmt::format("{} {:.3g} {} {:g}", limit.metric, value,
                                limit.bound == Bound::at_most ? if_ceiling : if_floor,
                                limit.value));
  }
  for (const Metric& metric : result.metrics) {
    if (std::ranges::count(result.check.limits, metric.name, &Limit::metric) == 0) {
      lines.push_back(fmt::format("{} {:.4g}", metric.name, metric.value));
    }
  }
  return lines;
}

std::string format_status(Status status) {
  std::string name = name_of(status);
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string machine_name(const Machine& machine) {
  return machine.gpu.empty() ? fmt::format("{}, {} threads", machine.cpu, machine.threads)
                             : machine.gpu;
}

std::string count_statuses(std::span<const Results> runs) {
  std::map<Status, int> counts;
  for (const Results& run : runs) {
    for (const CaseResult* const result : cases_of(run)) {
      ++counts[result->status];
    }
  }
  std::vector<std::string> parts{fmt::format("{} passed", counts[Status::passed])};
  for (const auto& [status, count] : counts) {
    if (status != Status::passed && status != Status::not_applicable) {
      parts.push_back(fmt::format("{} {}", count, format_status(status)));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool is_problem(Status status) {
  return status != Status::passed && status != Status::skipped && status != Status::not_applicable;
}

}  // namespace twinbench::bench
