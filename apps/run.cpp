#include "apps/commands.hpp"
#include "apps/timed_run.hpp"
#include "bench/report/report.hpp"

namespace twinbench::apps {

Command add_run(CLI::App& app, const bench::Suites& suites) {
  const auto selection = std::make_shared<Selection>();
  const auto timed = std::make_shared<TimedRun>();
  CLI::App* const command =
      app.add_subcommand("run", "Verify and time experiments, and write results and reports");
  selection->add_options(*command);
  timed->add_options(*command);
  return {command, [selection, timed, &suites] {
            return timed->run(*selection, suites, [](const bench::Results& results) {
              return bench::render_terminal({&results, 1});
            });
          }};
}

}  // namespace twinbench::apps
