#include "apps/commands.hpp"
#include "bench/embedded.hpp"
#include "bench/suites/suites.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): only a faulty table of options throws
int main(int argc, char** argv) {
  using namespace twinbench;
  CLI::App app("Verifies and times CPU and GPU algorithms, and runs them on your files.",
               "twinbench");
  app.set_version_flag("--version", "twinbench " + std::string(embedded::commit()));
  const bench::Suites suites = suites::all();
  std::vector<apps::Command> commands = apps::add_harness_commands(app, suites);
  commands.push_back(apps::add_laplacian(app));
  commands.push_back(apps::add_match(app));
  commands.push_back(apps::add_reconstruct(app));
  commands.push_back(apps::add_align(app));
  commands.push_back(apps::add_station(app));
  commands.push_back(apps::add_hough(app));
  commands.push_back(apps::add_convcache(app));
  return apps::run_command_line(app, commands, argc, argv);
}
