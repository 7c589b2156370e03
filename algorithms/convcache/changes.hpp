#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "algorithms/common/host_device.hpp"
#include "algorithms/convcache/convcache.hpp"

/// The tuned variants hold a copy of the frame, and refresh it cell by cell where the new frame has
/// moved too far from it. A tile of any layer is computed anew, from that layer's input, if it can
/// see a refreshed cell. The outputs are therefore always exactly those of the held frame, and no
/// error can build up.
namespace twinbench::convcache {

inline constexpr int cell_side = 16;
/// Cells start this far before the tiles do, so that a cell with a few layers' halo still touches
/// no more tiles than it must.
inline constexpr int cell_offset = 4;

constexpr int cell_of(int pixel) { return (pixel + cell_offset) / cell_side; }
constexpr int cells_over(int pixels) { return cell_of(pixels - 1) + 1; }

/// How far some values are from those that are held.
struct Drift {
  unsigned largest = 0;
  unsigned squares = 0;

  /// The mean square is what the output's error follows. The largest difference catches small
  /// things.
  [[nodiscard]] constexpr bool exceeds(float threshold, int values) const {
    return static_cast<float>(largest) > threshold ||
           16 * static_cast<float>(squares) > threshold * threshold * static_cast<float>(values);
  }
};

/// From `first` to `last`, or nothing if `first` is the larger.
struct Reach {
  int first = 1 << 30;
  int last = -1;

  constexpr void include(Reach other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

/// The cells that each row and each column of a tensor's tiles can see.
struct TileReach {
  std::vector<Reach> rows;
  std::vector<Reach> columns;
};

/// The side of the squares of outputs that a layer computes together. Their rounding depends on all
/// the inputs of the square.
using PatchSide = int (*)(const Layer&);
constexpr int single_pixels(const Layer& /*layer*/) { return 1; }

/// For every tensor of a fused network.
std::vector<TileReach> tile_reaches(const Network& network, int tile_width, int tile_height,
                                    PatchSide patch_side = single_pixels);

/// `cells` has a byte for each cell, 1 if it was refreshed. A tile that sees much of the frame is
/// not worth a search, and goes by `any`.
constexpr bool sees_change(Reach rows, Reach columns, const std::uint8_t* cells, int pitch,
                           bool any) {
  constexpr int most_searched = 256;
  if (!any || rows.last < 0 || columns.last < 0) {
    return false;
  }
  if ((rows.last - rows.first + 1) * (columns.last - columns.first + 1) > most_searched) {
    return true;
  }
  unsigned seen = 0;
  for (int row = rows.first; row <= rows.last && seen == 0; ++row) {
    for (int column = columns.first; column <= columns.last; ++column) {
      seen |= cells[row * pitch + column];
    }
  }
  return seen != 0;
}

/// Tells what was recomputed, in tiles of 16x16 of the last layer that has at least half the
/// frame's width, or else of the first.
class ActivityMap {
 public:
  explicit ActivityMap(const Network& network, PatchSide patch_side = single_pixels);
  [[nodiscard]] Activity of(std::span<const std::uint8_t> cells) const;

 private:
  int pitch_;
  TileReach reach_;
};

}  // namespace twinbench::convcache
