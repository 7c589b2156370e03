// A convolution in fp16 as a matrix product. The 64 pixels of a tile are its rows and the output
// channels its columns. The weights stay in shared memory, and each group of four warps loads one
// tile's input while it multiplies the last. That input is stored once, with its halo: a tap is
// only another starting address.

#include <cuda_pipeline.h>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/hopper.cuh"
#include "algorithms/convcache/gpu_tiles.cuh"

namespace twinbench::convcache {
namespace {

constexpr int group_threads = 128;
constexpr int most_groups = 4;
constexpr int most_taps = 49;
constexpr int block_channels = 1 << half_block_bits;

/// Eight channels of a pixel or of a filter. Shared memory is counted in these.
using Chunk = uint4;

struct Plan {
  Step<__half> step;
  const Chunk*
      weights;  ///< By slice of output channels, block of input channels, tap, half and column.
  int weight_chunks;  ///< Of one slice.
  int blocks;         ///< Of input channels.
  int taps;
  // A tile's input has a plane for every eight channels. Within a row, columns are sorted by their
  // remainder by the stride, so that a tap's eight pixels are neighbours.
  int rows;
  int columns;
  int phase_width;
  int pitch;
  int plane;
  std::array<int, most_taps> tap_offsets;

  [[nodiscard]] constexpr int stage_chunks() const { return 2 * blocks * plane; }
};

__device__ void start_loading(const Plan& plan, int2 corner, Chunk* stage) {
  const Step<__half>& step = plan.step;
  const int block_chunks = 2 * step.input.shape.pixels();
  for (auto slot = static_cast<int>(threadIdx.x % group_threads);
       slot < 2 * plan.rows * plan.columns; slot += group_threads) {
    const int row = slot / 2 / plan.columns;
    const int column = slot / 2 - row * plan.columns;
    const int y = step.down.source(corner.y) + row;
    const int x = step.across.source(corner.x) + column;
    const int sorted = step.across.stride == 1 ? column
                                               : column % step.across.stride * plan.phase_width +
                                                     column / step.across.stride;
    Chunk* target = stage + (slot % 2 * plan.plane + row * plan.pitch + sorted);
    const Chunk* source = reinterpret_cast<const Chunk*>(step.input.data) +
                          (2 * (y * step.input.shape.width + x) + slot % 2);
    const bool inside = step.input.holds(y, x);
    for (int block = 0; block < plan.blocks;
         ++block, target += 2L * plan.plane, source += block_chunks) {
      if (inside) {
        __pipeline_memcpy_async(target, source, sizeof(Chunk));
      } else {
        *target = {};
      }
    }
  }
  __pipeline_commit();
}

/// For each eight columns: two of them for the warp's first row of pixels, and the same for its
/// second.
template <int Columns>
using Sums = std::array<float, Columns / 2>;

// clang-format off
#define TWINBENCH_SUMS(n) "+f"(sums[n]), "+f"(sums[(n) + 1]), "+f"(sums[(n) + 2]), "+f"(sums[(n) + 3]), \
                          "+f"(sums[(n) + 4]), "+f"(sums[(n) + 5]), "+f"(sums[(n) + 6]), "+f"(sums[(n) + 7])

/// The compiler makes each wgmma wait for the last unless they follow each other without a branch,
/// so taps are taken `Batch` at a time.
template <int Columns, int Batch>
__device__ void multiply_by_wgmma([[maybe_unused]] const Plan& plan, [[maybe_unused]] const Chunk* stage,
                                  [[maybe_unused]] const Chunk* weights, [[maybe_unused]] Sums<Columns>& sums) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  // The low word has the address and the way to the next eight channels, the high one the way to
  // the next eight rows.
  const auto describe = [](const Chunk* start, unsigned to_channels) {
    return static_cast<unsigned>(__cvta_generic_to_shared(start) >> 4 & 0x3FFF) | to_channels << 16;
  };
  const auto with_rows = [](unsigned low, std::uint64_t to_rows) { return low | to_rows << 32; };
  const auto pin_sums = [&] {
#pragma unroll
    for (float& sum : sums) {
      asm volatile("" : "+f"(sum) :: "memory");
    }
  };
  const unsigned row_step = plan.pitch * plan.step.down.stride;
  unsigned pixels = __shfl_sync(~0U, describe(stage, plan.plane), 0);
  unsigned filters = describe(weights, Columns);
#pragma unroll 1
  for (int block = 0, first = 0; block < plan.blocks;) {
    pin_sums();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int tap = 0; tap < Batch; ++tap, filters += 2 * Columns) {
      const std::uint64_t left = with_rows(pixels + plan.tap_offsets[Batch == 1 ? first : tap], row_step);
      if constexpr (Columns == 64) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
                     "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
                     "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
                     : TWINBENCH_SUMS(0), TWINBENCH_SUMS(8), TWINBENCH_SUMS(16), TWINBENCH_SUMS(24)
                     : "l"(left), "l"(with_rows(filters, 8)));
      } else {
        asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "
                     "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                     : TWINBENCH_SUMS(0)
                     : "l"(left), "l"(with_rows(filters, 8)));
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin_sums();
    first += Batch;
    if (first == plan.taps) {
      first = 0;
      ++block;
      pixels += 2 * plan.plane;
    }
  }
#endif
}
#undef TWINBENCH_SUMS
// clang-format on

template <int Columns>
__device__ void multiply_by_mma(const Plan& plan, const Chunk* stage, const Chunk* weights,
                                Sums<Columns>& sums) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  const auto word_of = [lane](const Chunk* eight) {
    return reinterpret_cast<const unsigned*>(eight)[lane];
  };
  const int row_step = plan.pitch * plan.step.down.stride;
  stage += static_cast<int>(threadIdx.x % group_threads / 32) * 2L * row_step;
  for (int block = 0; block < plan.blocks; ++block) {
    for (int half_tap = 0; half_tap < 2 * plan.taps; ++half_tap, weights += Columns) {
      const Chunk* const pixels =
          stage + ((2 * block + half_tap % 2) * plan.plane + plan.tap_offsets[half_tap / 2]);
      const unsigned upper = word_of(pixels);
      const unsigned lower = word_of(pixels + row_step);
#pragma unroll
      for (int first = 0; first < Columns / 2; first += 4) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(sums[first]), "+f"(sums[first + 1]), "+f"(sums[first + 2]), "+f"(sums[first + 3])
            : "r"(upper), "r"(lower), "r"(word_of(weights + 2L * first)));
      }
    }
  }
}

/// Columns are ordered so that a lane ends up with four neighbouring channels of each sixteen.
constexpr int channel_of_column(int column) {
  return column / 16 * 16 + column % 8 / 2 * 4 + column % 16 / 8 * 2 + column % 2;
}

/// The first of the lane's four channels in a block.
__device__ int own_channel(int columns, int block) {
  return static_cast<int>(blockIdx.y) * columns + block * block_channels +
         static_cast<int>(threadIdx.x % 4) * 4;
}

template <int Columns>
__device__ void store_tile(const Step<__half>& step, int2 corner, Sums<Columns>& sums) {
  const auto thread = static_cast<int>(threadIdx.x % group_threads);
  const Activator<float>& activate = step.activate;
  if (activate.has_slopes || activate.sigmoid) {
#pragma unroll
    for (int index = 0; index < Columns / 2; ++index) {
      const int channel = own_channel(Columns, index / 8) + index % 8 / 4 * 2 + index % 2;
      sums[index] = activate(sums[index], channel);
    }
  } else {
#pragma unroll
    for (float& sum : sums) {
      sum = clamp_to(sum, activate.low, activate.high);
    }
  }
  const int x = corner.x + thread % 32 / 4;
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    const int y = corner.y + thread / 32 * 2 + row;
    if (step.output.holds(y, x)) {
      const Tensor<__half> output{step.output.data, step.output.shape, half_block_bits};
      __half* target = &output.at(own_channel(Columns, 0), y, x);
#pragma unroll
      for (int first = 2 * row; first < Columns / 2;
           first += 8, target += output.channel_offset(block_channels)) {
        const std::array<__half2, 2> four{__floats2half2_rn(sums[first], sums[first + 1]),
                                          __floats2half2_rn(sums[first + 4], sums[first + 5])};
        uint2 bits;
        memcpy(&bits, &four, sizeof bits);
        *reinterpret_cast<uint2*>(target) = bits;
      }
    }
  }
}

template <int Columns, bool Wgmma>
__global__ void __launch_bounds__(most_groups* group_threads)
    convolve(const __grid_constant__ Plan plan, Tiles tiles) {
  extern __shared__ Chunk shared[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  const auto group = __shfl_sync(~0U, static_cast<int>(threadIdx.x / group_threads), 0);
  const auto all_groups = static_cast<int>(gridDim.x * blockDim.x / group_threads);
  const int count = tiles.count();
  if (static_cast<int>(blockIdx.x) >= count) {
    return;
  }
  for (auto index = static_cast<int>(threadIdx.x); index < plan.weight_chunks;
       index += static_cast<int>(blockDim.x)) {
    __pipeline_memcpy_async(
        shared + index, plan.weights + (blockIdx.y * plan.weight_chunks + index), sizeof(Chunk));
  }
  // Tiles go round the blocks first, so that a short list still uses every multiprocessor.
  int index = static_cast<int>(blockIdx.x + group * gridDim.x);
  const auto corner_at = [&](int place) { return tiles.corner(std::min(place, count - 1)); };
  int2 corner = corner_at(index);
  int2 next = corner_at(index + all_groups);
  Chunk* stage = shared + (plan.weight_chunks + 2 * group * plan.stage_chunks());
  Chunk* other = stage + plan.stage_chunks();
  start_loading(plan, corner, stage);
  std::array<float4, Columns / block_channels> bias;
#pragma unroll
  for (int block = 0; block < std::ssize(bias); ++block) {
    bias[block] = *reinterpret_cast<const float4*>(plan.step.bias + own_channel(Columns, block));
  }
  __pipeline_wait_prior(0);
  publish_to_tensor_cores();
  __syncthreads();

  for (; index < count; index += all_groups) {
    const int2 after_next = corner_at(index + 2 * all_groups);
    if (index + all_groups < count) {
      start_loading(plan, next, other);
    }
    Sums<Columns> sums;
#pragma unroll
    for (int place = 0; place < Columns / 2; place += 2) {
      const float4 four = bias[place / 8];
      sums[place] = place % 8 < 4 ? four.x : four.z;
      sums[place + 1] = place % 8 < 4 ? four.y : four.w;
    }
    if constexpr (Wgmma) {
      if (plan.taps == 9) {
        multiply_by_wgmma<Columns, 9>(plan, stage, shared, sums);
      } else {
        multiply_by_wgmma<Columns, 1>(plan, stage, shared, sums);
      }
    } else {
      multiply_by_mma<Columns>(plan, stage, shared, sums);
    }
    store_tile<Columns>(plan.step, corner, sums);
    corner = next;
    next = after_next;
    Chunk* const used = stage;
    stage = other;
    other = used;
    __pipeline_wait_prior(0);
    publish_to_tensor_cores();
    asm volatile("barrier.sync %0, %1;" ::"r"(group + 1), "n"(group_threads) : "memory");
  }
}

Plan plan_of(const Step<__half>& step) {
  const auto span_of = [](const Window& window) {
    return (gpu_tile_side - 1) * window.stride + window.extent();
  };
  Plan plan{.step = step,
            .blocks = divide_up(step.input.shape.channels, block_channels),
            .taps = step.down.size * step.across.size,
            .rows = span_of(step.down),
            .columns = span_of(step.across)};
  plan.phase_width = divide_up(plan.columns, step.across.stride);
  plan.pitch = plan.phase_width * step.across.stride;
  // Half a row of banks between planes lets a pixel's two chunks be written at once.
  plan.plane = (plan.rows * plan.pitch + 3) / 8 * 8 + 4;
  for (int tap = 0; tap < plan.taps; ++tap) {
    const int column = tap % step.across.size * step.across.dilation;
    plan.tap_offsets[tap] = tap / step.across.size * step.down.dilation * plan.pitch +
                            column % step.across.stride * plan.phase_width +
                            column / step.across.stride;
  }
  return plan;
}

std::vector<__half> ordered_weights(const Layer& layer, const Plan& plan, int columns) {
  const int inputs = layer.inputs_in_group();
  std::vector<__half> weights;
  for (int slice = 0; slice < layer.shape.channels; slice += columns) {
    for (int step = 0; step < plan.blocks * plan.taps; ++step) {
      for (int place = 0; place < block_channels * columns; ++place) {
        const int channel = slice + channel_of_column(place / 8 % columns);
        const int input = step / plan.taps * block_channels + place / (8 * columns) * 8 + place % 8;
        const bool real = channel < layer.shape.channels && input < inputs;
        weights.push_back(__double2half(
            real ? layer.weights[(channel * inputs + input) * plan.taps + step % plan.taps] : 0));
      }
    }
  }
  return weights;
}

}  // namespace

Launch tensor_core_launch(const Layer& layer, const Step<__half>& step, Arena& arena,
                          bool allow_wgmma) {
  constexpr int longest_span = 64;
  if (layer.groups != 1 || layer.taps() > most_taps || step.input.block_bits == 0 ||
      std::max({layer.down.extent(), layer.across.extent(), layer.down.stride,
                layer.across.stride}) > longest_span) {
    return {};
  }
  Plan plan = plan_of(step);
  const gpu::Properties properties = gpu::properties();
  const int padded_channels = divide_up(layer.shape.channels, block_channels) * block_channels;
  for (const int columns : {64, 16}) {
    plan.weight_chunks = 2 * plan.blocks * plan.taps * columns;
    const int room = static_cast<int>(properties.shared_bytes / sizeof(Chunk)) - plan.weight_chunks;
    const int groups = std::min(room / (2 * plan.stage_chunks()), most_groups);
    if (padded_channels % columns != 0 || groups < 1) {
      continue;
    }
    const std::array kernels{convolve<16, false>, convolve<16, true>, convolve<64, false>,
                             convolve<64, true>};
    const auto kernel = kernels[(columns == 64 ? 2 : 0) + (allow_wgmma && has_wgmma() ? 1 : 0)];
    const std::size_t bytes =
        (plan.weight_chunks + 2 * groups * plan.stage_chunks()) * sizeof(Chunk);
    int resident = 0;
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(properties.shared_bytes)),
               "reserving shared memory");
    check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel,
                                                             groups * group_threads, bytes),
               "asking for occupancy");
    plan.weights =
        reinterpret_cast<const Chunk*>(arena.add<__half>(ordered_weights(layer, plan, columns)));
    const int slices = padded_channels / columns;
    const int blocks = std::max(resident * properties.multiprocessors / slices, 1);
    return [=](Stream stream, Tiles tiles) {
      kernel<<<dim3(std::min(blocks, tiles.all), slices), groups * group_threads, bytes,
               stream.handle>>>(plan, tiles);
    };
  }
  return {};
}

}  // namespace twinbench::convcache
