#pragma once

#include "apps/command_line.hpp"
#include "bench/suite.hpp"

namespace twinbench::apps {

Command add_list(CLI::App& app, const bench::Suites& suites);
Command add_run(CLI::App& app, const bench::Suites& suites);
Command add_verify(CLI::App& app, const bench::Suites& suites);
Command add_report(CLI::App& app);

/// The commands above, for any set of suites.
inline std::vector<Command> add_harness_commands(CLI::App& app, const bench::Suites& suites) {
  return {add_list(app, suites), add_run(app, suites), add_verify(app, suites), add_report(app)};
}

Command add_laplacian(CLI::App& app);
Command add_match(CLI::App& app);
Command add_align(CLI::App& app);
Command add_hough(CLI::App& app);
Command add_convcache(CLI::App& app);

}  // namespace twinbench::apps
