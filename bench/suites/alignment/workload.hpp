#pragma once

#include <span>

#include "algorithms/alignment/alignment.hpp"
#include "bench/suite.hpp"

namespace twinbench::suites {

struct AlignerRow {
  alignment::Variant variant;
  std::size_t affordable_scenes = SIZE_MAX;  ///< A slow variant takes only so many.
};

std::unique_ptr<bench::Workload> load_alignment_workload(const bench::Job& job,
                                                         std::span<const AlignerRow> rows);

}  // namespace twinbench::suites
