// Brute force on the int8 tensor cores of any GPU from Turing on. A warp keeps 64 queries in
// registers while the other image streams through shared memory.

#include <cuda_pipeline.h>

#include <cuda/std/array>

#include "algorithms/matching/factories.hpp"
#include "algorithms/matching/quarter.cuh"

namespace twinbench::matching {
namespace {

using cuda::std::array;

constexpr int lane_rows = 8;
constexpr int warp_queries = lane_rows * quads;
constexpr int block_threads = 128;
constexpr int block_queries = block_threads / warp_lanes * warp_queries;
static_assert(block_queries == portable_block_queries);
constexpr int tile_targets = image_alignment;
static_assert(tile_targets == block_threads && key_window % tile_targets == 0);

struct Tile {
  array<uint4, std::size_t{tile_targets} * descriptor_chunks> chunks;
  array<int, tile_targets> key_offsets;

  /// Odd targets have their halves swapped, so that two neighbours' reads hit different banks.
  __device__ uint4& chunk(int target, int index) {
    return chunks[target * descriptor_chunks + (index ^ (target % 2 * quad))];
  }
};

__device__ void start_loading(Tile& tile, const Search& search, const int* key_offsets, int first) {
  const int thread = static_cast<int>(threadIdx.x);
#pragma unroll
  for (int round = 0; round < descriptor_chunks; ++round) {
    const int item = thread + round * block_threads;
    __pipeline_memcpy_async(&tile.chunk(item / descriptor_chunks, item % descriptor_chunks),
                            search.descriptor(first) + item, sizeof(uint4));
  }
  __pipeline_memcpy_async(&tile.key_offsets[thread], key_offsets + first + thread, sizeof(int));
  __pipeline_commit();
}

__device__ void search_tile(Tile& tile, int first_target, const array<Quarter, lane_rows>& queries,
                            array<BestKeys, lane_rows>& keys) {
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
  const array<BestKeys, lane_rows> before = keys;
#pragma unroll 4
  for (int first = 0; first < tile_targets; first += quads) {
    const int row = first + lane / quad;
    const Quarter target{tile.chunk(row, lane % quad), tile.chunk(row, lane % quad + quad)};
#pragma unroll
    for (int upper = 0; upper < lane_rows; upper += 2) {
      add_targets(&queries[upper], target, &tile.key_offsets[first], &keys[upper]);
    }
  }
#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    keys[row].note_window(before[row].best, first_target);
  }
}

__global__ void __launch_bounds__(block_threads, 3)
    search_exactly(Search search, Slicing slicing, const int* key_offsets) {
  __shared__ array<Tile, 2> tiles;
  TaskView task = search.view(static_cast<int>(blockIdx.y));
  task.target = slicing.of(task.target);
  const int block_first = static_cast<int>(blockIdx.x) * block_queries;
  if (block_first >= task.queries) {
    return;
  }
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
  const int warp_first = block_first + static_cast<int>(threadIdx.x) / warp_lanes * warp_queries;
  const auto query_of = [&](int row) { return warp_first + row * quads + lane / quad; };

  array<Quarter, lane_rows> queries{};
#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    queries[row] =
        Quarter::of(search.descriptor(task.feature(min(query_of(row), task.queries - 1))));
  }

  // One tile loads while the one before it is searched.
  array<BestKeys, lane_rows> keys{};
  if (task.target.count > 0) {
    start_loading(tiles[0], search, key_offsets, task.target.first);
  }
  for (int first = 0, turn = 0; first < task.target.count; first += tile_targets, turn ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (first + tile_targets < task.target.count) {
      start_loading(tiles[turn ^ 1], search, key_offsets, task.target.first + first + tile_targets);
    }
    if (warp_first < task.queries) {
      search_tile(tiles[turn], first, queries, keys);
    }
  }

#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    slicing.answer(search, task, query_of(row), keys[row].join(queries[row].norm()));
  }
}

}  // namespace

void ExactMatcher::search_many(Stream stream, const Search& search) {
  search_in_slices(stream, search, block_queries, [&](dim3 grid, Slicing slicing) {
    search_exactly<<<grid, block_threads, 0, stream.handle>>>(search, slicing, key_offsets());
    check_launch("search_exactly");
  });
}

std::unique_ptr<Matcher> make_gpu_exact_portable(const Parameters& parameters,
                                                 Images /*training*/) {
  return std::make_unique<ExactMatcher>(parameters);
}

}  // namespace twinbench::matching
