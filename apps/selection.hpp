#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "apps/command_line.hpp"
#include "bench/runner.hpp"

namespace twinbench::apps {

/// The cases that a command is asked for.
class Selection {
 public:
  explicit Selection(std::vector<std::string> files = {}, std::string filter = "")
      : files_(std::move(files)), filter_(std::move(filter)) {}

  void add_options(CLI::App& command);
  [[nodiscard]] std::vector<bench::Experiment> load(const bench::Suites& suites) const;
  [[nodiscard]] Selection narrowed_to(std::string filter) const {
    return Selection(files_, std::move(filter));
  }
  /// The last words of a command line that asks for the same.
  [[nodiscard]] std::vector<std::string> arguments() const;

 private:
  std::vector<std::string> files_;
  std::string filter_;
};

/// Runs with progress on standard error.
bench::Results run_with_progress(const std::vector<bench::Experiment>& experiments,
                                 bench::RunOptions options);

/// The gravest thing that happened.
Exit exit_status_of(const bench::Results& results);

}  // namespace twinbench::apps
