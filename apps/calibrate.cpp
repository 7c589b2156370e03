#include <fmt/core.h>

#include "apps/commands.hpp"
#include "apps/comparing.hpp"
#include "bench/report/text.hpp"
#include "io/printable.hpp"

namespace twinbench::apps {
namespace {

struct CalibrateArguments {
  std::filesystem::path recording;
  double gpu_slowdown = 0.05;
  double cpu_slowdown = 0.25;
  int trials = 1000;
  bench::GateSettings settings;
};

Exit calibrate(const CalibrateArguments& arguments) {
  const bench::Results recorded = bench::load_results(arguments.recording);
  bool any = false;
  for (const Device device : {Device::gpu, Device::cpu}) {
    if (std::ranges::none_of(cases_of(recorded), [&](const bench::CaseResult* result) {
          return result->device == device && was_timed(*result);
        })) {
      continue;
    }
    any = true;
    const bool on_gpu = device == Device::gpu;
    const double slowdown = on_gpu ? arguments.gpu_slowdown : arguments.cpu_slowdown;
    const bench::GateRates rates =
        rate_gate(recorded, device, slowdown, arguments.trials, arguments.settings);
    fmt::print("{}: {} trials, resampled from {} processes\n",
               io::printable(on_gpu ? recorded.machine.gpu : recorded.machine.cpu), rates.trials,
               rates.processes);
    fmt::print("  false alarms: {:.1f} in 100\n", 100.0 * rates.false_alarms / rates.trials);
    fmt::print("  a slow-down of {:g}% in one case is caught: {:.1f} in 100\n", 100 * slowdown,
               100.0 * rates.caught / rates.trials);
    for (const auto& [id, share] : rates.caught_by_case) {
      fmt::print("    {:>5} {}\n", bench::format_share(share), io::printable(id));
    }
  }
  return any ? Exit::fine : complain("the results hold no times", Exit::bad_input);
}

}  // namespace

Command add_calibrate(CLI::App& app) {
  const auto arguments = std::make_shared<CalibrateArguments>();
  CLI::App& command = *app.add_subcommand(
      "calibrate", "Measure how often the gate errs on a machine, from recorded processes");
  add_path(command, "RESULTS", arguments->recording, "From 'run --processes 200'")->required();
  add_share(command, "--gpu-slowdown", arguments->gpu_slowdown, "To plant in a GPU case");
  add_share(command, "--cpu-slowdown", arguments->cpu_slowdown, "To plant in a CPU case");
  command.add_option("--trials", arguments->trials, "Of each kind")
      ->check(CLI::Range(1, 1000000))
      ->capture_default_str();
  add_gate_settings(command, arguments->settings);
  return {&command, [arguments] { return calibrate(*arguments); }};
}

}  // namespace twinbench::apps
