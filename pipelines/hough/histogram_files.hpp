#pragma once

#include <filesystem>

#include "algorithms/hough/hough.hpp"

namespace twinbench::pipelines {

/// CSV: each cell that is not 0, by its bins and by its angle and r.
void write_sparse(const std::filesystem::path& path, const hough::Histogram& histogram);

/// A row for each angle, without the votes outside the range: NumPy's format for .npy, else CSV.
void write_dense(const std::filesystem::path& path, const hough::Histogram& histogram);

/// UHI's JSON with double storage. Votes outside the range are in the r axis's flow bins.
void write_uhi(const std::filesystem::path& path, const hough::Histogram& histogram);

}  // namespace twinbench::pipelines
