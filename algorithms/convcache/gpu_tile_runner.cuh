#pragma once

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/gpu_pixels.cuh"
#include "algorithms/convcache/program.hpp"

/// What the kernels share that take a tile through a whole network. To cache, each block keeps the
/// pixels that its tile was last computed from, and leaves at once if they still serve.
namespace twinbench::convcache {

struct TileCache {
  uint4* held = nullptr;  ///< Null for no cache.
  std::uint8_t* recomputed = nullptr;
  int held_a_tile = 0;
  float threshold = 0;

  [[nodiscard]] static __device__ std::size_t tile() { return blockIdx.y * gridDim.x + blockIdx.x; }
  [[nodiscard]] __device__ uint4& held_at(int index) const {
    return held[tile() * held_a_tile + index];
  }

  /// Each thread of the block brings the drift of its part of the tile's `values`.
  [[nodiscard]] __device__ bool is_stale(Drift drift, int values) const {
    __shared__ std::array<uint2, 32> of_warps;
    drift = over_warp(drift);
    if (threadIdx.x % 32 == 0) {
      of_warps[threadIdx.x / 32] = {drift.largest, drift.squares};
    }
    __syncthreads();
    const uint2 part = threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : uint2{};
    const bool stale = over_warp({part.x, part.y}).exceeds(threshold, values);
    if (threadIdx.x == 0) {
      recomputed[tile()] = stale ? 1 : 0;
    }
    return stale;
  }
};

template <typename T>
class TileRunner : public Runner {
 public:
  void reset() final { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) final {
    // Below 0, every tile exceeds it.
    cache_.threshold = std::exchange(fresh_, false) ? -1 : threshold;
    run_stage(stream, "layers", [&] {
      launch(stream, frame, cache_);
      check_launch("a network's tiles");
    });
  }

  void export_output(Stream stream, int /*output*/, void* values) final {
    gpu::copy(stream.handle, values, output_.data, output_.shape.size() * sizeof(T));
  }

  Activity activity(Stream stream) final {
    Activity activity{static_cast<int>(grid_.x), static_cast<int>(grid_.y),
                      std::vector<std::uint8_t>(tiles(), 1)};
    if (cache_.held != nullptr) {
      gpu::copy(stream.handle, activity.recomputed.data(), cache_.recomputed, tiles());
      gpu::synchronize(stream.handle);
    }
    return activity;
  }

 protected:
  /// Returns the output. With a `held_a_tile` of 0 there is no cache.
  Tensor<T> allocate(Shape output, dim3 grid, int held_a_tile) {
    grid_ = grid;
    if (held_a_tile > 0) {
      cache_ = {arena_.zeros<uint4>(tiles() * held_a_tile), arena_.zeros<std::uint8_t>(tiles()),
                held_a_tile};
    }
    output_ = {arena_.zeros<T>(output.size()), output};
    return output_;
  }

  [[nodiscard]] Arena& arena() { return arena_; }
  [[nodiscard]] dim3 grid() const { return grid_; }

 private:
  virtual void launch(Stream stream, const std::uint8_t* frame, const TileCache& cache) = 0;

  [[nodiscard]] std::size_t tiles() const { return std::size_t{grid_.x} * grid_.y; }

  Arena arena_{Device::gpu};
  dim3 grid_;
  Tensor<T> output_;
  TileCache cache_;
  bool fresh_ = true;
};

}  // namespace twinbench::convcache
