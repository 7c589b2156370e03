#pragma once

#include <cuda_pipeline.h>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/convcache/gpu_tiles.cuh"

/// What the convolutions on tensor cores share. Each is a matrix product whose rows are the 64
/// pixels of a tile and whose columns are output channels. A group of four warps takes a tile.
namespace twinbench::convcache {

inline constexpr int group_threads = 128;
inline constexpr int most_groups = 4;

/// The tensor cores count shared memory in these.
using Chunk = uint4;

/// How a tile's input lies in shared memory. It is stored once, with its halo: a tap is only
/// another starting address. Within a row, columns are sorted by their remainder by the stride, so
/// that a tap's eight pixels are neighbours.
struct Geometry {
  Window down;
  Window across;
  int taps = down.size * across.size;
  int rows = (gpu_tile_side - 1) * down.stride + down.extent();
  int columns = (gpu_tile_side - 1) * across.stride + across.extent();
  int phase_width = divide_up(columns, across.stride);
  int pitch = phase_width * across.stride;

  constexpr Geometry(Window vertical, Window horizontal) : down(vertical), across(horizontal) {}

  [[nodiscard]] constexpr int place(int row, int column) const {
    return row * pitch + column % across.stride * phase_width + column / across.stride;
  }
  [[nodiscard]] constexpr int tap_offset(int tap) const {
    return place(tap / across.size * down.dilation, tap % across.size * across.dilation);
  }
};

/// Whether it is one matrix product, and its halo small enough to try.
inline bool suits_tensor_cores(const Layer& layer) {
  constexpr int longest_span = 64;
  return layer.groups == 1 && std::max({layer.down.extent(), layer.across.extent(),
                                        layer.down.stride, layer.across.stride}) <= longest_span;
}

/// Copies a chunk or a word to shared memory, or writes zeros.
template <typename T>
__device__ void start_copy(T* target, const T* source, bool real = true) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(target));
  if constexpr (std::is_same_v<T, Chunk>) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(source),
                 "r"(real ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(address), "l"(source),
                 "r"(real ? 4 : 0)
                 : "memory");
  }
#else
  *target = real ? *source : T{};
#endif
}

/// The whole block takes part.
__device__ inline void start_copying(Chunk* target, const Chunk* source, int count) {
  for (auto index = static_cast<int>(threadIdx.x); index < count;
       index += static_cast<int>(blockDim.x)) {
    start_copy(target + index, source + index);
  }
}

/// For each eight columns: two of them for the warp's first row of pixels, and the same for its
/// second.
template <int Columns>
using Sums = std::array<float, Columns / 2>;

/// The low word of a matrix's description for wgmma: its address, and the chunks to its next
/// channels.
__device__ inline unsigned describe(const Chunk* start, unsigned to_channels) {
  return static_cast<unsigned>(__cvta_generic_to_shared(start) >> 4 & 0x3FFF) | to_channels << 16;
}

/// The high word has the chunks to the next eight rows, and the swizzle.
__device__ inline std::uint64_t with_rows(unsigned low, std::uint64_t to_rows) {
  return low | to_rows << 32;
}

/// Keeps the compiler from moving their uses past a wgmma's fence or wait.
template <std::size_t Count>
__device__ void pin(std::array<float, Count>& sums) {
#pragma unroll
  for (float& sum : sums) {
    asm volatile("" : "+f"(sum)::"memory");
  }
}

/// A run of wgmma into `sums` lies between this and `await_products`.
template <std::size_t Count>
__device__ void open_products(std::array<float, Count>& sums) {
  pin(sums);
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
}

template <std::size_t Count>
__device__ void await_products(std::array<float, Count>& sums) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
#endif
  pin(sums);
}

/// Eight of `sums` as operands of a wgmma.
#define TWINBENCH_SUMS(n)                                                       \
  "+f"(sums[n]), "+f"(sums[(n) + 1]), "+f"(sums[(n) + 2]), "+f"(sums[(n) + 3]), \
      "+f"(sums[(n) + 4]), "+f"(sums[(n) + 5]), "+f"(sums[(n) + 6]), "+f"(sums[(n) + 7])

/// Fills the GPU once, with a row of blocks for each slice of the output channels.
template <typename Plan>
Launch resident_launch(void (*kernel)(Plan, Tiles), const Plan& plan, int groups, int slices,
                       int shared_chunks, bool early) {
  const gpu::Properties properties = gpu::properties();
  const std::size_t bytes = shared_chunks * sizeof(Chunk);
  int resident = 0;
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(properties.shared_bytes)),
             "reserving shared memory");
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel,
                                                           groups * group_threads, bytes),
             "asking for occupancy");
  const int blocks = std::max(resident * properties.multiprocessors / slices, 1);
  return [=](Stream stream, Tiles tiles) {
    launch_early(early && tiles.is_final, kernel, dim3(std::min(blocks, tiles.all), slices),
                 groups * group_threads, bytes, stream.handle, plan, tiles);
  };
}

}  // namespace twinbench::convcache
