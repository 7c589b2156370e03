#pragma once

#include <filesystem>

#include "pipelines/match/match_folder.hpp"

namespace twinbench::pipelines {

/// Has COLMAP place the photos of the output folder's database. Makes `sparse` there, whole or not
/// at all, with the model of the most photos as `0`. COLMAP's output goes to colmap.log.
void run_mapper(const std::filesystem::path& colmap, const MatchOptions& options);

}  // namespace twinbench::pipelines
