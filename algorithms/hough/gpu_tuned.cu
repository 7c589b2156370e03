// A block keeps a tile of 32 angles in shared memory, one angle in each bank. A thread holds one
// hit and all 32 directions in registers, and at step k lane l votes at angle l XOR k. No two lanes
// then meet in a bank, however the votes crowd together, and a vote's only access to memory is its
// atomic.

#include <algorithm>
#include <array>

#include "algorithms/hough/factories.hpp"
#include "algorithms/hough/gpu_voters.cuh"

namespace twinbench::hough {
namespace {

constexpr int tile_angles = 32;
constexpr int threads = 512;

/// A task is one tile of one event's histogram, with one slice of its hits.
struct Tiling {
  int angles;
  int rows;
  int tile_rows;
  int across;
  int down;
  int slices;
};

template <typename Cell>
__global__ void __launch_bounds__(threads)
    vote_in_tiles(Tiling tiling, const Voter<Cell>* __restrict__ voters,
                  const int* __restrict__ starts, const Direction* __restrict__ directions,
                  Cell* histograms) {
  extern __shared__ int4 storage[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  auto* const tile = reinterpret_cast<Cell*>(storage);
  const auto thread = static_cast<int>(threadIdx.x);
  const int lane = thread % tile_angles;
  const int first_angle = static_cast<int>(blockIdx.x % tiling.across) * tile_angles;
  const auto event = static_cast<int>(blockIdx.x / tiling.across);
  const int first_row = static_cast<int>(blockIdx.y) * tiling.tile_rows;
  const int rows = std::min(tiling.tile_rows, tiling.rows - first_row);

  // The tile has a row before and after it, for the votes that belong to other tiles.
  constexpr int words_in_row = tile_angles * sizeof(Cell) / sizeof(int4);
  for (int word = thread; word < (rows + 2) * words_in_row; word += threads) {
    storage[word] = {};
  }
  const auto lowest = static_cast<float>(std::max(first_row - 1, 0) - 1);
  const auto highest = static_cast<float>(std::min(first_row + rows, tiling.rows - 1) - 1);
  // Adding 2^23 downwards leaves the floor in a float's low bits, at four times a conversion's
  // rate.
  constexpr int bits_of_offset = 0x4B000000;
  const auto offset = static_cast<float>((1 << 23) + 2 - first_row);
  const int end = starts[event + 1];
  int hit = starts[event] + static_cast<int>(blockIdx.z) * threads + thread;
  __syncthreads();

  if (hit < end) {
    std::array<Direction, tile_angles> own;
#pragma unroll
    for (int step = 0; step < tile_angles; ++step) {
      own[step] = directions[first_angle + (lane ^ step)];
    }
    for (Voter<Cell> next = voters[hit]; hit < end;) {
      const Voter<Cell> voter = next;
      hit += tiling.slices * threads;
      next = voters[std::min(hit, end - 1)];
#pragma unroll
      for (int step = 0; step < tile_angles; ++step) {
        const float place = fminf(fmaxf(voter.place(own[step]), lowest), highest);
        const int row = __float_as_int(__fadd_rd(place, offset)) - bits_of_offset;
        atomicAdd(tile + (row * tile_angles + (lane ^ step)), voter.weight);
      }
    }
  }
  __syncthreads();

  if (first_angle + lane < tiling.angles) {
    Cell* const column =
        histograms + (static_cast<std::size_t>(event) * tiling.rows + first_row) * tiling.angles +
        first_angle + lane;
#pragma unroll 4
    for (int row = thread / tile_angles; row < rows; row += threads / tile_angles) {
      const Cell votes = tile[(row + 1) * tile_angles + lane];
      Cell* const cell = column + static_cast<std::size_t>(row) * tiling.angles;
      if (tiling.slices == 1) {
        *cell = votes;
      } else if (votes != 0) {
        atomicAdd(cell, votes);
      }
    }
  }
}

template <typename Cell>
class TunedHistogrammer final : public Histogrammer {
 public:
  TunedHistogrammer(const Binning& binning, int hits) : binning_(binning), voters_(binning, hits) {
    const auto shared_bytes = static_cast<int>(gpu::properties().shared_bytes);
    check_cuda(cudaFuncSetAttribute(vote_in_tiles<Cell>,
                                    cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
               "reserving shared memory");
    most_tile_rows_ = shared_bytes / bytes_in_row - 2;
  }

  void run(Stream stream, const Events& events, void* cells) override {
    if (events.size() == 0) {
      return;
    }
    const Voter<Cell>* const voters = voters_.map(stream, events);
    const Tiling tiling = tiling_for(events);
    run_stage(stream, "vote", [&] {
      if (tiling.slices > 1) {
        fill(stream, {cells, events.size() * binning_.bytes(), Memory::device}, 0);
      }
      const int shared_bytes = (tiling.tile_rows + 2) * bytes_in_row;
      vote_in_tiles<<<dim3(events.size() * tiling.across, tiling.down, tiling.slices), threads,
                      shared_bytes, stream.handle>>>(
          tiling, voters, events.starts.data(), voters_.directions(), static_cast<Cell*>(cells));
      check_launch("voting");
    });
  }

 private:
  static constexpr int bytes_in_row = tile_angles * sizeof(Cell);

  /// Where tiles alone would leave multiprocessors idle, many hits are cut into slices. With few
  /// hits the work is in writing the cells, so the rows are cut instead.
  [[nodiscard]] Tiling tiling_for(const Events& events) const {
    const int across = divide_up(binning_.angles, tile_angles);
    int down = divide_up(binning_.rows(), most_tile_rows_);
    const auto spare = static_cast<int>(std::max<std::int64_t>(
        multiprocessors_ / (std::int64_t{across} * down * events.size()), 1));
    const int slices = std::clamp(events.hits() / events.size() / (4 * threads), 1, spare);
    if (slices == 1) {
      down *= spare;
    }
    const int tile_rows = divide_up(binning_.rows(), down);
    return {
        binning_.angles, binning_.rows(), tile_rows, across, divide_up(binning_.rows(), tile_rows),
        slices};
  }

  Binning binning_;
  DeviceVoters<Cell> voters_;
  int multiprocessors_ = gpu::properties().multiprocessors;
  int most_tile_rows_ = 0;
};

}  // namespace

std::unique_ptr<Histogrammer> make_gpu_tuned(const Binning& binning,
                                             const std::vector<int>& starts) {
  return with_cell_type(binning, [&]<typename Cell>(Cell) -> std::unique_ptr<Histogrammer> {
    return std::make_unique<TunedHistogrammer<Cell>>(binning, starts.back());
  });
}

}  // namespace twinbench::hough
