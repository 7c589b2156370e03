#pragma once

#include "algorithms/alignment/patch_fit.hpp"

/// One block takes one fit through all its levels, so a search waits for the GPU three times and
/// not once a pass. Every thread solves the small system itself, which saves a barrier.
namespace twinbench::alignment {

inline constexpr int fit_threads = 512;

/// PassSums as plain numbers, padded to three for each lane of a warp.
inline constexpr int products_in_sums = term::count * (term::count + 1) / 2;
using FlatSums = std::array<float, 96>;

__device__ inline std::uint32_t four_pixels(const std::uint8_t* pixels, int offset) {
  const auto* const words = reinterpret_cast<const std::uint32_t*>(pixels) + offset / 4;
  return __funnelshift_r(__ldg(words), __ldg(words + 1), 8 * offset);
}

__device__ inline void add_sample(const Pass& pass, const SampleBlock& block, int lane,
                                  FlatSums& sums) {
  const Spot spot = spot_of(pass, block, lane);
  std::array<std::uint32_t, 4> rows;
#pragma unroll
  for (int row = 0; row < 4; ++row) {
    rows[row] = four_pixels(pass.scene.data, spot.offset + row * pass.scene.stride);
  }
  const Observation seen =
      observe(pass, block, lane, spline(rows, spot.fraction_x, spot.fraction_y), spot.seen);
#pragma unroll
  for (int row = 0; row < term::count; ++row) {
#pragma unroll
    for (int column = 0; column <= row; ++column) {
      sums[row * (row + 1) / 2 + column] += seen.terms[row] * seen.terms[column];
    }
  }
  sums[products_in_sums] += seen.confirmed;
  sums[products_in_sums + 1] += seen.steepness;
  sums[products_in_sums + 2] += spot.seen;
}

/// Leaves the warp's totals 3 * lane to 3 * lane + 2 in each lane's first three sums. Halving what
/// a lane keeps at each step takes a fifth of the shuffles of one reduction for each sum.
template <int Distance = 16>
__device__ inline void scatter_totals(FlatSums& sums) {
  constexpr int kept = 3 * Distance;
  const bool upper = (threadIdx.x & Distance) != 0;
#pragma unroll
  for (int index = 0; index < kept; ++index) {
    const float given = upper ? sums[index] : sums[index + kept];
    sums[index] =
        (upper ? sums[index + kept] : sums[index]) + __shfl_xor_sync(~0U, given, Distance);
  }
  if constexpr (Distance > 1) {
    scatter_totals<Distance / 2>(sums);
  }
}

__device__ inline PassSums sum_in_block(const Pass& pass, const SampleBlock* blocks, int count) {
  __shared__ std::array<FlatSums, fit_threads / 32> of_warps;
  __shared__ FlatSums totals;
  const auto thread = static_cast<int>(threadIdx.x);
  const int samples = count * samples_in_block;
  const int busy_warps = std::min(divide_up(samples, 32), fit_threads / 32);
  if (thread / 32 < busy_warps) {
    FlatSums sums{};
    for (int sample = thread; sample < samples; sample += fit_threads) {
      add_sample(pass, blocks[sample / samples_in_block], sample % samples_in_block, sums);
    }
    scatter_totals(sums);
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      of_warps[thread / 32][thread % 32 * 3 + index] = sums[index];
    }
  }
  __syncthreads();
  if (thread < std::ssize(totals)) {
    float total = 0;
    for (int warp = 0; warp < busy_warps; ++warp) {
      total += of_warps[warp][thread];
    }
    totals[thread] = total;
  }
  __syncthreads();
  PassSums sums{.confirmed = totals[products_in_sums],
                .steepness = totals[products_in_sums + 1],
                .seen = totals[products_in_sums + 2]};
#pragma unroll
  for (int index = 0; index < products_in_sums; ++index) {
    sums.products.values[index] = totals[index];
  }
  return sums;
}

}  // namespace twinbench::alignment
