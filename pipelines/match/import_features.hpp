#pragma once

#include <span>

#include "io/colmap_database.hpp"
#include "io/photo_folder.hpp"
#include "pipelines/match/match_folder.hpp"

namespace twinbench::pipelines {

/// Extracts or reads, on all cores, the features of those images that the database lacks, and adds
/// them. An image's id is its place in `images`, from 1. Returns why each unreadable one was left
/// out.
std::vector<std::string> import_features(std::span<const io::FolderImage> images,
                                         const MatchOptions& options, io::ColmapDatabase& database);

/// Extracts or reads the images that the first rank hands out.
void help_import_features(const MatchOptions& options);

}  // namespace twinbench::pipelines
