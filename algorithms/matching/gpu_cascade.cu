// Both cascades with one warp a query. With one thread a query, a warp waits for its fullest
// buckets and every candidate is a scattered write. Here the query's buckets are laid end to end
// across the lanes, the other image's codes sit in shared memory, and the best candidates are
// picked in registers.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <algorithm>
#include <cuda/std/array>

#include "algorithms/matching/factories.hpp"
#include "algorithms/matching/gpu_hashed.cuh"

namespace twinbench::matching {
namespace {

namespace cg = cooperative_groups;
using cuda::std::array;
using Warp = cg::thread_block_tile<warp_lanes>;

constexpr int block_warps = 32;
constexpr int block_threads = block_warps * warp_lanes;

__device__ std::uint32_t least_in(const Warp& warp, std::uint32_t value) {
  return cg::reduce(warp, value, cg::less<std::uint32_t>());
}

/// Up to 32 buckets, one a lane, seen as one run of candidates and handed out 32 at a time.
class CandidateRun {
 public:
  /// `shifts` is this warp's scratch in shared memory.
  __device__ CandidateRun(const Warp& warp, HashTables::Bucket bucket, std::uint32_t* shifts)
      : warp_(warp), shifts_(shifts), up_to_lane_(~0U >> (warp_lanes - 1 - Warp::thread_rank())) {
    const std::uint32_t size = bucket.end - bucket.begin;
    const std::uint32_t end = cg::inclusive_scan(warp, size);
    length_ = warp.shfl(end, warp_lanes - 1);
    const std::uint32_t filled = warp.ballot(static_cast<int>(size > 0));
    Warp::sync();
    if (size > 0) {
      start_ = end - size;
      shifts[__popc(filled & up_to_lane_) - 1] = bucket.begin - start_;
    }
    Warp::sync();
  }

  [[nodiscard]] __device__ int remaining() const { return static_cast<int>(length_ - handed_out_); }

  /// This lane's next position in `entries`. Lanes past the end repeat the last candidate, which is
  /// harmless.
  __device__ std::uint32_t next() {
    const std::uint32_t offset = start_ - handed_out_;
    const std::uint32_t starts_here =
        cg::reduce(warp_, offset < warp_lanes ? 1U << offset : 0, cg::bit_or<std::uint32_t>());
    const std::uint32_t position = min(handed_out_ + Warp::thread_rank(), length_ - 1) +
                                   shifts_[__popc(starts_here & up_to_lane_) - 1];
    shifts_ += __popc(starts_here);
    handed_out_ += warp_lanes;
    return position;
  }

 private:
  const Warp& warp_;
  const std::uint32_t*
      shifts_;  // From a place in the run to one in `entries`, for the buckets still to come.
  std::uint32_t up_to_lane_;
  std::uint32_t start_ = UINT32_MAX;
  std::uint32_t length_ = 0;
  std::uint32_t handed_out_ = 0;
};

/// Merges up to 32 x Rounds candidates into `best`, of which lane n holds the n-th least rank.
template <int Rounds>
__device__ std::uint32_t rank_more(const Warp& warp, CandidateRun& run, const HashTables& tables,
                                   const Code* codes, Code code, std::uint32_t best) {
  // All loads from global memory are started before the first is needed.
  const int remaining = run.remaining();
  array<std::uint32_t, Rounds> ranks{};
#pragma unroll
  for (int round = 0; round < Rounds; ++round) {
    ranks[round] = round * warp_lanes < remaining ? __ldg(tables.entries + run.next()) : no_rank;
  }
#pragma unroll
  for (int round = 0; round < Rounds; ++round) {
    if (round * warp_lanes < remaining) {
      ranks[round] = rank_of(code, codes[ranks[round]], ranks[round]);
    }
  }

  // Take the least rank from `floor` up, again and again: lower ones wrap round to very large
  // numbers. That also drops a candidate that came from several buckets.
  std::uint32_t merged = no_rank;
  std::uint32_t floor = 0;
  for (int taken = 0; taken < tables.kept; ++taken) {
    std::uint32_t least = min(best - floor, no_rank - floor);
#pragma unroll
    for (const std::uint32_t rank : ranks) {
      least = __viaddmin_u32(rank, 0U - floor, least);
    }
    const std::uint32_t next = least_in(warp, least) + floor;
    merged = taken == static_cast<int>(Warp::thread_rank()) ? next : merged;
    floor = min(next, no_rank - 1) + 1;
  }
  return merged;
}

/// Exact distances to the candidates in `best`, with eight lanes reading each.
__device__ int validate(const Warp& warp, const Search& search, const TaskView& task,
                        uint4 query_chunk, std::uint32_t best, int kept) {
  constexpr int at_once = warp_lanes / descriptor_chunks;
  constexpr int rounds = 3;
  const int lane = static_cast<int>(Warp::thread_rank());
  std::uint32_t nearest = no_rank;  // Both are a distance with the candidate's lane below it.
  std::uint32_t second = no_rank;
  for (int first = lane / descriptor_chunks; first < kept + lane / descriptor_chunks;
       first += rounds * at_once) {
    array<uint4, rounds> chunks{};
    array<bool, rounds> real{};
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const int holder = first + round * at_once;
      const std::uint32_t rank = warp.shfl(best, holder);
      real[round] = holder < kept && rank != no_rank;
      if (real[round]) {
        // Past the first-level cache, which is left to the buckets.
        chunks[round] = load_once(search.descriptor(task.target.first + index_of(rank)) +
                                  lane % descriptor_chunks);
      }
    }
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      int distance = squared_distance(query_chunk, chunks[round]);
#pragma unroll
      for (int step = 1; step < descriptor_chunks; step *= 2) {
        distance += warp.shfl_xor(distance, step);
      }
      const std::uint32_t key =
          real[round] ? distance * warp_lanes + first + round * at_once : no_rank;
      second = clamp_to(key, nearest, second);
      nearest = min(nearest, key);
    }
  }
  const std::uint32_t winner = least_in(warp, nearest);
  const std::uint32_t runner_up = least_in(warp, nearest == winner ? second : nearest);
  const int index = index_of(warp.shfl(best, static_cast<int>(winner % warp_lanes)));
  return runner_up != no_rank && search.test.passes(winner / warp_lanes, runner_up / warp_lanes)
             ? index
             : no_match;
}

template <bool CodesFit>
__global__ void __launch_bounds__(block_threads, 1)
    search_buckets(Search search, HashTables tables, int block_queries) {
  extern __shared__ Code shared_codes[];  // NOLINT(modernize-avoid-c-arrays)
  __shared__ array<array<std::uint32_t, warp_lanes>, block_warps> shifts;
  const TaskView task = search.view(static_cast<int>(blockIdx.y));
  const int first = static_cast<int>(blockIdx.x) * block_queries;
  if (first >= task.queries) {
    return;
  }
  const Code* codes = tables.codes + task.target.first;
  if constexpr (CodesFit) {
    for (int index = static_cast<int>(threadIdx.x); index < task.target.count;
         index += block_threads) {
      reinterpret_cast<uint4*>(shared_codes)[index] =
          load_once(reinterpret_cast<const uint4*>(codes) + index);
    }
    __syncthreads();
    codes = shared_codes;
  }

  const Warp warp = cg::tiled_partition<warp_lanes>(cg::this_thread_block());
  const int lane = static_cast<int>(Warp::thread_rank());
  const int number = warp.shfl(static_cast<int>(threadIdx.x) / warp_lanes, 0);
  for (int query = first + number; query < min(first + block_queries, task.queries);
       query += block_warps) {
    const int feature = task.feature(query);
    const Code code = tables.codes[feature];
    const uint4 query_chunk = load_once(search.descriptor(feature) + lane % descriptor_chunks);
    std::uint32_t best = no_rank;
    for (int probe = 0; probe < tables.probes; probe += warp_lanes) {
      CandidateRun run(warp,
                       probe + lane < tables.probes
                           ? tables.bucket(feature, probe + lane, task.target)
                           : HashTables::Bucket{},
                       shifts[number].data());
      constexpr int few = 4;
      constexpr int many = 12;
      while (run.remaining() > 0) {
        best = run.remaining() <= few * warp_lanes
                   ? rank_more<few>(warp, run, tables, codes, code, best)
                   : rank_more<many>(warp, run, tables, codes, code, best);
      }
    }
    const int answer = validate(warp, search, task, query_chunk, best, tables.kept);
    if (lane == 0) {
      task.answers[query] = answer;
    }
  }
}

class GpuCascade final : public HashedMatcher {
 public:
  GpuCascade(Method method, const Parameters& parameters, Images training)
      : HashedMatcher(method, parameters, training) {
    int device = 0;
    cudaFuncAttributes kernel{};
    check_cuda(cudaGetDevice(&device), "cudaGetDevice");
    check_cuda(cudaFuncGetAttributes(&kernel, search_buckets<true>), "cudaFuncGetAttributes");
    check_cuda(
        cudaDeviceGetAttribute(&room_for_codes_, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "cudaDeviceGetAttribute");
    room_for_codes_ -= static_cast<int>(kernel.sharedSizeBytes);
    check_cuda(cudaFuncSetAttribute(search_buckets<true>,
                                    cudaFuncAttributeMaxDynamicSharedMemorySize, room_for_codes_),
               "cudaFuncSetAttribute");
  }

 private:
  /// A block loads all the other image's codes, so it takes many queries, unless that leaves
  /// multiprocessors idle.
  [[nodiscard]] int queries_a_block(const Search& search) const {
    const std::int64_t queries = std::int64_t{search.most_queries} * search.task_count;
    const auto rounds = static_cast<int>(std::clamp<std::int64_t>(
        queries / (std::int64_t{4} * block_warps * multiprocessors_), 2, 32));
    const int one_wave =
        divide_up(search.most_queries, std::max(multiprocessors_ / search.task_count, 1));
    return std::min(block_warps * rounds, one_wave);
  }

  void search(Stream stream, const Search& search, std::span<const Task> /*tasks*/) override {
    const int block_queries = queries_a_block(search);
    const dim3 grid(divide_up(search.most_queries, block_queries), search.task_count);
    if (const int code_bytes = search.most_targets * static_cast<int>(sizeof(Code));
        code_bytes <= room_for_codes_) {
      search_buckets<true>
          <<<grid, block_threads, code_bytes, stream.handle>>>(search, tables(), block_queries);
    } else {
      search_buckets<false>
          <<<grid, block_threads, 0, stream.handle>>>(search, tables(), block_queries);
    }
    check_launch("search_buckets");
  }

  int room_for_codes_ = 0;
  int multiprocessors_ = gpu::properties().multiprocessors;
};

}  // namespace

std::unique_ptr<Matcher> make_gpu_cascade(const Parameters& parameters, Images training) {
  return std::make_unique<GpuCascade>(Method::cascade, parameters, training);
}

std::unique_ptr<Matcher> make_gpu_improved(const Parameters& parameters, Images training) {
  return std::make_unique<GpuCascade>(Method::improved, parameters, training);
}

}  // namespace twinbench::matching
