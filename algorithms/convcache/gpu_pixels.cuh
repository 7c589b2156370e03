#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "algorithms/convcache/changes.hpp"

/// A frame's pixels, each packed into a word.
namespace twinbench::convcache {

__device__ inline unsigned load_pixel(const std::uint8_t* __restrict__ frame, int pixel,
                                      int channels) {
  const std::uint8_t* const bytes = frame + static_cast<std::ptrdiff_t>(pixel) * channels;
  unsigned packed = 0;
#pragma unroll
  for (int channel = 0; channel < 4; ++channel) {
    packed |=
        channel < channels ? static_cast<unsigned>(__ldg(bytes + channel)) << (8 * channel) : 0;
  }
  return packed;
}

__device__ inline unsigned byte_of(unsigned pixel, int channel) {
  return pixel >> (8 * channel) & 255;
}

__device__ inline void add_difference(Drift& drift, unsigned pixel, unsigned held) {
  const unsigned differences = __vabsdiffu4(pixel, held);
  drift.squares = __dp4a(differences, differences, drift.squares);
  const unsigned larger = __vmaxu2(differences & 0x00FF00FF, differences >> 8 & 0x00FF00FF);
  drift.largest = max(drift.largest, max(larger & 0xFFFF, larger >> 16));
}

__device__ inline void add_difference(Drift& drift, uint4 words, uint4 held) {
  add_difference(drift, words.x, held.x);
  add_difference(drift, words.y, held.y);
  add_difference(drift, words.z, held.z);
  add_difference(drift, words.w, held.w);
}

__device__ inline Drift over_warp(Drift drift) {
  namespace cg = cooperative_groups;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  return {cg::reduce(warp, drift.largest, cg::greater<unsigned>()),
          cg::reduce(warp, drift.squares, cg::plus<unsigned>())};
}

}  // namespace twinbench::convcache
