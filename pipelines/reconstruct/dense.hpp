#pragma once

#include "io/colmap_model.hpp"
#include "pipelines/reconstruct/reconstruct.hpp"

namespace twinbench::pipelines {

/// Writes dense.ply: the points on whose depth three views agree, or both if there are only two.
/// Each view's depths are kept in the folder `depth` until then, and are not worked out twice.
void write_dense_cloud(const io::SparseModel& model, const ReconstructOptions& options);

}  // namespace twinbench::pipelines
