#pragma once

#include "algorithms/common/int8_mma.cuh"
#include "algorithms/matching/gpu_exact.cuh"

/// Descriptors as the tensor cores of any GPU take them.
namespace twinbench::matching {

/// A lane's quarter of a descriptor. Any quarter will do, if both operands agree on it.
struct Quarter {
  uint4 first;
  uint4 second;

  static __device__ Quarter of(const uint4* chunks) {
    return {chunks[threadIdx.x % quad], chunks[threadIdx.x % quad + quad]};
  }

  [[nodiscard]] __device__ int norm() const {
    return squared_distance(first, {}) + squared_distance(second, {});
  }
};

/// Tries 8 targets, whose `key_offsets` are given, on 16 queries. This lane has two of those.
__device__ inline void add_targets(const Quarter* queries, const Quarter& target,
                                   const int* key_offsets, BestKeys* keys) {
  int4 dots{};
  const auto add = [&](uint4 a, uint4 b, uint4 c) {
    multiply_add<std::uint8_t>(dots, {a.x, a.y}, {b.x, b.y}, {c.x, c.y});
    multiply_add<std::uint8_t>(dots, {a.z, a.w}, {b.z, b.w}, {c.z, c.w});
  };
  add(queries[0].first, queries[1].first, target.first);
  add(queries[0].second, queries[1].second, target.second);
  const int2 offsets = reinterpret_cast<const int2*>(key_offsets)[threadIdx.x % quad];
  keys[0].add(to_key(dots.x, key_per_dot, offsets.x), to_key(dots.y, key_per_dot, offsets.y));
  keys[1].add(to_key(dots.z, key_per_dot, offsets.x), to_key(dots.w, key_per_dot, offsets.y));
}

}  // namespace twinbench::matching
