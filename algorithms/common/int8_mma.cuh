#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

namespace twinbench {

// The type is part of the instruction's text. Turing has only a quarter of the instruction.
#if __CUDA_ARCH__ >= 800
#define TWINBENCH_INT8_MMA(type)                                   \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." type "." type       \
      ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)     \
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y))
#else
#define TWINBENCH_INT8_MMA(type)                                                                   \
  const auto quarter = [](int& first, int& second, unsigned row, unsigned other) {                 \
    asm("mma.sync.aligned.m8n8k16.row.col.s32." type "." type ".s32 {%0,%1}, {%2}, {%3}, {%0,%1};" \
        : "+r"(first), "+r"(second)                                                                \
        : "r"(row), "r"(other));                                                                   \
  };                                                                                               \
  quarter(sums.x, sums.y, upper.x, column.x);                                                      \
  quarter(sums.x, sums.y, upper.y, column.y);                                                      \
  quarter(sums.z, sums.w, lower.x, column.x);                                                      \
  quarter(sums.z, sums.w, lower.y, column.y)
#endif

/// A warp adds the product of 16 rows with 8 columns, each of 32 `Byte`s. Lane
/// 4g + t brings the same eight of the bytes of rows g (`upper`) and g + 8 (`lower`) and of column
/// g. It keeps the sums of those two rows with columns 2t and 2t + 1.
template <typename Byte>
__device__ void multiply_add(int4& sums, uint2 upper, uint2 lower, uint2 column) {
  if constexpr (std::is_same_v<Byte, std::int8_t>) {
    TWINBENCH_INT8_MMA("s8");
  } else {
    TWINBENCH_INT8_MMA("u8");
  }
}

#undef TWINBENCH_INT8_MMA

}  // namespace twinbench
