// A convolution in fp16 on tensor cores. The weights stay in shared memory, and each group loads
// one tile's input while it multiplies the last. A chunk is eight channels of a pixel or of a
// filter.

#include "algorithms/convcache/gpu_tensor_cores.cuh"

namespace twinbench::convcache {
namespace {

constexpr int most_taps = 49;
constexpr int block_channels = 1 << half_block_bits;

/// A pixel's two chunks lie side by side, since copies would otherwise fetch each sector twice.
/// They change places every four pixels, which is the tensor cores' 32-byte swizzle.
constexpr int chunk_of(int pixel, int half) { return 2 * pixel + (half ^ (pixel >> 2 & 1)); }
constexpr int swizzle_period = 16;

/// The chunks of sixteen channels of a tile's input.
constexpr int plane_of(const Geometry& geometry) {
  return divide_up(2 * geometry.rows * geometry.pitch, swizzle_period) * swizzle_period;
}

struct Plan {
  Step<__half> step;
  Geometry geometry;
  int blocks;  ///< Of input channels.
  const Chunk*
      weights;  ///< By slice of output channels, block of input channels, tap, half and column.
  int weight_chunks;  ///< Of one slice.
  std::array<int, most_taps> tap_offsets;

  [[nodiscard]] constexpr int stage_chunks() const { return blocks * plane_of(geometry); }
};

/// A layer is bound by instructions unless its offsets are constants, so the usual one, 3x3 without
/// stride or dilation, has its own kernel.
template <bool Usual>
__device__ Geometry geometry_of(const Plan& plan) {
  constexpr Geometry usual({3}, {3});
  return Usual ? usual : plan.geometry;
}

template <bool Usual>
__device__ void start_loading(const Plan& plan, int2 corner, Chunk* stage) {
  const Geometry geometry = geometry_of<Usual>(plan);
  const Tensor<__half>& input = plan.step.input;
  const int halves = 1 << (input.block_bits - 3);
  const int top = corner.y * geometry.down.stride - plan.step.down.before;
  const int left = corner.x * geometry.across.stride - plan.step.across.before;
#pragma unroll 2
  for (int first = 0; first < 2 * geometry.rows * geometry.columns; first += group_threads) {
    const int slot = first + static_cast<int>(threadIdx.x % group_threads);
    const int row = slot / 2 / geometry.columns;
    const int column = slot / 2 - row * geometry.columns;
    const bool real = input.holds(top + row, left + column) && slot % 2 < halves;
    Chunk* target = stage + chunk_of(geometry.place(row, column), slot % 2);
    const Chunk* source =
        reinterpret_cast<const Chunk*>(input.data) +
        (real ? halves * ((top + row) * input.shape.width + left + column) + slot % 2 : 0);
    const std::ptrdiff_t block_chunks = 2L * input.shape.pixels();
#pragma unroll 1
    for (int block = row < geometry.rows ? plan.blocks : 0; block > 0;
         --block, target += plane_of(geometry), source += block_chunks) {
      start_copy(target, source, real);
    }
  }
  __pipeline_commit();
}

// clang-format off
/// The compiler makes each wgmma wait for the last unless they follow each other without a branch,
/// so the usual layer's taps are taken all at once.
template <int Columns, bool Usual>
__device__ void multiply_by_wgmma([[maybe_unused]] const Plan& plan, [[maybe_unused]] const Chunk* stage,
                                  [[maybe_unused]] const Chunk* weights, [[maybe_unused]] Sums<Columns>& sums) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr int batch = Usual ? 9 : 1;
  const Geometry geometry = geometry_of<Usual>(plan);
  const unsigned row_step = 2 * geometry.pitch * geometry.down.stride | 3U << 30;
  unsigned pixels = __shfl_sync(~0U, describe(stage, 1), 0);
  unsigned filters = describe(weights, Columns);
#pragma unroll 1
  for (int block = 0, first = 0; block < plan.blocks;) {
    open_products(sums);
#pragma unroll
    for (int tap = 0; tap < batch; ++tap, filters += 2 * Columns) {
      const std::uint64_t left = with_rows(pixels + 2 * (Usual ? geometry.tap_offset(tap) : plan.tap_offsets[first]), row_step);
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
    await_products(sums);
    first += batch;
    if (first == geometry.taps) {
      first = 0;
      ++block;
      pixels += plane_of(geometry);
    }
  }
#endif
}
// clang-format on

template <int Columns>
__device__ void multiply_by_mma(const Plan& plan, const Chunk* stage, const Chunk* weights,
                                Sums<Columns>& sums) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  const auto word_of = [lane](const Chunk* eight) {
    return reinterpret_cast<const unsigned*>(eight)[lane];
  };
  const int row_step = plan.geometry.pitch * plan.step.down.stride;
  const int own = static_cast<int>(threadIdx.x % group_threads / 32) * 2 * row_step + lane / 4;
  for (int block = 0; block < plan.blocks; ++block, stage += plane_of(plan.geometry)) {
    for (int half_tap = 0; half_tap < 2 * plan.geometry.taps; ++half_tap, weights += Columns) {
      const auto word_at = [&](int pixel) {
        return reinterpret_cast<const unsigned*>(
            stage + chunk_of(pixel + plan.tap_offsets[half_tap / 2], half_tap % 2))[lane % 4];
      };
      const unsigned upper = word_at(own);
      const unsigned lower = word_at(own + row_step);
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
  }
  // Clipping two halves at once gives the same as clipping before rounding.
  const __half2 low = __float2half2_rn(activate.sigmoid ? 0 : activate.low);
  const __half2 high = __float2half2_rn(activate.sigmoid ? 1 : activate.high);
  const auto pack = [&](int first) {
    return __hmin2_nan(__hmax2_nan(__floats2half2_rn(sums[first], sums[first + 1]), low), high);
  };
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
        *reinterpret_cast<uint2*>(target) = {bits_of(pack(first)), bits_of(pack(first + 4))};
      }
    }
  }
}

template <int Columns, bool Wgmma, bool Usual>
__global__ void __launch_bounds__(most_groups* group_threads, 1)
    convolve(const __grid_constant__ Plan plan, Tiles tiles) {
  extern __shared__ __align__(swizzle_period * sizeof(Chunk))
      Chunk shared[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  const auto group = __shfl_sync(~0U, static_cast<int>(threadIdx.x / group_threads), 0);
  const auto all_groups = static_cast<int>(gridDim.x * blockDim.x / group_threads);

  start_copying(shared, plan.weights + std::size_t{blockIdx.y} * plan.weight_chunks,
                plan.weight_chunks);
  __pipeline_commit();
  const int count = tiles.count();
  // Tiles go round the blocks first, so that a short list still uses every multiprocessor.
  int index = static_cast<int>(blockIdx.x + group * gridDim.x);
  int2 corner = tiles.corner(index);
  int2 next = tiles.corner(index + all_groups);
  wait_for_earlier_kernels();
  if (static_cast<int>(blockIdx.x) >= count) {
    __pipeline_wait_prior(0);
    return;
  }
  Chunk* stage = shared + (plan.weight_chunks + 2 * group * plan.stage_chunks());
  Chunk* other = stage + plan.stage_chunks();
  start_loading<Usual>(plan, corner, stage);
  std::array<float4, Columns / block_channels> bias;
#pragma unroll
  for (int block = 0; block < std::ssize(bias); ++block) {
    bias[block] = *reinterpret_cast<const float4*>(plan.step.bias + own_channel(Columns, block));
  }
  __pipeline_wait_prior(0);
  publish_to_tensor_cores();
  __syncthreads();

  for (; index < count; index += all_groups) {
    const int2 after_next = tiles.corner(index + 2 * all_groups);
    if (index + all_groups < count) {
      start_loading<Usual>(plan, next, other);
    }
    Sums<Columns> sums;
#pragma unroll
    for (int place = 0; place < Columns / 2; place += 2) {
      const float4 four = bias[place / 8];
      sums[place] = place % 8 < 4 ? four.x : four.z;
      sums[place + 1] = place % 8 < 4 ? four.y : four.w;
    }
    if constexpr (Wgmma) {
      multiply_by_wgmma<Columns, Usual>(plan, stage, shared, sums);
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
  Plan plan{step, {step.down, step.across}, divide_up(step.input.shape.channels, block_channels)};
  for (int tap = 0; tap < plan.geometry.taps; ++tap) {
    plan.tap_offsets[tap] = plan.geometry.tap_offset(tap);
  }
  return plan;
}

template <int Columns>
auto kernel_for(const Layer& layer, bool wgmma) {
  if (is_plain_3x3(layer)) {
    return wgmma ? convolve<Columns, true, true> : convolve<Columns, false, true>;
  }
  return wgmma ? convolve<Columns, true, false> : convolve<Columns, false, false>;
}

std::vector<__half> ordered_weights(const Layer& layer, const Plan& plan, int columns) {
  const int inputs = layer.inputs_in_group();
  std::vector<__half> weights;
  for (int slice = 0; slice < layer.shape.channels; slice += columns) {
    for (int step = 0; step < plan.blocks * plan.geometry.taps; ++step) {
      for (int place = 0; place < block_channels * columns; ++place) {
        const int channel = slice + channel_of_column(place / 8 % columns);
        const int input =
            step / plan.geometry.taps * block_channels + place / (8 * columns) * 8 + place % 8;
        const bool real = channel < layer.shape.channels && input < inputs;
        weights.push_back(
            __double2half(real ? layer.weights[(channel * inputs + input) * plan.geometry.taps +
                                               step % plan.geometry.taps]
                               : 0));
      }
    }
  }
  return weights;
}

}  // namespace

Launch tensor_core_launch(const Layer& layer, const Step<__half>& step, Arena& arena,
                          bool allow_wgmma) {
  if (!suits_tensor_cores(layer) || layer.taps() > most_taps || step.input.block_bits == 0) {
    return {};
  }
  Plan plan = plan_of(step);
  const int padded_channels = divide_up(layer.shape.channels, block_channels) * block_channels;
  for (const int columns : {64, 16}) {
    plan.weight_chunks = 2 * plan.blocks * plan.geometry.taps * columns;
    const int room =
        static_cast<int>(gpu::properties().shared_bytes / sizeof(Chunk)) - plan.weight_chunks;
    const int groups = std::min(room / (2 * plan.stage_chunks()), most_groups);
    if (padded_channels % columns != 0 || groups < 1) {
      continue;
    }
    const bool wgmma = allow_wgmma && has_wgmma();
    const auto kernel = columns == 64 ? kernel_for<64>(layer, wgmma) : kernel_for<16>(layer, wgmma);
    plan.weights =
        reinterpret_cast<const Chunk*>(arena.add<__half>(ordered_weights(layer, plan, columns)));
    return resident_launch(kernel, plan, groups, padded_channels / columns,
                           plan.weight_chunks + 2 * groups * plan.stage_chunks(), wgmma);
  }
  return {};
}

}  // namespace twinbench::convcache
