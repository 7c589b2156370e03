// The JSON that Google Benchmark writes, for its compare.py and for dashboards. A repetition is a
// process, so that their statistics have the same unit as ours.

#include <cmath>
#include <numeric>

#include "bench/report/figures.hpp"
#include "bench/report/report.hpp"
#include "bench/statistics.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

void add_case(Json& benchmarks, const CaseResult& result, int family) {
  const std::vector<double> seconds = seconds_of_each_process(result, Clock::device);
  const auto count = static_cast<double>(seconds.size());
  const auto entry = [&](const std::string& suffix, double per_item) {
    return Json{{"name", result.id + suffix},
                {"family_index", family},
                {"per_family_instance_index", 0},
                {"run_name", result.id},
                {"run_type", suffix.empty() ? "iteration" : "aggregate"},
                {"repetitions", seconds.size()},
                {"threads", 1},
                {"iterations",
                 suffix.empty() ? result.device_seconds.size() / seconds.size() : seconds.size()},
                {"real_time", 1e9 * per_item},
                {"cpu_time", 1e9 * per_item},
                {"time_unit", "ns"}};
  };
  const double bytes = (result.work.input_bytes + result.work.output_bytes) / result.work.items;
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    Json& added = benchmarks.emplace_back(entry("", seconds[index]));
    added.update({{"repetition_index", index}, {"items_per_second", 1 / seconds[index]}});
    if (bytes > 0) {
      added["bytes_per_second"] = bytes / seconds[index];
    }
  }
  if (seconds.size() > 1) {
    const double mean = std::reduce(seconds.begin(), seconds.end()) / count;
    const double squares =
        std::transform_reduce(seconds.begin(), seconds.end(), 0.0, std::plus(),
                              [&](double one) { return (one - mean) * (one - mean); });
    for (const auto& [name, value] : {std::pair<std::string, double>{"mean", mean},
                                      {"median", median(seconds)},
                                      {"stddev", std::sqrt(squares / (count - 1))}}) {
      benchmarks.emplace_back(entry("_" + name, value))
          .update({{"aggregate_name", name}, {"aggregate_unit", "time"}});
    }
  }
}

}  // namespace

std::string render_google_benchmark(std::span<const Results> runs) {
  Json benchmarks = Json::array();
  int family = 0;
  for (const Results& run : runs) {
    for (const CaseResult* const result : cases_of(run)) {
      if (was_timed(*result)) {
        add_case(benchmarks, *result, family++);
      }
    }
  }
  const Results& first = runs.front();
  const Json context{{"date", first.started},
                     {"host_name", first.machine.key},
                     {"executable", "twinbench " + first.commit},
                     {"num_cpus", first.machine.threads},
                     {"mhz_per_cpu", 0},
                     {"cpu_scaling_enabled", false},
                     {"caches", Json::array()},
                     {"library_build_type", "release"},
                     {"cpu", first.machine.cpu},
                     {"gpu", first.machine.gpu}};
  return io::dump_json({{"context", context}, {"benchmarks", benchmarks}}, 1) + "\n";
}

}  // namespace twinbench::bench
