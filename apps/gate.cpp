#include <random>

#include "apps/commands.hpp"
#include "apps/comparing.hpp"
#include "apps/progress.hpp"
#include "bench/experiment.hpp"
#include "bench/fresh_process.hpp"
#include "bench/interruption.hpp"
#include "io/process.hpp"

namespace twinbench::apps {
namespace {

struct GateArguments {
  std::array<std::string, 2> programs;
  std::vector<std::string> experiments;
  std::vector<std::string> base_experiments;
  std::string filter;
  bench::GateSettings settings;
  Conclusion conclusion;
};

struct Interrupted : std::exception {};

bench::Comparison run(const GateArguments& arguments) {
  std::array<std::filesystem::path, 2> programs;
  std::ranges::transform(arguments.programs, programs.begin(), [](const std::string& name) {
    const std::optional<std::filesystem::path> found = io::find_program(name, {{"."}});
    return found ? *found : throw BadInput(fmt::format("'{}' is not a program", name));
  });
  const bench::Interruption interruption;
  Progress progress;
  int count = 0;
  const auto measure = [&](bench::Side side, const std::vector<std::string>& ids) {
    progress.show(ids.empty()
                      ? fmt::format("process {} of {}", ++count, 2 * arguments.settings.processes)
                      : fmt::format("running {} cases again: process {} of {}", ids.size(), ++count,
                                    6 * arguments.settings.processes));
    std::vector<std::string> words{"--filter",
                                   ids.empty() ? arguments.filter : bench::pattern_for(ids)};
    const bool has_own = side == bench::Side::base && !arguments.base_experiments.empty();
    std::ranges::copy(has_own ? arguments.base_experiments : arguments.experiments,
                      std::back_inserter(words));
    auto results =
        bench::run_in_fresh_process(programs.at(static_cast<std::size_t>(side)), words, true);
    if (!results || bench::Interruption::requested()) {
      throw Interrupted();
    }
    return std::move(*results);
  };
  Random random(std::random_device{}());
  return run_gate(measure, arguments.settings, random);
}

}  // namespace

Command add_gate(CLI::App& app) {
  const auto arguments = std::make_shared<GateArguments>();
  CLI::App& command =
      *app.add_subcommand("gate", "Run two builds in turn, and fail if the new one is worse");
  command.add_option("BASE", arguments->programs[0], "The earlier program")->required();
  command.add_option("NEW", arguments->programs[1], "The new program")->required();
  command.add_option("EXPERIMENT", arguments->experiments, "Experiment files (JSON)")->required();
  command
      .add_option("--base-experiment", arguments->base_experiments,
                  "The base runs these files instead; give it once for each")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command.add_option("--filter", arguments->filter, "Only cases whose id matches")
      ->type_name("REGEX");
  add_gate_settings(command, arguments->settings);
  arguments->conclusion.add_options(command);
  return {&command, [arguments] {
            try {
              return arguments->conclusion.draw(run(*arguments));
            } catch (const Interrupted&) {
              return Exit::interrupted;
            }
          }};
}

}  // namespace twinbench::apps
