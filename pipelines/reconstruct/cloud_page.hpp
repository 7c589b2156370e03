#pragma once

#include <filesystem>

#include "io/colmap_model.hpp"
#include "io/ply.hpp"
#include "pipelines/reconstruct/reconstruct.hpp"

namespace twinbench::pipelines {

/// Writes cloud.html, which holds the cameras and a sample of the folder's PLY files.
void write_cloud_page(const io::SparseModel& model, const ReconstructSummary& summary,
                      const std::filesystem::path& folder);

}  // namespace twinbench::pipelines
