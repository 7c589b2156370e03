// Brute force with wgmma, which on Hopper runs at nearly twice the rate of the portable
// instruction. That makes picking the best keys as costly as the product, so it is done in a
// cheaper way too.

#include <cuda_pipeline.h>

#include "algorithms/matching/factories.hpp"
#include "algorithms/matching/gpu_exact.cuh"
#include "algorithms/matching/wgmma.cuh"

namespace twinbench::matching {
namespace {

using cuda::std::array;

constexpr int lane_rows = 4;
constexpr int block_threads = 384;
constexpr int block_queries = block_threads / quad * lane_rows;
static_assert(block_queries <= most_block_queries);
constexpr int step_targets = 128;
constexpr int tile_targets = key_window;
constexpr int tile_alignment = 1024;
static_assert(step_targets == image_alignment);

struct alignas(tile_alignment) Tile {
  array<uint4, std::size_t{tile_targets} * descriptor_chunks> chunks;
  array<int, tile_targets> key_offsets;
};

constexpr int shared_bytes = 2 * sizeof(Tile) + tile_alignment;

/// Tracks the two best keys at about half the cost of trying each against both. Keys arrive in rows
/// of a table; only each row's maximum is tried, and each column keeps its own. The second best key
/// cannot share both its row and its column with the best, so one of the two sees it.
class KeyTable {
 public:
  static constexpr int columns = 8;
  using TwoRows = array<int, std::size_t{2} * columns>;

  __device__ KeyTable() { column_best_.fill(int{no_key}); }

  __device__ void add(const TwoRows& keys) {
    int first = keys[0];
    int second = keys[columns];
#pragma unroll
    for (int column = 0; column < columns; ++column) {
      column_best_[column] =
          __vimax3_s32(column_best_[column], keys[column], keys[columns + column]);
      first = max(first, keys[column]);
      second = max(second, keys[columns + column]);
    }
    rows.add(first, second);
  }

  [[nodiscard]] __device__ BestKeys result() const {
    BestKeys by_column;
#pragma unroll
    for (int column = 0; column < columns; column += 2) {
      by_column.add(column_best_[column], column_best_[column + 1]);
    }
    return {rows.best, max(rows.second, by_column.second), rows.window};
  }

  BestKeys rows;

 private:
  array<int, columns> column_best_{};
};

__device__ void start_loading(Tile& tile, const Search& search, const int* key_offsets,
                              const StoredImage& image, int first) {
  const int thread = static_cast<int>(threadIdx.x);
  const int targets = min(tile_targets, padded(image.count) - first);
  const uint4* const source = search.descriptor(image.first + first);
  // A round covers a multiple of eight rows, so each thread's swizzle stays the same.
  uint4* const place =
      &tile.chunks[swizzled_chunk(thread / descriptor_chunks, thread % descriptor_chunks)];
#pragma unroll
  for (int item = 0; item < tile_targets * descriptor_chunks; item += block_threads) {
    if (item + thread < targets * descriptor_chunks) {
      __pipeline_memcpy_async(place + item, source + item + thread, sizeof(uint4));
    }
  }
  if (thread < targets) {
    __pipeline_memcpy_async(&tile.key_offsets[thread], key_offsets + image.first + first + thread,
                            sizeof(int));
  }
  __pipeline_commit();
}

__device__ void search_step(const Tile& tile, int first, unsigned per_dot,
                            const array<QueryWords, lane_rows>& queries,
                            array<KeyTable, lane_rows>& tables) {
  const int2* const offsets =
      reinterpret_cast<const int2*>(&tile.key_offsets[first]) + threadIdx.x % quad;
#pragma unroll
  for (int upper = 0; upper < lane_rows; upper += 2) {
    const array<int, 64> dots = group_dot_products(queries[upper], queries[upper + 1],
                                                   &tile.chunks[swizzled_chunk(first, 0)]);
#pragma unroll
    for (std::size_t start = 0; start < step_targets / quads; start += KeyTable::columns) {
      array<KeyTable::TwoRows, 2> keys{};
#pragma unroll
      for (std::size_t pair = 0; pair < KeyTable::columns; ++pair) {
        const int2 offset = offsets[quad * (start + pair)];
#pragma unroll
        for (std::size_t row = 0; row < 2; ++row) {
          const std::size_t dot = 4 * (start + pair) + 2 * row;
          keys[row][2 * pair] = to_key(dots[dot], per_dot, offset.x);
          keys[row][2 * pair + 1] = to_key(dots[dot + 1], per_dot, offset.y);
        }
      }
      tables[upper].add(keys[0]);
      tables[upper + 1].add(keys[1]);
    }
  }
}

/// `per_dot` is `key_per_dot`. As a constant it would become a shift, on the unit that the maxima
/// need.
__global__ void __launch_bounds__(block_threads, 1)
    search_exactly(Search search, Slicing slicing, const int* key_offsets, unsigned per_dot) {
  extern __shared__ std::uint8_t shared[];  // NOLINT(modernize-avoid-c-arrays)
  Tile* const tiles =
      reinterpret_cast<Tile*>(shared + (0 - __cvta_generic_to_shared(shared)) % tile_alignment);
  TaskView task = search.view(static_cast<int>(blockIdx.y));
  task.target = slicing.of(task.target);
  const int block_first = static_cast<int>(blockIdx.x) * block_queries;
  if (block_first >= task.queries) {
    return;
  }
  if (task.target.count > 0) {
    start_loading(tiles[0], search, key_offsets, task.target, 0);
  }
  const int first_query = block_first + static_cast<int>(threadIdx.x) / quad * lane_rows;
  array<QueryWords, lane_rows> queries{};
#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    const uint4* const chunks =
        search.descriptor(task.feature(min(first_query + row, task.queries - 1)));
#pragma unroll
    for (int chunk = 0; chunk < descriptor_chunks; ++chunk) {
      queries[row][chunk] =
          reinterpret_cast<const std::uint32_t*>(chunks + chunk)[threadIdx.x % quad];
    }
  }

  // One tile loads while the one before it is searched.
  array<KeyTable, lane_rows> tables;
  for (int first = 0, turn = 0; first < task.target.count; first += tile_targets, turn ^= 1) {
    __pipeline_wait_prior(0);
    publish_to_tensor_cores();
    __syncthreads();
    if (first + tile_targets < task.target.count) {
      start_loading(tiles[turn ^ 1], search, key_offsets, task.target, first + tile_targets);
    }
    const array<KeyTable, lane_rows> before = tables;
    for (int step = 0; step < min(tile_targets, task.target.count - first); step += step_targets) {
      search_step(tiles[turn], step, per_dot, queries, tables);
    }
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      tables[row].rows.note_window(before[row].rows.best, first);
    }
  }

#pragma unroll
  for (int row = 0; row < lane_rows; ++row) {
    unsigned norm = 0;
#pragma unroll
    for (const std::uint32_t word : queries[row]) {
      norm = __dp4a(word, word, norm);
    }
    slicing.answer(search, task, first_query + row,
                   tables[row].result().join(static_cast<int>(norm)));
  }
}

class HopperExact final : public ExactMatcher {
 public:
  explicit HopperExact(const Parameters& parameters) : ExactMatcher(parameters) {
    check_cuda(cudaFuncSetAttribute(search_exactly, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    shared_bytes),
               "cudaFuncSetAttribute");
  }

 private:
  void search_many(Stream stream, const Search& search) override {
    // Small images of some sizes fill the portable kernel's blocks much better.
    const auto rows = [&](int block) { return divide_up(search.most_queries, block) * block; };
    if (2 * rows(block_queries) >= 3 * rows(portable_block_queries) &&
        search.most_targets <= 2 * key_window) {
      ExactMatcher::search_many(stream, search);
      return;
    }
    search_in_slices(stream, search, block_queries, [&](dim3 grid, Slicing slicing) {
      search_exactly<<<grid, block_threads, shared_bytes, stream.handle>>>(
          search, slicing, key_offsets(), key_per_dot);
      check_launch("search_exactly");
    });
  }
};

}  // namespace

std::unique_ptr<Matcher> make_gpu_exact(const Parameters& parameters, Images training) {
  return has_wgmma() ? std::make_unique<HopperExact>(parameters)
                     : make_gpu_exact_portable(parameters, training);
}

}  // namespace twinbench::matching
