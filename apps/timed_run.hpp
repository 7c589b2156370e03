#pragma once

#include <filesystem>
#include <string>

#include "apps/selection.hpp"

namespace twinbench::apps {

/// `--out`, whose default is a new folder, so that no run replaces an earlier one.
class OutputFolder {
 public:
  void add_option(CLI::App& command);
  [[nodiscard]] std::filesystem::path make() const;

 private:
  std::filesystem::path given_;
};

/// What `run` and `reproduce` share: timing a selection, and writing its results and reports.
class TimedRun {
 public:
  using Summary = std::function<std::string(const bench::Results&)>;

  void add_options(CLI::App& command);
  [[nodiscard]] Exit run(const Selection& selection, const bench::Suites& suites,
                         const Summary& summary) const;

 private:
  OutputFolder out_;
  int processes_ = 1;
  std::string shard_;
};

}  // namespace twinbench::apps
