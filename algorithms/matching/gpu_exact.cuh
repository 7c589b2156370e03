#pragma once

#include <functional>

#include "algorithms/matching/gpu_matcher.cuh"

/// What the brute-force kernels share. In all, a dot product becomes a key and meets the two
/// best so far while it is still in its register, so no distance is ever stored.
namespace twinbench::matching {

// In the tensor cores' layout, four lanes share a row: a query in one operand, a target in the
// other.
inline constexpr int quad = 4;
inline constexpr int quads = warp_lanes / quad;
inline constexpr int portable_block_queries = 256;
inline constexpr int most_block_queries = 384;

/// Unsigned, because the product may wrap; the key does not.
__device__ inline int to_key(int dot, unsigned per_dot, int offset) {
  return static_cast<int>(static_cast<unsigned>(dot) * per_dot + offset);
}

/// One lane's share of one query's search.
struct BestKeys {
  int best = no_key;
  int second = no_key;
  int window = 0;

  __device__ void add(int first_key, int second_key) {
    const int higher = max(first_key, second_key);
    second = __vimax3_s32(second, min(first_key, second_key), min(best, higher));
    best = max(best, higher);
  }

  /// Call after each stretch of targets that lies within one key window.
  __device__ void note_window(int best_before, int first_target) {
    window = best == best_before ? window : first_target;
  }

  /// Joins the four lanes of a query, each of which brings its part of the query's squared norm.
  [[nodiscard]] __device__ TwoNearest join(int norm) const {
    norm += __shfl_xor_sync(~0U, norm, 1);
    norm += __shfl_xor_sync(~0U, norm, 2);
    return join_lanes<quad>(from_keys(best, second, window, norm));
  }
};

/// A few pairs have too few queries to fill the GPU, so their targets are then cut into slices, one
/// for each blockIdx.z.
struct Slicing {
  int targets;        ///< In each slice.
  TwoNearest* parts;  ///< By slice, task and query. Null if there is one slice.

  /// The block's slice, as if it were the whole image.
  [[nodiscard]] __device__ StoredImage of(const StoredImage& image) const {
    const int skipped = static_cast<int>(blockIdx.z) * targets;
    return {image.number, image.first + skipped, clamp_to(image.count - skipped, 0, targets)};
  }

  [[nodiscard]] __device__ TwoNearest& part(const Search& search, int slice, int query) const {
    return parts[(slice * gridDim.y + blockIdx.y) * search.most_queries + query];
  }

  /// All four lanes of a query call this.
  __device__ void answer(const Search& search, const TaskView& task, int query,
                         TwoNearest nearest) const {
    if (threadIdx.x % quad != 0 || query >= task.queries) {
      return;
    }
    if (parts == nullptr) {
      task.answers[query] = nearest.decide(search.test);
    } else {
      nearest.index += static_cast<int>(blockIdx.z) * targets;
      part(search, static_cast<int>(blockIdx.z), query) = nearest;
    }
  }
};

class ExactMatcher : public GpuMatcher {
 public:
  using GpuMatcher::GpuMatcher;

 protected:
  /// With the portable kernel.
  virtual void search_many(Stream stream, const Search& search);

  /// One for each stored feature. The padding has a key that never wins.
  [[nodiscard]] const int* key_offsets() const { return key_offsets_.data(); }

  /// Has `launch` queue a kernel whose blocks take `block_queries` each, and joins its slices.
  void search_in_slices(Stream stream, const Search& search, int block_queries,
                        const std::function<void(dim3 grid, Slicing slicing)>& launch);

 private:
  void index(Stream stream, const Store& store) final;
  void search(Stream stream, const Search& search, std::span<const Task> /*tasks*/) final {
    if (!search_if_few(stream, search)) {
      search_many(stream, search);
    }
  }
  /// False, with nothing queued, if there is enough work to fill the GPU for a while.
  bool search_if_few(Stream stream, const Search& search);

  Buffer<int> key_offsets_;
  int multiprocessors_ = gpu::properties().multiprocessors;
  Buffer<TwoNearest> parts_{Memory::device,
                            static_cast<std::size_t>(multiprocessors_) * most_block_queries};
};

}  // namespace twinbench::matching
