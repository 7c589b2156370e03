#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>

#include "algorithms/hough/anchor_search.hpp"

namespace twinbench::hough {

/// A team of one warp. Its functions do what those of Solo do, and all lanes must call them.
struct Warp {
  static constexpr int size = 32;

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % size; }
  __device__ static auto tile() {
    return cooperative_groups::tiled_partition<size>(cooperative_groups::this_thread_block());
  }

  template <typename Work>
  __device__ static void each(int count, const Work& work) {
    for (int index = lane(); index < count; index += size) {
      work(index);
    }
  }

  template <typename Test, typename Work>
  __device__ static void each_where(int count, const Test& test, const Work& work) {
    each(count, [&](int index) {
      if (test(index)) {
        work(index);
      }
    });
  }

  template <typename Test>
  __device__ static int collect(int count, std::span<int> list, const Test& test) {
    const auto room = static_cast<int>(list.size());
    int listed = 0;
    for (int first = 0; first < count; first += size) {
      const bool passed = first + lane() < count && test(first + lane());
      const unsigned all = __ballot_sync(~0U, passed);
      const int place = listed + __popc(all & ((1U << lane()) - 1));
      if (passed && place < room) {
        list[place] = first + lane();
      }
      listed += __popc(all);
    }
    sync();
    return std::min(listed, room);
  }

  __device__ static std::array<int, 2> highest_prefix(const int* steps) {
    constexpr int own = vote_bins / size;
    int sum = 0;
    int best = INT_MIN;
#pragma unroll
    for (int word = 0; word < own / 4; ++word) {
      const int4 four = reinterpret_cast<const int4*>(steps)[lane() * own / 4 + word];
      int bin = 4 * word;
      for (const int step : {four.x, four.y, four.z, four.w}) {
        sum += step;
        best = std::max(best, sum * vote_bins - bin++);
      }
    }
    const int before = cooperative_groups::exclusive_scan(tile(), sum);
    best += before * vote_bins + vote_bins - 1 - lane() * own;
    best = cooperative_groups::reduce(tile(), best, cooperative_groups::greater<int>());
    return {vote_bins - 1 - best % vote_bins, best / vote_bins};
  }

  __device__ static float sum(float value) {
    return cooperative_groups::reduce(tile(), value, cooperative_groups::plus<float>());
  }
  __device__ static float max(float value) {
    return cooperative_groups::reduce(tile(), value, cooperative_groups::greater<float>());
  }
  __device__ static void add(int& total, int value) { atomicAdd(&total, value); }
  __device__ static void sync() { __syncwarp(); }
  __device__ static void raise(std::uint64_t& value, std::uint64_t least) {
    cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>(value).fetch_max(
        least, cuda::memory_order_relaxed);
  }
};

}  // namespace twinbench::hough
