#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/report/figures.hpp"
#include "bench/report/report.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

std::string cell(const Json& value) {
  if (value.is_null() || (value.is_number_float() && std::isnan(value.get<double>()))) {
    return "";
  }
  if (value.is_number_float()) {
    return fmt::format("{:.7g}", value.get<double>());
  }
  if (value.is_number()) {
    return value.dump();
  }
  const std::string text = io::plain_text(value);
  // A spreadsheet would run text that starts like a formula.
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) {
    quoted.append(letter == '"' ? 2 : 1, letter);
  }
  return quoted + '"';
}

Json row_of(const Results& run, const ExperimentResult& experiment, const CaseResult& result,
            PointCases point) {
  const Figures figures = figures_of(result, point, run.bandwidth);
  Json row{{"experiment", experiment.name},
           {"algorithm", experiment.algorithm},
           {"input", result.input},
           {"variant", result.variant},
           {"kind", name_of(result.kind)},
           {"device", name_of(result.device)},
           {"status", name_of(result.status)},
           {"message", result.message},
           {"item", result.work.item},
           {"items", result.work.items},
           {"samples", result.device_seconds.size()},
           {"seconds_per_item", figures.device.middle},
           {"seconds_per_item_q1", figures.device.low},
           {"seconds_per_item_q3", figures.device.high},
           {"end_to_end_seconds_per_item", figures.end_to_end.middle},
           {"speedup_over_reference", figures.reference.ratio.middle},
           {"speedup_over_cpu", figures.cpu.ratio.middle},
           {"speedup_over_peer", figures.peer.ratio.middle},
           {"peer", figures.peer.over},
           {"bytes_per_second", figures.bytes_per_second},
           {"share_of_copy", figures.share_of_copy},
           {"share_of_link", figures.share_of_link},
           {"id", result.id},
           {"machine", run.machine.key},
           {"commit", run.commit}};
  for (const auto& [name, value] : result.parameters.items()) {
    row["parameter_" + name] = value;
  }
  for (const Metric& metric : result.metrics) {
    row["metric_" + metric.name] = metric.value;
  }
  return row;
}

}  // namespace

std::string render_csv(std::span<const Results> runs) {
  std::vector<Json> rows;
  Json columns = Json::object();  // Its keys are those of all rows, in order of first use.
  for (const Results& run : runs) {
    for (const ExperimentResult& experiment : run.experiments) {
      for (const PointCases point : points_of(experiment)) {
        for (const CaseResult& result : point) {
          columns.update(rows.emplace_back(row_of(run, experiment, result, point)));
        }
      }
    }
  }
  const auto line = [&](const auto& value_in) {
    std::vector<std::string> cells;
    for (const auto& [name, unused] : columns.items()) {
      cells.push_back(cell(value_in(name)));
    }
    return fmt::format("{}\n", fmt::join(cells, ","));
  };
  std::string text = line([](const std::string& name) { return Json(name); });
  for (const Json& row : rows) {
    text += line([&](const std::string& name) { return row.value(name, Json()); });
  }
  return text;
}

}  // namespace twinbench::bench
