#pragma once

#include "algorithms/convcache/gpu_tile_runner.cuh"

/// Brings the bytes that a tile sees into shared memory as they are, in chunks of sixteen.
namespace twinbench::convcache {

inline constexpr int chunk_bytes = sizeof(uint4);

struct BytePatch {
  Shape frame;
  int rows;
  int row_bytes;
  int row_chunks;  ///< In shared memory. What lies past `row_bytes` or the frame is 0.

  [[nodiscard]] constexpr int chunks() const { return rows * row_chunks; }
};

/// Sixteen bytes of the frame, of which only the first `count` are kept. They may start anywhere.
struct Chunk {
  const std::uint8_t* bytes;
  int count;
  bool in_words;  ///< The aligned words around it lie within the frame.
  std::array<unsigned, 5> words{};

  __device__ void start_loading() {
    const std::uint8_t* const aligned = bytes - reinterpret_cast<std::uintptr_t>(bytes) % 4;
#pragma unroll
    for (int word = 0; word < std::ssize(words); ++word) {
      words[word] = in_words ? __ldg(reinterpret_cast<const unsigned*>(aligned) + word) : 0;
    }
  }

  [[nodiscard]] __device__ uint4 value() const {
    if (count > 0 && !in_words) {
      return load_bytewise(bytes, count);
    }
    const auto word = [&](int index) {
      const unsigned kept = __funnelshift_lc(~0U, 0, 8 * max(count - 4 * index, 0));
      return kept & __funnelshift_r(words[index], words[index + 1],
                                    8 * (reinterpret_cast<std::uintptr_t>(bytes) % 4));
    };
    return {word(0), word(1), word(2), word(3)};
  }

  static __device__ __noinline__ uint4 load_bytewise(const std::uint8_t* bytes, int count) {
    const auto word = [&](int first) {
      return first < count ? load_pixel(bytes + first, 0, count - first) : 0;
    };
    return {word(0), word(4), word(8), word(12)};
  }
};

/// Returns whether the tile whose first pixel is `corner` must be computed anew.
template <int Threads>
__device__ bool take_bytes(const BytePatch& patch, const std::uint8_t* frame, int2 corner,
                           const TileCache& cache, uint4* shared) {
  const int pitch = patch.frame.width * patch.frame.channels;
  const int left = corner.x * patch.frame.channels;
  const int width = min(patch.row_bytes, pitch - left);
  const int height = min(patch.rows, patch.frame.height - corner.y);
  const auto thread = static_cast<int>(threadIdx.x);
  // All loads of a round are under way before the first is used.
  constexpr int round = 4;
  Drift drift;
  for (int first = thread; first < patch.chunks(); first += round * Threads) {
    std::array<Chunk, round> chunks;
    std::array<uint4, round> held{};
#pragma unroll
    for (int item = 0; item < round; ++item) {
      const int index = first + item * Threads;
      const int y = index / patch.row_chunks;
      const int x = (index - y * patch.row_chunks) * chunk_bytes;
      const int count = y < height ? width - x : 0;
      const int offset = count > 0 ? (corner.y + y) * pitch + left + x : 0;
      chunks[item] = {frame + offset, count,
                      offset >= 4 && offset + chunk_bytes + 4 <= patch.frame.size()};
      chunks[item].start_loading();
      if (cache.held != nullptr && index < patch.chunks()) {
        held[item] = cache.held_at(index);
      }
    }
#pragma unroll
    for (int item = 0; item < round; ++item) {
      if (const int index = first + item * Threads; index < patch.chunks()) {
        const uint4 value = chunks[item].value();
        shared[index] = value;
        add_difference(drift, value, held[item]);
      }
    }
  }
  if (cache.held != nullptr) {
    if (!cache.is_stale(drift, width * height)) {
      return false;
    }
#pragma unroll 2
    for (int index = thread; index < patch.chunks(); index += Threads) {
      cache.held_at(index) = shared[index];
    }
  }
  return true;
}

}  // namespace twinbench::convcache
