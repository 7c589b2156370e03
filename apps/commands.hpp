#pragma once

#include "apps/command_line.hpp"
#include "bench/suite.hpp"

namespace twinbench::apps {

Command add_list(CLI::App& app, const bench::Suites& suites);
Command add_run(CLI::App& app, const bench::Suites& suites);
Command add_verify(CLI::App& app, const bench::Suites& suites);
Command add_report(CLI::App& app);
Command add_reproduce(CLI::App& app, const bench::Suites& suites);
Command add_compare(CLI::App& app);
Command add_gate(CLI::App& app);
Command add_calibrate(CLI::App& app);
Command add_profile(CLI::App& app, const bench::Suites& suites);

/// The commands above, for any set of suites.
std::vector<Command> add_harness_commands(CLI::App& app, const bench::Suites& suites);

Command add_laplacian(CLI::App& app);
Command add_match(CLI::App& app);
Command add_reconstruct(CLI::App& app);
Command add_station(CLI::App& app);
Command add_align(CLI::App& app);
Command add_hough(CLI::App& app);
Command add_convcache(CLI::App& app);

}  // namespace twinbench::apps
