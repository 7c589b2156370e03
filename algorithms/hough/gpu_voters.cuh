#pragma once

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/hough/vote.hpp"

namespace twinbench::hough {

template <typename Cell>
__global__ void map_hits(ConformalMap<Cell> map, int hits, Voter<Cell>* voters) {
  const auto hit = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (hit < hits) {
    voters[hit] = map(hit);
  }
}

/// The first step of every GPU variant.
template <typename Cell>
class DeviceVoters {
 public:
  DeviceVoters(const Binning& binning, int hits)
      : binning_(binning),
        directions_(to_device<Direction>(directions_of(binning))),
        voters_(Memory::device, hits) {}

  [[nodiscard]] const Direction* directions() const { return directions_.data(); }

  const Voter<Cell>* map(Stream stream, const Events& events) {
    voters_.reserve(Memory::device, events.hits());
    run_stage(stream, "map", [&] {
      constexpr int threads = 128;
      map_hits<<<events.hits() / threads + 1, threads, 0, stream.handle>>>(
          ConformalMap<Cell>(binning_, events), events.hits(), voters_.data());
      check_launch("the conformal map");
    });
    return voters_.data();
  }

 private:
  Binning binning_;
  Buffer<Direction> directions_;
  Buffer<Voter<Cell>> voters_;
};

}  // namespace twinbench::hough
