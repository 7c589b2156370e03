#pragma once

#include <span>

#include "algorithms/convcache/convcache.hpp"
#include "bench/suite.hpp"

namespace twinbench::suites {

struct RunnerRow {
  convcache::Variant variant;
  /// A variant is given only as many frames as take this many multiplications, but at least two.
  double affordable_work = 0;
};

std::unique_ptr<bench::Workload> load_convcache_workload(const bench::Job& job,
                                                         std::span<const RunnerRow> rows);

}  // namespace twinbench::suites
