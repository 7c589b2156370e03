#include "apps/harness.hpp"

#include "apps/commands.hpp"

namespace twinbench {

std::vector<apps::Command> apps::add_harness_commands(CLI::App& app, const bench::Suites& suites) {
  return {add_list(app, suites), add_run(app, suites),       add_verify(app, suites),
          add_report(app),       add_reproduce(app, suites), add_compare(app),
          add_gate(app),         add_calibrate(app),         add_profile(app, suites)};
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a faulty table of options throws
int run_harness(int argc, char** argv, const bench::Suites& suites) noexcept {
  CLI::App app("Verifies and times CPU and GPU algorithms.");
  return apps::run_command_line(app, apps::add_harness_commands(app, suites), argc, argv);
}

}  // namespace twinbench
