#include "apps/comparing.hpp"

#include <fmt/core.h>

#include "bench/compare/summary.hpp"

namespace twinbench::apps {

void add_compare_settings(CLI::App& command, bench::CompareSettings& settings) {
  add_share(command, "--level", settings.level, "The chance allowed for any false difference");
  add_share(command, "--gpu-floor", settings.gpu_floor, "A smaller change on the GPU is none");
  add_share(command, "--cpu-floor", settings.cpu_floor, "A smaller change on the CPU is none");
  add_share(command, "--floor-seconds", settings.floor_seconds, "So is a smaller one in a sample");
  add_choice(command, "--time", settings.clock,
             {{"device", bench::Clock::device}, {"end-to-end", bench::Clock::end_to_end}},
             "Which time to compare (default: device)");
  command.add_flag("--across-inputs", settings.across_inputs,
                   "Compare times even if the inputs or parameters differ");
}

void add_gate_settings(CLI::App& command, bench::GateSettings& settings) {
  command
      .add_option("--processes", settings.processes,
                  "Of each build; a slow-down is confirmed with twice as many")
      ->check(CLI::Range(3, 1000))
      ->capture_default_str();
  add_compare_settings(command, settings.compare);
}

void Conclusion::add_options(CLI::App& command) {
  add_path(command, "--out", out_, "Folder for summary.md and junit.xml")->type_name("DIR");
  command.add_flag("--strict", strict_, "An inconclusive case fails, with status 3");
}

Exit Conclusion::draw(const bench::Comparison& comparison) const {
  using bench::Change;
  fmt::print("{}", render_terminal(comparison));
  if (!out_.empty()) {
    write_summaries(comparison, strict_, out_);
  }
  if (comparison.cases.empty()) {
    return Exit::missing;
  }
  switch (std::ranges::min(comparison.cases, {}, &bench::CaseChange::change).change) {
    case Change::wrong:
    case Change::less_precise:
      return Exit::wrong;
    case Change::slower:
      return Exit::slower;
    case Change::missing:
      return Exit::missing;
    case Change::inconclusive:
      return strict_ ? Exit::slower : Exit::fine;
    default:
      return Exit::fine;
  }
}

}  // namespace twinbench::apps
