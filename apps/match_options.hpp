#pragma once

#include "apps/command_line.hpp"
#include "pipelines/match/match_folder.hpp"

namespace twinbench::apps {

/// How `match` and `reconstruct` extract and match.
void add_match_options(CLI::App& command, pipelines::MatchOptions& options);

}  // namespace twinbench::apps
