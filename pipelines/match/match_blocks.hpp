#pragma once

#include "pipelines/match/pair_plan.hpp"

namespace twinbench::pipelines {

/// Matches and verifies the plan's pairs that the database lacks, and adds them. Images that do not
/// fit in memory together are taken in blocks, two at a time; that does not change the result.
void match_blocks(std::span<const io::ColmapDatabase::Image> images, const PairPlan& plan,
                  const matching::Variant& variant, const MatchOptions& options,
                  io::ColmapDatabase& database, MatchSummary& summary);

/// Matches the blocks that the first rank hands out.
void help_match_blocks(const matching::Variant& variant, const MatchOptions& options);

}  // namespace twinbench::pipelines
