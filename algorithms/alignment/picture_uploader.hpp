#pragma once

#include <array>

#include "algorithms/alignment/geometry.hpp"
#include "algorithms/common/buffer.hpp"

namespace twinbench::alignment {

/// Takes pictures from pageable memory to the GPU. The driver would pass them through pinned memory
/// on one core, at a tenth of the link's speed; this does so on all.
class PictureUploader {
 public:
  /// The driver is as quick for pinned memory, and for pictures too small to wake other cores for.
  static bool pays_for(Picture picture) {
    return picture.bounds().area() >= 1 << 22 && gpu::is_pageable(picture.data);
  }

  /// `target` gets the rows without padding. The picture may be changed once this returns.
  void upload(Stream stream, Picture picture, std::uint8_t* target);

 private:
  struct Slot {
    Bytes bytes;
    Fence sent;
  };

  /// One fills while the other crosses the link.
  std::array<Slot, 2> slots_;
};

}  // namespace twinbench::alignment
