// Brute force for so little work that only latency counts. A block takes 16 queries, and its warps
// share out the targets, which they read straight into registers. That is one short launch.

#include <array>

#include "algorithms/matching/quarter.cuh"

namespace twinbench::matching {
namespace {

constexpr int block_queries = 2 * quads;
constexpr int warps = 16;
constexpr int warp_targets = 64;
static_assert(image_alignment % warp_targets == 0);

__global__ void __launch_bounds__(warps* warp_lanes)
    search_few(Search search, const int* key_offsets) {
  const TaskView task = search.view(static_cast<int>(blockIdx.y));
  const int block_first = static_cast<int>(blockIdx.x) * block_queries;
  if (block_first >= task.queries) {
    return;
  }
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
  const int warp = static_cast<int>(threadIdx.x) / warp_lanes;
  const auto query = [&](int row) {
    return Quarter::of(search.descriptor(task.feature(min(block_first + row, task.queries - 1))));
  };
  const std::array<Quarter, 2> queries{query(lane / quad), query(lane / quad + quads)};
  std::array<BestKeys, 2> keys;
  for (int first = warp * warp_targets; first < task.target.count; first += warps * warp_targets) {
    const auto before = keys;
#pragma unroll
    for (int step = 0; step < warp_targets; step += quads) {
      const int feature = task.target.first + first + step;
      add_targets(queries.data(), Quarter::of(search.descriptor(feature + lane / quad)),
                  key_offsets + feature, keys.data());
    }
    keys[0].note_window(before[0].best, first);
    keys[1].note_window(before[1].best, first);
  }

  // Shared memory cannot hold a type with a constructor.
  __shared__ std::array<std::array<int3, warps>, block_queries> found;
  const auto report = [&](int row, TwoNearest nearest) {
    if (lane % quad == 0) {
      found[row][warp] = {nearest.nearest, nearest.second, nearest.index};
    }
  };
  report(lane / quad, keys[0].join(queries[0].norm()));
  report(lane / quad + quads, keys[1].join(queries[1].norm()));
  __syncthreads();
  static_assert(block_queries == warps);
  const int3 part = found[warp][lane % warps];
  const TwoNearest nearest = join_lanes<warps>({part.x, part.y, part.z});
  if (lane == 0 && block_first + warp < task.queries) {
    task.answers[block_first + warp] = nearest.decide(search.test);
  }
}

}  // namespace

bool ExactMatcher::search_if_few(Stream stream, const Search& search) {
  const int blocks = divide_up(search.most_queries, block_queries);
  const int rounds = divide_up(search.most_targets, warps * warp_targets);
  if (rounds > 2 || std::int64_t{blocks} * search.task_count * rounds > 2L * multiprocessors_) {
    return false;
  }
  search_few<<<dim3(blocks, search.task_count), warps * warp_lanes, 0, stream.handle>>>(
      search, key_offsets());
  check_launch("search_few");
  return true;
}

}  // namespace twinbench::matching
