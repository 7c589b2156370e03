#pragma once

#include <cstdint>
#include <cuda/std/array>

#include "algorithms/common/hopper.cuh"

/// Hopper's matrix instruction for a group of four warps. Elsewhere these functions do nothing.
namespace twinbench::matching {

/// Where chunk `index` of a 128-byte row must lie in a tile that starts at a multiple of 1024
/// bytes.
__device__ constexpr int swizzled_chunk(int row, int index) {
  return 8 * row + (index ^ (row % 8));
}

// clang-format off
#define TWINBENCH_WGMMA(first, second, step, accumulate)                                       \
  "add.s64 tile, %80, " #step ";\n"                                                            \
  "wgmma.mma_async.sync.aligned.m64n128k32.s32.u8.u8 {"                                        \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "                     \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "           \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "           \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"             \
  "}, {" first ", " second "}, tile, " #accumulate ";\n"
#define TWINBENCH_DOTS(n)                                                                      \
  "=r"(dots[(n)]), "=r"(dots[(n) + 1]), "=r"(dots[(n) + 2]), "=r"(dots[(n) + 3]),              \
  "=r"(dots[(n) + 4]), "=r"(dots[(n) + 5]), "=r"(dots[(n) + 6]), "=r"(dots[(n) + 7])
#define TWINBENCH_WORDS(n) "r"(upper[(n)]), "r"(lower[(n)]), "r"(upper[(n) + 1]), "r"(lower[(n) + 1])
// clang-format on

/// A lane's quarter of a query: word `lane % 4` of each of its eight chunks.
using QueryWords = cuda::std::array<std::uint32_t, 8>;

/// The dot products of the warp group's 64 queries with the 128 swizzled targets at `targets` in
/// shared memory. Entries 4n and 4n + 1 are `upper` with targets 8n + 2 (lane % 4) and the next; 4n
/// + 2 and 4n + 3 are `lower` with the same.
__device__ inline cuda::std::array<int, 64> group_dot_products(
    [[maybe_unused]] const QueryWords& upper, [[maybe_unused]] const QueryWords& lower,
    [[maybe_unused]] const uint4* targets) {
  cuda::std::array<int, 64> dots{};
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  // In units of 16 bytes: the address, an unused offset, and the stride of eight rows; then the
  // swizzle.
  const std::uint64_t descriptor = (__cvta_generic_to_shared(targets) >> 4 & 0x3FFF) |
                                   std::uint64_t{1} << 16 | std::uint64_t{64} << 32 |
                                   std::uint64_t{1} << 62;
  // clang-format off
  asm volatile(
      "{ .reg .b64 tile;\n"
      "wgmma.fence.sync.aligned;\n"
      TWINBENCH_WGMMA("%64, %65", "%66, %67", 0, 0)
      TWINBENCH_WGMMA("%68, %69", "%70, %71", 2, 1)
      TWINBENCH_WGMMA("%72, %73", "%74, %75", 4, 1)
      TWINBENCH_WGMMA("%76, %77", "%78, %79", 6, 1)
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0; }"
      : TWINBENCH_DOTS(0), TWINBENCH_DOTS(8), TWINBENCH_DOTS(16), TWINBENCH_DOTS(24),
        TWINBENCH_DOTS(32), TWINBENCH_DOTS(40), TWINBENCH_DOTS(48), TWINBENCH_DOTS(56)
      : TWINBENCH_WORDS(0), TWINBENCH_WORDS(2), TWINBENCH_WORDS(4), TWINBENCH_WORDS(6),
        "l"(descriptor)
      : "memory");
  // clang-format on
#endif
  return dots;
}

#undef TWINBENCH_WGMMA
#undef TWINBENCH_DOTS
#undef TWINBENCH_WORDS

}  // namespace twinbench::matching
