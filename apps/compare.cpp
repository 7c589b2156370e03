#include "apps/commands.hpp"
#include "apps/comparing.hpp"

namespace twinbench::apps {
namespace {

struct CompareArguments {
  std::filesystem::path base;
  std::filesystem::path candidate;
  bench::CompareSettings settings;
  Conclusion conclusion;
};

}  // namespace

Command add_compare(CLI::App& app) {
  const auto arguments = std::make_shared<CompareArguments>();
  CLI::App& command = *app.add_subcommand(
      "compare", "Judge new results against earlier ones, for time and precision");
  add_path(command, "BASE", arguments->base, "The earlier results.json")->required();
  add_path(command, "NEW", arguments->candidate, "The new results.json")->required();
  add_compare_settings(command, arguments->settings);
  command.add_flag("--across-machines", arguments->settings.across_machines,
                   "Compare times even if the machines differ");
  arguments->conclusion.add_options(command);
  return {&command, [arguments] {
            return arguments->conclusion.draw(compare(bench::load_results(arguments->base),
                                                      bench::load_results(arguments->candidate),
                                                      arguments->settings));
          }};
}

}  // namespace twinbench::apps
