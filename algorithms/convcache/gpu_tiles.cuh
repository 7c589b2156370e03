#pragma once

#include <cuda_fp16.h>

#include <functional>

#include "algorithms/convcache/program.hpp"

namespace twinbench::convcache {

inline constexpr int gpu_tile_side = 8;
/// In fp16, channels lie in blocks of sixteen, which is one step of a tensor core.
inline constexpr int half_block_bits = 4;

/// The tiles of one layer that are to be computed: those listed, or without a list all.
struct Tiles {
  int across;
  int all;
  const int* list;
  const int* listed;

  [[nodiscard]] __device__ int count() const { return list == nullptr ? all : *listed; }
  /// The first pixel.
  [[nodiscard]] __device__ int2 corner(int index) const {
    const int tile = list == nullptr ? index : list[index];
    return {tile % across * gpu_tile_side, tile / across * gpu_tile_side};
  }
};

using Launch = std::function<void(Stream, Tiles)>;

/// Empty if the layer is not for tensor cores, or does not fit into shared memory.
Launch tensor_core_launch(const Layer& layer, const Step<__half>& step, Arena& arena,
                          bool allow_wgmma);

}  // namespace twinbench::convcache
