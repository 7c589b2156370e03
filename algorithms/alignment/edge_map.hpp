#pragma once

#include <cstddef>

#include "algorithms/alignment/model.hpp"
#include "algorithms/common/buffer.hpp"

namespace twinbench::alignment {

/// The edges of one level, amid a margin of zeros that is wide enough for every probe, so that a
/// patch which hangs over the picture's edge needs no special case.
class EdgeMap {
 public:
  /// Keeps the margin zero. `overrun` positions past the last may be read as well.
  void shape(Stream stream, Memory memory, const Model& model, Picture level, int overrun) {
    if (level.bounds() == bounds_) {
      return;
    }
    bounds_ = {};
    margin_ = 0;
    for (const PatchModel& patch : model.patches) {
      margin_ = std::max(margin_, patch.probe.reach);
    }
    pitch_ = level.width + margin_;
    edges_.reserve(memory, static_cast<std::size_t>(pitch_) * (level.height + 2 * margin_) +
                               margin_ + overrun);
    fill(stream, edges_.region(), 0);
    bounds_ = level.bounds();
  }

  [[nodiscard]] int pitch() const { return pitch_; }
  [[nodiscard]] Edge* at(int x, int y) const {
    return edges_.data() + static_cast<std::ptrdiff_t>(y + margin_) * pitch_ + margin_ + x;
  }

 private:
  Rect bounds_;
  int margin_ = 0;
  int pitch_ = 0;
  Buffer<Edge> edges_;
};

}  // namespace twinbench::alignment
