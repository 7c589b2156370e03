#include <fmt/core.h>

#include "apps/commands.hpp"
#include "apps/selection.hpp"
#include "bench/report/report.hpp"

namespace twinbench::apps {

Command add_verify(CLI::App& app, const bench::Suites& suites) {
  const auto selection = std::make_shared<Selection>();
  CLI::App* const command =
      app.add_subcommand("verify", "Check experiments for correctness, without timing them");
  selection->add_options(*command);
  return {command, [selection, &suites] {
            const bench::Results results = run_with_progress(
                selection->load(suites), {.mode = bench::Mode::verify, .measure_copies = false});
            fmt::print("{}", bench::render_terminal({&results, 1}));
            return exit_status_of(results);
          }};
}

}  // namespace twinbench::apps
