#pragma once

#include <filesystem>
#include <string>

#include "bench/compare/compare.hpp"

namespace twinbench::bench {

std::string render_terminal(const Comparison& comparison);

/// Writes summary.md and junit.xml. With `strict`, an inconclusive case is a failure there.
void write_summaries(const Comparison& comparison, bool strict,
                     const std::filesystem::path& folder);

}  // namespace twinbench::bench
