#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipelines/match/match_folder.hpp"

namespace twinbench::pipelines {

struct ReconstructOptions {
  MatchOptions match;  ///< With the folder of photos, the output folder, and where progress goes.
  std::string colmap = "colmap";
  bool dense = false;
  int dense_size = 1600;  ///< Photos with a longer side are scaled down for stereo.
};

struct ReconstructSummary {
  std::size_t photos = 0;
  std::vector<std::string> unplaced;
  std::vector<std::string> unreadable;  ///< Why each of those that could not be read could not.
  std::size_t further_models = 0;       ///< Groups of photos that do not join the first.
  std::size_t sparse_points = 0;
  double reprojection_error = 0;
  std::optional<std::uint64_t> dense_points;
  std::vector<std::string> reused;  ///< The stages that an earlier run had finished.
};

/// Writes a COLMAP workspace, sparse.ply, dense.ply and cloud.html into the output folder, going on
/// from what an earlier run of the same job has finished. Throws BadInput or Missing.
ReconstructSummary reconstruct(const ReconstructOptions& options);

}  // namespace twinbench::pipelines
