#pragma once

#include <cuda_fp16.h>

#include <functional>

#include "algorithms/common/hopper.cuh"
#include "algorithms/convcache/program.hpp"

namespace twinbench::convcache {

inline constexpr int gpu_tile_side = 8;
/// In fp16, channels lie in blocks of sixteen, which is one step of a tensor core.
inline constexpr int half_block_bits = 4;

/// The input has at most four channels, so its one block is of eight.
inline constexpr int half_input_block_bits = 3;

/// For storing several pairs with one instruction.
__device__ inline unsigned bits_of(const __half2& pair) {
  const __half2_raw raw = pair;
  unsigned bits = 0;
  memcpy(&bits, &raw, sizeof bits);
  return bits;
}

/// The tiles of one layer that are to be computed.
struct Tiles {
  int all;
  const int2* corners;  ///< The first pixel of each.
  const int* listed;    ///< Null if all are.
  /// A layer reads its list while earlier layers are still running. So the one that follows the
  /// listing must not start early, and then no later one can start too soon.
  bool is_final = true;

  [[nodiscard]] __device__ int count() const { return listed == nullptr ? all : *listed; }
  /// Past the end of the list, it is that of some tile.
  [[nodiscard]] __device__ int2 corner(int index) const { return corners[min(index, all - 1)]; }
};

using Launch = std::function<void(Stream, Tiles)>;

/// Empty if the layer is not for tensor cores, or does not fit into shared memory.
Launch tensor_core_launch(const Layer& layer, const Step<__half>& step, Arena& arena,
                          bool allow_wgmma);
Launch tensor_core_launch(const Layer& layer, const Step<float>& step, Arena& arena,
                          bool allow_wgmma);

}  // namespace twinbench::convcache
