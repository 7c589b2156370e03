#pragma once

#include "algorithms/alignment/patch_fit.hpp"

/// One block takes one fit through all its levels, so a search waits for the GPU three times and
/// not once a pass. Its first warp solves the small systems and the others sum over
/// the samples; a thread that did both would run out of registers.
namespace twinbench::alignment {

inline constexpr int fit_threads = 512;
inline constexpr int fit_workers = fit_threads - 32;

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

/// What the first warp and the others share.
struct Workshop {
  alignas(Pass) std::array<int, sizeof(Pass) / sizeof(int)> pass;
  int first_block;
  int samples;  ///< 0 tells the workers to leave.
  std::array<FlatSums, fit_workers / 32> of_warps;
  alignas(16) FlatSums totals;
};

/// Unlike __syncthreads, this may be reached at different places in the code.
__device__ inline void meet() { asm volatile("barrier.sync 0;" ::: "memory"); }

__device__ inline void serve_passes(Workshop& workshop, const SampleBlock* all_blocks) {
  const int worker = static_cast<int>(threadIdx.x) - 32;
  for (meet(); workshop.samples > 0; meet()) {
    const int samples = workshop.samples;
    if (worker / 32 * 32 < samples) {
      Pass pass;
      memcpy(&pass, workshop.pass.data(), sizeof(Pass));
      const SampleBlock* const blocks = all_blocks + workshop.first_block;
      FlatSums sums{};
      for (int sample = worker; sample < samples; sample += fit_workers) {
        add_sample(pass, blocks[sample / samples_in_block], sample % samples_in_block, sums);
      }
      scatter_totals(sums);
#pragma unroll
      for (int index = 0; index < 3; ++index) {
        workshop.of_warps[worker / 32][worker % 32 * 3 + index] = sums[index];
      }
    }
    meet();
  }
}

__device__ inline PassSums order_pass(Workshop& workshop, const Pass& pass, const Layer& layer) {
  const int samples = layer.blocks * samples_in_block;
  if (threadIdx.x == 0) {
    memcpy(workshop.pass.data(), &pass, sizeof(Pass));
    workshop.first_block = layer.first_block;
    workshop.samples = samples;
  }
  meet();
  meet();
  std::array<float, 3> own{};
#pragma unroll
  for (int warp = 0; warp < fit_workers / 32; ++warp) {
#pragma unroll
    for (int index = 0; index < 3; ++index) {
      own[index] += warp * 32 < samples ? workshop.of_warps[warp][threadIdx.x * 3 + index] : 0;
    }
  }
#pragma unroll
  for (int index = 0; index < 3; ++index) {
    workshop.totals[threadIdx.x * 3 + index] = own[index];
  }
  __syncwarp();
  PassSums sums{.confirmed = workshop.totals[products_in_sums],
                .steepness = workshop.totals[products_in_sums + 1],
                .seen = workshop.totals[products_in_sums + 2]};
#pragma unroll
  for (int index = 0; index < products_in_sums; ++index) {
    sums.products.values[index] = workshop.totals[index];
  }
  return sums;
}

__device__ inline void dismiss_workers(Workshop& workshop) {
  if (threadIdx.x == 0) {
    workshop.samples = 0;
  }
  meet();
}

}  // namespace twinbench::alignment
