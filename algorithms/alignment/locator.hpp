#pragma once

#include <memory>
#include <span>
#include <vector>

#include "algorithms/alignment/alignment.hpp"

/// The published search, which finds each patch's centre to a whole pixel and knows no angle.
///
/// 1. A window of the scene is cut into cells of 4x4 pixels, each with its rounded mean.
/// 2. At each cell, the cells within a quarter of the patch's radius give a mean m and the signed
///    roots r2, r3 and r4 of their central moments. (r2/m, r3/r2, r4/r2) does not change with the
///    gain; the similarity is 1 / (1 + its distance from the patch's).
/// 3. A cell is a candidate if its similarity exceeds the mean of those around it by a margin.
/// 4. At each pixel of a candidate, the means along circles of radius 0 to n are correlated with
///    the patch's. A pixel belongs to the circle nearest to it. The first of the best wins.
namespace twinbench::alignment {

inline constexpr int cell_side = 4;
inline constexpr int threshold_reach = 7;  ///< In cells, each way, within the window.
inline constexpr double threshold_margin = 0.005;

/// The part of a patch that a turn keeps inside it.
struct Disc {
  int x = 0;
  int y = 0;
  int radius = 0;

  /// The largest radius is the one whose tile still fits into shared memory.
  explicit Disc(Rect patch)
      : x(patch.x + (patch.width - 1) / 2),
        y(patch.y + (patch.height - 1) / 2),
        radius(std::min((patch.shorter_side() - 1) / 2, 400)) {}

  [[nodiscard]] int radius_in_cells() const { return std::max(radius / cell_side, 1); }
  /// The window of one cell that stands for the patch on the reference.
  [[nodiscard]] Rect taught_cell() const { return {x - 2, y - 2, cell_side, cell_side}; }
};

struct Location {
  int x = 0;
  int y = 0;
  float correlation = -1;  ///< -1 if no cell was a candidate.
};

class Locator {
 public:
  Locator() = default;
  virtual ~Locator() = default;
  Locator(const Locator&) = delete;
  Locator& operator=(const Locator&) = delete;

  /// Each patch has a window, not empty, of the pixels at which its disc's centre may lie.
  virtual std::vector<Location> locate(Stream stream, Picture scene,
                                       std::span<const Rect> windows) = 0;

  /// The last call's candidates for a patch, as indices of cells, row by row.
  [[nodiscard]] virtual std::vector<int> candidate_cells(int patch) const = 0;
};

/// Fits a pose to the locations. Unless `as_published` is set, the tuned search then checks and
/// sharpens it on the CPU. Throws BadInput for one patch, or for all instances.
std::unique_ptr<Aligner> make_published_aligner(const Pattern& pattern,
                                                std::unique_ptr<Locator> locator);

}  // namespace twinbench::alignment
