#include <opencv2/core/utility.hpp>

#include "apps/commands.hpp"
#include "bench/embedded.hpp"
#include "bench/suites/suites.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): only a faulty table of options throws
int main(int argc, char** argv) {
  using namespace twinbench;
  // So that a lack of memory is reported alike wherever it shows.
  cv::redirectError([](int code, const char* /*function*/, const char* /*message*/,
                       const char* /*file*/, int /*line*/, void* /*data*/) {
    return code == cv::Error::StsNoMem ? throw std::bad_alloc() : 0;
  });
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
