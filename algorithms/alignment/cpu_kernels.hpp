#pragma once

#include <cstdint>

#include "algorithms/alignment/model.hpp"
#include "algorithms/common/buffer.hpp"

/// The SIMD loops of the tuned CPU search.
namespace twinbench::alignment {

/// Owns all levels of a pyramid but the first.
class HostPyramid {
 public:
  void build(Picture picture, int levels);
  [[nodiscard]] const Pyramid& levels() const { return levels_; }

 private:
  Pyramid levels_;
  std::array<Bytes, most_levels> pixels_;
};

/// Writes row `y` of the level above `finer`.
void halve_row(Picture finer, int y, std::uint8_t* halved);

/// Writes the edges of row `y`, but for its first and last pixel. `y` is not the first or last row.
void edge_row(Picture picture, int y, Edge* edges);

/// `correlate_row` reads and writes up to this many positions past the end of a row.
inline constexpr int correlation_overrun = 64;

/// The best rank over all angles, for `count` positions from `edges` on.
void correlate_row(const Probe& probe, const Edge* edges, int pitch, int count, int* ranks);

PassSums sum_pass(const Pass& pass, const SampleBlock* blocks, int count);

}  // namespace twinbench::alignment
