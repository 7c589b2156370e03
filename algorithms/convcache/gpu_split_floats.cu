// A convolution in fp32 on Hopper's tensor cores. They read only 11 bits of a float, so each value
// is split into a high and a low part, and three products stand for one. Split weights are too
// large to stay in shared memory: a block takes its tiles through the input channels in stages, and
// loads the next stage while it multiplies.

#include <bit>
#include <optional>

#include "algorithms/convcache/gpu_tensor_cores.cuh"

namespace twinbench::convcache {
namespace {

/// A term of a sum is one tap of one input channel. A turn of the inner loop takes this many.
constexpr int turn_terms = 16;
constexpr int chunk_floats = sizeof(Chunk) / sizeof(float);
constexpr int turn_chunks = turn_terms / chunk_floats;

/// The nearest number that the tensor cores read whole.
constexpr float high_part(float value) {
  return std::bit_cast<float>((std::bit_cast<unsigned>(value) + 0x1000) & ~0x1FFFU);
}

struct Plan {
  Step<float> step;
  Geometry geometry;
  int columns;
  int channels;  ///< Of a stage.
  int stages = divide_up(step.input.shape.channels, channels);
  int turns = divide_up(channels * geometry.taps, turn_terms);  ///< Of a stage.
  /// The floats of one channel of a tile. An odd multiple of eight puts the four channels that a
  /// warp reads at once into different banks.
  int plane = divide_up(geometry.rows * geometry.pitch + 8, 16) * 16 - 8;
  int weight_chunks = 2 * turns * turn_chunks * columns;  ///< Of a stage.
  int tile_chunks = channels * plane / chunk_floats;
  int stage_chunks = weight_chunks + most_groups * tile_chunks;
  const Chunk* weights = nullptr;  ///< By slice, stage, turn, part, four terms and column.
  const Chunk* offsets = nullptr;  ///< For each turn and lane of four, where its terms lie.

  /// Two stages, the offsets, and one for the copier.
  [[nodiscard]] constexpr int shared_chunks() const {
    return 2 * stage_chunks + turns * turn_chunks + 1;
  }
};

__device__ void start_loading(const Plan& plan, int2 corner, int stage, float* tile) {
  const Geometry& geometry = plan.geometry;
  const Tensor<float>& input = plan.step.input;
  const int top = corner.y * geometry.down.stride - geometry.down.before;
  const int left = corner.x * geometry.across.stride - geometry.across.before;
  const int first = stage * plan.channels;
  for (auto slot = static_cast<int>(threadIdx.x % group_threads);
       slot < geometry.rows * geometry.columns; slot += group_threads) {
    const int row = slot / geometry.columns;
    const int column = slot - row * geometry.columns;
    const bool inside = input.holds(top + row, left + column);
    const int real_channels = inside ? input.shape.channels - first : 0;
    const float* source = inside ? &input.at(first, top + row, left + column) : input.data;
    float* target = tile + geometry.place(row, column);
#pragma unroll 4
    for (int channel = 0; channel < plan.channels;
         ++channel, target += plan.plane, source += input.shape.pixels()) {
      start_copy(target, source, channel < real_channels);
    }
  }
}

/// Two terms for each of a lane's two pixels.
using Fragment = std::array<unsigned, 4>;

// clang-format off
#define TWINBENCH_FACTORS "r"(pixels[0]), "r"(pixels[1]), "r"(pixels[2]), "r"(pixels[3]), \
                          "l"(with_rows(filters, 8)), "n"(Adds ? 1 : 0)

template <int Columns, bool Adds>
__device__ void start_product([[maybe_unused]] Sums<Columns>& sums, [[maybe_unused]] const Fragment& pixels,
                              [[maybe_unused]] unsigned filters) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  if constexpr (Columns == 64) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "
                 "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, %36, %37, 1, 1;"
                 : TWINBENCH_SUMS(0), TWINBENCH_SUMS(8), TWINBENCH_SUMS(16), TWINBENCH_SUMS(24)
                 : TWINBENCH_FACTORS);
  } else if constexpr (Columns == 32) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k8.f32.tf32.tf32 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, "
                 "{%16, %17, %18, %19}, %20, %21, 1, 1;"
                 : TWINBENCH_SUMS(0), TWINBENCH_SUMS(8)
                 : TWINBENCH_FACTORS);
  } else {
    asm volatile("wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9, %10, %11}, %12, %13, 1, 1;"
                 : TWINBENCH_SUMS(0)
                 : TWINBENCH_FACTORS);
  }
#endif
}
#undef TWINBENCH_FACTORS
// clang-format on

/// The tensor cores round towards zero, which would shrink a long sum. So they add only one turn,
/// its small products first, and the turns are added outside them.
template <int Columns>
__device__ void multiply(const Plan& plan, const float* tile, const Chunk* weights,
                         const Chunk* offsets, int begin, int end, Sums<Columns>& sums) {
  const auto thread = static_cast<int>(threadIdx.x % group_threads);
  const int row_step = plan.geometry.pitch * plan.geometry.down.stride;
  const float* const upper = tile + (thread / 32 * 2 * row_step + thread % 32 / 4);
  const float* const lower = upper + row_step;
  const auto values_of = [&](int turn) {
    const Chunk at = offsets[turn * turn_chunks + thread % 4];
    return std::array{upper[at.x], lower[at.x], upper[at.y], lower[at.y],
                      upper[at.z], lower[at.z], upper[at.w], lower[at.w]};
  };
  constexpr int matrix = 2 * Columns;
  unsigned filters = describe(weights, Columns) + begin * 4 * matrix;
  std::array<float, 8> values = values_of(begin);
  Sums<Columns> partial{};
#pragma unroll 1
  for (int turn = begin; turn < end; ++turn, filters += 4 * matrix) {
    std::array<Fragment, 2> high;
    std::array<Fragment, 2> low;
#pragma unroll
    for (int index = 0; index < 8; ++index) {
      high[index / 4][index % 4] = __float_as_uint(high_part(values[index]));
      low[index / 4][index % 4] = __float_as_uint(values[index] - high_part(values[index]));
      asm volatile("" : "+r"(high[index / 4][index % 4]), "+r"(low[index / 4][index % 4]));
    }
    open_products(partial);
    start_product<Columns, false>(partial, low[0], filters);
    start_product<Columns, true>(partial, low[1], filters + matrix);
    start_product<Columns, true>(partial, high[0], filters + 2 * matrix);
    start_product<Columns, true>(partial, high[1], filters + 3 * matrix);
    start_product<Columns, true>(partial, high[0], filters);
    start_product<Columns, true>(partial, high[1], filters + matrix);
    values = values_of(min(turn + 1, plan.turns - 1));
    await_products(partial);
#pragma unroll
    for (int index = 0; index < Columns / 2; ++index) {
      sums[index] += partial[index];
    }
  }
}

template <int Columns>
__device__ int channel_of_sum(int index) {
  return static_cast<int>(blockIdx.y * Columns + threadIdx.x % 4 * 2) + index / 4 * 8 + index % 2;
}

template <int Columns>
__device__ Sums<Columns> bias_of(const Step<float>& step) {
  Sums<Columns> sums;
#pragma unroll
  for (int index = 0; index < Columns / 2; ++index) {
    sums[index] = __ldg(step.bias + channel_of_sum<Columns>(index));
  }
  return sums;
}

template <int Columns>
__device__ void store_tile(const Step<float>& step, int2 corner, const Sums<Columns>& sums) {
  const auto thread = static_cast<int>(threadIdx.x % group_threads);
  const Tensor<float> output{step.output.data, step.output.shape};
  const int x = corner.x + thread % 32 / 4;
  const auto store = [&](const Activator<float>& activate) {
#pragma unroll
    for (int index = 0; index < Columns / 2; ++index) {
      const int y = corner.y + thread / 32 * 2 + index % 4 / 2;
      const int channel = channel_of_sum<Columns>(index);
      if (channel < output.shape.channels && output.holds(y, x)) {
        output.at(channel, y, x) = activate(sums[index], channel);
      }
    }
  };
  if (step.activate.has_slopes || step.activate.sigmoid) {
    store(step.activate);
  } else {
    // Known flags take two branches from each value.
    store({nullptr, step.activate.low, step.activate.high});
  }
}

/// A stage of the tiles that a block takes at once.
struct Work {
  int first;    ///< The block's place in the list.
  int2 corner;  ///< Of the group's tile.
  int stage;
};

template <int Columns>
__global__ void __launch_bounds__(most_groups* group_threads, 1)
    convolve(const __grid_constant__ Plan plan, Tiles tiles) {
  extern __shared__ Chunk buffers[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  const auto group = __shfl_sync(~0U, static_cast<int>(threadIdx.x / group_threads), 0);
  const auto blocks = static_cast<int>(gridDim.x);
  const int count = tiles.count();
  // A short list leaves groups idle, and not multiprocessors.
  const int rounds = max(divide_up(count, most_groups * blocks), 1);
  const int batch = divide_up(count, rounds * blocks);
  const auto work_from = [&](int first) { return Work{first, tiles.corner(first + group), 0}; };
  Work work = work_from(static_cast<int>(blockIdx.x) * batch);
  if (work.first >= count) {
    wait_for_earlier_kernels();
    return;
  }

  Chunk* current = buffers;
  Chunk* other = current + plan.stage_chunks;
  Chunk* const offsets = other + plan.stage_chunks;
  BulkCopier copier(buffers + plan.shared_chunks() - 1);
  const auto has_tile = [&](const Work& some) { return group < min(batch, count - some.first); };
  const auto tile_in = [&](Chunk* buffer) {
    return reinterpret_cast<float*>(buffer + (plan.weight_chunks + group * plan.tile_chunks));
  };
  const auto start_weights = [&](const Work& coming) {
    if (coming.first < count) {
      const std::size_t earlier = blockIdx.y * plan.stages + coming.stage;
      copier.start_copy(other, plan.weights + earlier * plan.weight_chunks,
                        plan.weight_chunks * sizeof(Chunk));
    }
  };
  const auto start_tile = [&](const Work& coming) {
    if (has_tile(coming)) {
      start_loading(plan, coming.corner, coming.stage, tile_in(other));
    }
  };
  start_copying(offsets, plan.offsets, plan.turns * turn_chunks);
  start_weights(work);
  wait_for_earlier_kernels();
  start_tile(work);

  while (work.first < count) {
    const Work next = work_from(work.first + batch * blocks);
    Sums<Columns> sums = bias_of<Columns>(plan.step);
    for (int stage = 1; stage <= plan.stages; ++stage) {
      __pipeline_commit();
      __pipeline_wait_prior(0);
      copier.wait();
      __syncthreads();
      std::swap(current, other);
      const Work coming = stage < plan.stages ? Work{work.first, work.corner, stage} : next;
      start_weights(coming);
      // The groups load one after another, so that the others keep the tensor cores busy.
      const int pause = group * plan.turns / 6;
      const auto multiply_turns = [&](int begin, int end) {
        if (has_tile(work) && begin < end) {
          multiply<Columns>(plan, tile_in(current), current, offsets, begin, end, sums);
        }
      };
      multiply_turns(0, pause);
      start_tile(coming);
      multiply_turns(pause, plan.turns);
    }
    if (has_tile(work)) {
      store_tile<Columns>(plan.step, work.corner, sums);
    }
    work = next;
  }
}

/// Terms run through a stage's channels first, and then through the taps.
std::vector<float> split_weights(const Layer& layer, const Plan& plan) {
  const int inputs = layer.inputs_in_group();
  const int part_floats = turn_terms * plan.columns;
  std::vector<float> weights;
  for (int slice = 0; slice < layer.shape.channels; slice += plan.columns) {
    for (int turn = 0; turn < plan.stages * plan.turns; ++turn) {
      for (int place = 0; place < 2 * part_floats; ++place) {
        const int chunk = place % part_floats / chunk_floats;
        const int channel = slice + chunk % plan.columns;
        const int term = turn % plan.turns * turn_terms + chunk / plan.columns * chunk_floats +
                         place % chunk_floats;
        const int input = turn / plan.turns * plan.channels + term % plan.channels;
        const int tap = term / plan.channels;
        const bool real = channel < layer.shape.channels && input < inputs && tap < layer.taps();
        const double weight =
            real ? layer.weights[(channel * inputs + input) * layer.taps() + tap] : 0;
        const float high = high_part(static_cast<float>(weight));
        weights.push_back(place < part_floats ? high
                                              : high_part(static_cast<float>(weight - high)));
      }
    }
  }
  return weights;
}

std::vector<unsigned> term_offsets(const Plan& plan) {
  std::vector<unsigned> offsets;
  for (int place = 0; place < plan.turns * turn_terms; ++place) {
    const int term = place / turn_terms * turn_terms + place % 4 * 4 + place % turn_terms / 4;
    // Terms past the last have no weight, and only need some value.
    const int tap = term / plan.channels % plan.geometry.taps;
    offsets.push_back(term % plan.channels * plan.plane + plan.geometry.tap_offset(tap));
  }
  return offsets;
}

/// With the fewest stages that fit into shared memory.
std::optional<Plan> plan_of(const Step<float>& step, int columns, std::size_t shared_bytes) {
  const int inputs = step.input.shape.channels;
  const int most_channels = std::min(inputs, 256);
  for (int stages = divide_up(inputs, most_channels); stages <= divide_up(inputs, 4); ++stages) {
    const Plan plan{step,
                    {step.down, step.across},
                    columns,
                    stages == 1 ? inputs : 4 * divide_up(inputs, 4 * stages)};
    if (plan.shared_chunks() * sizeof(Chunk) <= shared_bytes) {
      return plan;
    }
  }
  return {};
}

}  // namespace

Launch tensor_core_launch(const Layer& layer, const Step<float>& step, Arena& arena,
                          bool allow_wgmma) {
  // A smaller layer has few tiles, and goes to the kernel that shares each sum among lanes.
  constexpr int fewest_outputs = 1 << 13;
  if (!allow_wgmma || !has_wgmma() || !suits_tensor_cores(layer) ||
      layer.shape.size() < fewest_outputs) {
    return {};
  }
  const gpu::Properties properties = gpu::properties();
  const int tiles =
      divide_up(layer.shape.height, gpu_tile_side) * divide_up(layer.shape.width, gpu_tile_side);
  for (const auto& [columns, kernel] :
       {std::pair(64, &convolve<64>), {32, &convolve<32>}, {16, &convolve<16>}}) {
    const int slices = divide_up(layer.shape.channels, columns);
    const bool is_too_wide = columns > 16 && (2 * layer.shape.channels <= columns ||
                                              2 * tiles * slices <= properties.multiprocessors);
    if (std::optional<Plan> plan = plan_of(step, columns, properties.shared_bytes);
        plan && !is_too_wide) {
      plan->weights = reinterpret_cast<const Chunk*>(arena.add<float>(split_weights(layer, *plan)));
      plan->offsets = reinterpret_cast<const Chunk*>(arena.add<unsigned>(term_offsets(*plan)));
      return resident_launch(kernel, *plan, most_groups, slices, plan->shared_chunks(), true);
    }
  }
  return {};
}

}  // namespace twinbench::convcache
