#pragma once

#include <filesystem>

#include "apps/command_line.hpp"
#include "bench/compare/gate.hpp"

/// What `compare`, `gate` and `calibrate` share.
namespace twinbench::apps {

/// The level, the floors and the clock.
void add_compare_settings(CLI::App& command, bench::CompareSettings& settings);

/// Those, and the number of processes.
void add_gate_settings(CLI::App& command, bench::GateSettings& settings);

class Conclusion {
 public:
  void add_options(CLI::App& command);

  /// Prints the verdicts, writes the summaries if they were asked for, and gives the status of the
  /// gravest verdict.
  [[nodiscard]] Exit draw(const bench::Comparison& comparison) const;

 private:
  std::filesystem::path out_;
  bool strict_ = false;
};

}  // namespace twinbench::apps
