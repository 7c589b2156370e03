#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/report/figures.hpp"

/// Comparisons are pure functions of two results. docs/compare.md gives the rules.
namespace twinbench::bench {

/// Gravest first.
enum class Change : std::uint8_t {
  wrong,
  less_precise,
  slower,
  missing,
  inconclusive,
  faster,
  same
};

constexpr bool fails(Change change) { return change < Change::inconclusive; }

std::string name_of(Change change);

struct CompareSettings {
  double level = 0.05;  ///< The chance allowed for any false difference, over all cases.
  double gpu_floor = 0.025;
  double cpu_floor = 0.1;
  double floor_seconds = 5e-7;  ///< For a whole sample.
  Clock clock = Clock::device;
  bool across_machines = false;
  bool across_inputs = false;
};

struct CaseChange {
  std::string id;
  Change change = Change::inconclusive;
  std::string reason;
  /// Per item, and only if the times were compared.
  double base_seconds = no_figure;
  double new_seconds = no_figure;
  double ratio = no_figure;        ///< New over base: the median over all pairs of processes.
  double probability = no_figure;  ///< Corrected for the number of cases.
  double floor = 0;                ///< Relative: the larger of the two floors.
};

struct Comparison {
  std::string base_build;
  std::string new_build;
  std::vector<CaseChange> cases;
  std::vector<std::string> notes;
};

/// Cases that are skipped on both sides are left out.
Comparison compare(const Results& base, const Results& candidate, const CompareSettings& settings);

}  // namespace twinbench::bench
