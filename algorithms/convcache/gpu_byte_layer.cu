// A network of one convolution, on the int8 tensor cores. The frame's bytes are exact as they are.
// The weights are cut into as many signed bytes as their type's mantissa needs, so that the sums
// are exact integers, and are rounded only when they are put together.
//
// One instruction takes a row of 128 pixels as 16 runs of 8. Its other operand is a band matrix,
// with one row of the taps shifted along by a pixel in each of its 8 columns.

#include <cuda_pipeline.h>

#include "algorithms/common/int8_mma.cuh"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fixed_point.hpp"
#include "algorithms/convcache/gpu_byte_patch.cuh"

namespace twinbench::convcache {
namespace {

constexpr int run_length = 8;
constexpr int tile_width = 16 * run_length;
constexpr int warps = 4;
constexpr int threads = 32 * warps;
/// A warp uses each load of taps for several rows. A small frame fills the GPU only with few.
constexpr int few_rows = 3;
constexpr int many_rows = 7;
/// An instruction takes one step along a run's taps.
constexpr int step_bytes = 32;
constexpr int most_steps = 2;
/// A row of taps has zeros before and after it, so that each column of its band matrix lies in it.
constexpr int leading_zeros = 4 * (run_length - 1);
constexpr int tap_words = (leading_zeros + most_steps * step_bytes) / 4 + 1;
/// What every GPU allows. Within it, a tile's squared drift fits 32 bits, as do the sums.
constexpr std::size_t most_shared_bytes = 47 << 10;

template <typename T>
constexpr int digits = divide_up(std::numeric_limits<T>::digits, 8);

template <typename T>
struct ByteLayer {
  BytePatch patch;
  Tensor<T> output;
  int kernel_height;
  int steps;
  bool is_plain;
  const uint4* taps;      ///< By output channel, row of taps and digit, the most significant first.
  const int* first_sums;  ///< By output channel and digit.
  const T* unit;
  const T* bias;
  Activator<T> activate;

  [[nodiscard]] constexpr int channel_words() const {
    return kernel_height * digits<T> * tap_words;
  }
  [[nodiscard]] constexpr int tap_chunks() const {
    return divide_up(output.shape.channels * channel_words(), 4);
  }
  [[nodiscard]] constexpr std::size_t shared_bytes() const {
    return (patch.chunks() + tap_chunks()) * sizeof(uint4);
  }
};

/// A lane's four outputs of each of its warp's rows.
template <typename T, std::size_t Rows>
using Totals = std::array<std::array<T, 4>, Rows>;

/// Where a lane reads in shared memory.
struct Operands {
  const uint2* pixels;
  const unsigned* taps;
  int tap_shift;  ///< In bits.

  [[nodiscard]] __device__ Operands at(int step, int digit) const {
    return {pixels + step * (step_bytes / sizeof(uint2)),
            taps + (step * step_bytes / 4 + digit * tap_words), tap_shift};
  }
};

/// Adds one step of each row of taps. A row of pixels stays in registers while the warp's rows of
/// output pass over it.
template <typename T, std::size_t Digits, std::size_t Rows>
__device__ void add_step(const ByteLayer<T>& layer, Operands lane,
                         std::array<std::array<int4, Digits>, Rows>& sums) {
  std::array<uint4, Rows> window{};
  const auto next_row = [&] {
#pragma unroll
    for (std::size_t row = 0; row + 1 < Rows; ++row) {
      window[row] = window[row + 1];
    }
    // Making the bytes signed also puts them in the registers that the instruction wants. The
    // compiler would otherwise move them there for each use.
    constexpr unsigned signs = 0x80808080;
    const uint2 left = lane.pixels[0];
    const uint2 right = lane.pixels[8L * layer.patch.frame.channels];
    window.back() = {left.x ^ signs, right.x ^ signs, left.y ^ signs, right.y ^ signs};
    lane.pixels += 2L * layer.patch.row_chunks;
  };
#pragma unroll
  for (std::size_t row = 1; row < Rows; ++row) {
    next_row();
  }
#pragma unroll Rows
  for (int tap = 0; tap < layer.kernel_height; ++tap, lane = lane.at(0, digits<T>)) {
    next_row();
#pragma unroll
    for (std::size_t digit = 0; digit < Digits; ++digit) {
      const unsigned* const words = lane.taps + digit * tap_words;
      const uint2 column{__funnelshift_r(words[0], words[1], lane.tap_shift),
                         __funnelshift_r(words[1], words[2], lane.tap_shift)};
#pragma unroll
      for (std::size_t row = 0; row < Rows; ++row) {
        const uint4 bytes = window[row];
        multiply_add<std::int8_t>(sums[row][digit], {bytes.x, bytes.z}, {bytes.y, bytes.w}, column);
      }
    }
  }
}

/// Appends the sums of the digits from `First` on, as many at once as the registers hold.
template <int First, typename T, std::size_t Rows>
__device__ void add_digits(const ByteLayer<T>& layer, Operands lane, int channel,
                           Totals<T, Rows>& totals) {
  constexpr int count = std::min<int>(digits<T> - First, 28 / Rows);
  std::array<std::array<int4, count>, Rows> sums;
#pragma unroll
  for (int digit = 0; digit < count; ++digit) {
    const int first = layer.first_sums[channel * digits<T> + First + digit];
#pragma unroll
    for (auto& row : sums) {
      row[digit] = {first, first, first, first};
    }
  }
  for (int step = 0; step < layer.steps; ++step) {
    add_step(layer, lane.at(step, First), sums);
  }
#pragma unroll
  for (std::size_t row = 0; row < Rows; ++row) {
#pragma unroll
    for (int digit = 0; digit < count; ++digit) {
      const int4 sum = sums[row][digit];
      const std::array<int, 4> parts{sum.x, sum.y, sum.z, sum.w};
#pragma unroll
      for (int part = 0; part < 4; ++part) {
        const auto value = static_cast<T>(parts[part]);
        totals[row][part] = First + digit == 0 ? value : 256 * totals[row][part] + value;
      }
    }
  }
  if constexpr (First + count < digits<T>) {
    add_digits<First + count>(layer, lane, channel, totals);
  }
}

template <typename T, std::size_t Rows>
__device__ void store(const ByteLayer<T>& layer, const Totals<T, Rows>& totals, int channel,
                      int2 first) {
  constexpr int outputs = 4 * Rows;
  const auto with_output = [&](int index, const auto& change) {
    const int y = first.y + index / 4;
    const int x = first.x + index % 4 / 2 * (tile_width / 2) + index % 2;
    if (y < layer.output.shape.height && x < layer.output.shape.width) {
      change(layer.output
                 .data[(channel * layer.output.shape.height + y) * layer.output.shape.width + x]);
    }
  };
  const T unit = layer.unit[channel];
  const T bias = layer.bias[channel];
#pragma unroll
  for (int index = 0; index < outputs; ++index) {
    with_output(index, [&](T& value) { value = totals[index / 4][index % 4] * unit + bias; });
  }
  // Unrolled into the stores above, activations would be most of the kernel's code.
#pragma unroll 1
  for (int index = 0; !layer.is_plain && index < outputs; ++index) {
    with_output(index, [&](T& value) { value = layer.activate(value, channel); });
  }
}

template <typename T, int Rows>
__global__ void __launch_bounds__(threads, Rows == many_rows ? 2 : 3)
    run_layer(const __grid_constant__ ByteLayer<T> layer, const std::uint8_t* __restrict__ frame,
              TileCache cache) {
  extern __shared__ uint4 pixels[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  uint4* const taps = pixels + layer.patch.chunks();
  const auto thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
  for (int index = thread; index < layer.tap_chunks(); index += threads) {
    __pipeline_memcpy_async(taps + index, layer.taps + index, sizeof(uint4));
  }
  __pipeline_commit();
  const int2 corner{static_cast<int>(blockIdx.x) * tile_width,
                    static_cast<int>(blockIdx.y) * warps * Rows};
  const bool stale = take_bytes<threads>(layer.patch, frame, corner, cache, pixels);
  __pipeline_wait_prior(0);
  if (!stale) {
    return;
  }
  __syncthreads();

  // A group of four lanes has one run of pixels, and one column of the band matrix.
  const int member = thread % 4;
  const int shift = thread % 32 / 4 * layer.patch.frame.channels;
  const int first_row = thread / 32 * Rows;
  const int first_tap = leading_zeros + 8 * member - shift;
  Operands lane{reinterpret_cast<const uint2*>(pixels) +
                    (2 * first_row * layer.patch.row_chunks + shift + member),
                reinterpret_cast<const unsigned*>(taps) + first_tap / 4, 8 * (first_tap % 4)};
  const int2 first{corner.x + thread % 32 * 2, corner.y + first_row};
  for (int channel = 0;
       channel < layer.output.shape.channels && first.y < layer.output.shape.height;
       ++channel, lane.taps += layer.channel_words()) {
    Totals<T, Rows> totals{};
    add_digits<0>(layer, lane, channel, totals);
    store(layer, totals, channel, first);
  }
}

template <typename T>
void upload_weights(const FixedPointLayer& fixed, Arena& arena, ByteLayer<T>& layer) {
  const int channels = layer.output.shape.channels;
  const int row_taps = static_cast<int>(fixed.weights.size()) / channels / layer.kernel_height;
  std::vector<std::int8_t> bytes(layer.tap_chunks() * sizeof(uint4));
  std::vector<int> first_sums(channels * digits<T>);
  for (int index = 0; index < std::ssize(fixed.weights); ++index) {
    const int row = index / row_taps;
    // The kernel takes 128 from each byte, where the weights want the centre taken.
    const int correction = 128 - fixed.centre[index % layer.patch.frame.channels];
    for (int digit = 0; digit < digits<T>; ++digit) {
      const std::int8_t value = digit_of(fixed.weights[index], digits<T> - 1 - digit);
      bytes[4 * tap_words * (row * digits<T> + digit) + leading_zeros + index % row_taps] = value;
      first_sums[row / layer.kernel_height * digits<T> + digit] += value * correction;
    }
  }
  layer.taps = reinterpret_cast<const uint4*>(arena.add<std::int8_t>(bytes));
  layer.first_sums = arena.add<int>(first_sums);
  layer.unit = arena.add<T>(fixed.unit);
  layer.bias = arena.add<T>(fixed.bias);
}

template <typename T>
ByteLayer<T> lay_out(const Network& network, int rows) {
  const Layer& layer = network.layers.front();
  const int channels = network.input.channels;
  const int steps = divide_up((run_length + layer.across.size - 1) * channels, step_bytes);
  return {{network.input, warps * rows + layer.down.size - 1,
           (tile_width + layer.across.size - 1) * channels,
           divide_up((tile_width - run_length) * channels + steps * step_bytes, chunk_bytes)},
          {.shape = layer.shape},
          layer.down.size,
          steps,
          layer.activation == Activation()};
}

dim3 grid_over(Shape output, int rows) {
  return {divide_up<unsigned>(output.width, tile_width),
          divide_up<unsigned>(output.height, warps * rows)};
}

template <typename T>
class ByteLayerRunner final : public TileRunner<T> {
 public:
  ByteLayerRunner(const Network& network, int rows, bool caches)
      : layer_(lay_out<T>(network, rows)),
        kernel_(rows == many_rows ? run_layer<T, many_rows> : run_layer<T, few_rows>) {
    const Shape shape = layer_.output.shape;
    layer_.output =
        this->allocate(shape, grid_over(shape, rows), caches ? layer_.patch.chunks() : 0);
    upload_weights(to_fixed_point(network, digits<T>), this->arena(), layer_);
    layer_.activate = make_activator<T>(this->arena(), network.layers.front().activation);
  }

 private:
  void launch(Stream stream, const std::uint8_t* frame, const TileCache& cache) override {
    kernel_<<<this->grid(), threads, layer_.shared_bytes(), stream.handle>>>(layer_, frame, cache);
  }

  ByteLayer<T> layer_;
  void (*kernel_)(ByteLayer<T>, const std::uint8_t*, TileCache);
};

template <typename T>
std::unique_ptr<Runner> make_if_it_fits(const Network& network, bool caches) {
  const Shape output = network.shape_of(1);
  const dim3 fewest = grid_over(output, many_rows);
  const int rows =
      fewest.x * fewest.y > 1.5 * gpu::properties().multiprocessors ? many_rows : few_rows;
  const ByteLayer<T> layer = lay_out<T>(network, rows);
  if (layer.steps > most_steps || layer.shared_bytes() > most_shared_bytes ||
      grid_over(output, rows).y > 65535) {
    return nullptr;
  }
  return std::make_unique<ByteLayerRunner<T>>(network, rows, caches);
}

}  // namespace

std::unique_ptr<Runner> make_gpu_byte_layer(const Network& chain, Precision precision,
                                            bool caches) {
  if (chain.last() != 1 || !has_fixed_point_form(chain)) {
    return nullptr;
  }
  return precision == Precision::fp64 ? make_if_it_fits<double>(chain, caches)
                                      : make_if_it_fits<float>(chain, caches);
}

}  // namespace twinbench::convcache
