// A chain of narrow convolutions in one kernel. A block takes a tile through all layers in shared
// memory, so only the frame and the last output touch the GPU's own.

#include <cuda_pipeline.h>

#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "algorithms/convcache/gpu_tile_runner.cuh"

namespace twinbench::convcache {
namespace {

constexpr int most_threads = 384;
constexpr int most_layers = 8;
constexpr int most_channels = 6;
constexpr int widest_kernel = 5;
/// A thin layer leaves registers for the taps of a wider kernel.
constexpr int most_thin_channels = 3;
constexpr int widest_thin_kernel = 2 * widest_kernel;
/// A thread sums this many pixels of a row, for all channels. With fewer, loading the weights from
/// shared memory would take as long as using them.
constexpr int run_length = 8;
/// The frame is read in quads, which are four pixels of a row.
constexpr int quads_a_thread = 4;

/// What one load from shared memory brings.
template <typename T>
struct alignas(16) Packet {
  static constexpr int size = 16 / sizeof(T);
  std::array<T, size> values;
};

/// A tile's part of a tensor, in shared memory.
struct Patch {
  Shape tensor;
  int left;  ///< Against the output tile's corner, as is the next.
  int top;
  int width;
  int height;
  int pitch;
  int start;

  [[nodiscard]] constexpr int at(int channel, int y, int x) const {
    return start + (channel * height + y) * pitch + x;
  }
};

template <typename T>
struct Link {
  Patch from;
  Patch to;
  int kernel_width;
  int kernel_height;
  int weights;  ///< Where its bias starts in shared memory. The weights follow, a row of taps at a
                ///< time.
  bool is_plain;  ///< It has no activation, and no later layer is padded.
  Activator<T> activate;
};

template <typename T>
struct Chain {
  int layers;
  std::array<Link<T>, most_layers> links;
  int weight_count;
  const T* weights;
  Normaliser<T> normalise;
  bool pads_input;
  T* output;
};

template <typename T>
constexpr int in_packets(int count) {
  return divide_up(count, Packet<T>::size) * Packet<T>::size;
}

template <int Count, typename T>
__device__ std::array<T, in_packets<T>(Count)> load_packets(const T* source) {
  std::array<T, in_packets<T>(Count)> values;
#pragma unroll
  for (int first = 0; first < Count; first += Packet<T>::size) {
    const Packet<T> packet = *reinterpret_cast<const Packet<T>*>(source + first);
#pragma unroll
    for (int index = 0; index < Packet<T>::size; ++index) {
      values[first + index] = packet.values[index];
    }
  }
  return values;
}

template <typename T, std::size_t Count>
__device__ void store_packets(const std::array<T, Count>& values, T* target) {
#pragma unroll
  for (std::size_t first = 0; first < Count; first += Packet<T>::size) {
    Packet<T> packet;
#pragma unroll
    for (int index = 0; index < Packet<T>::size; ++index) {
      packet.values[index] = values[first + index];
    }
    *reinterpret_cast<Packet<T>*>(target + first) = packet;
  }
}

/// Activates a run, and sets what lies outside the tensor to 0, which is the next layer's padding.
template <typename T>
__device__ __noinline__ void finish_run(const Patch& patch, Activator<T> activate, T* shared,
                                        int2 corner, int y, int x, int length) {
  const Tensor<T> bounds{.shape = patch.tensor};
  for (int channel = 0; channel < patch.tensor.channels; ++channel) {
    for (int column = x; column < x + length; ++column) {
      T& value = shared[patch.at(channel, y, column)];
      value = bounds.holds(corner.y + patch.top + y, corner.x + patch.left + column)
                  ? activate(value, channel)
                  : 0;
    }
  }
}

/// Sums the run that starts at `place`, if the patch has one there. A layer's output takes the
/// place of its input, which lets twice as many tiles be under way, so all threads must call this.
template <typename T, int Channels, int Width>
__device__ void convolve(const Link<T>& link, T* shared, int2 place) {
  const Patch& from = link.from;
  const T* weights = shared + link.weights;
  const auto bias = load_packets<Channels>(weights);
  weights += bias.size();
  std::array<std::array<T, run_length>, Channels> sums;
#pragma unroll
  for (int channel = 0; channel < Channels; ++channel) {
    sums[channel].fill(bias[channel]);
  }
  const bool has_run = place.x < link.to.width;
  const T* row = shared + from.at(0, place.y, place.x);
  const int to_next_channel = (from.height - link.kernel_height) * from.pitch;
  // A loop that might run no times would cost a second copy of the sums.
  int rows_left = from.tensor.channels * link.kernel_height;
  int tap = 0;
  if (has_run) {
#pragma unroll 1
    do {
      const auto values = load_packets<run_length + Width - 1>(row);
      const auto taps = load_packets<Width * Channels>(weights);
      weights += taps.size();
      row += from.pitch;
      if (++tap == link.kernel_height) {
        tap = 0;
        row += to_next_channel;
      }
#pragma unroll
      for (int index = 0; index < Width * Channels; ++index) {
#pragma unroll
        for (int step = 0; step < run_length; ++step) {
          // To and fro, so that each product shares a register with the one before.
          const int pixel = index % 2 == 0 ? step : run_length - 1 - step;
          sums[index % Channels][pixel] += taps[index] * values[pixel + index / Channels];
        }
      }
    } while (--rows_left > 0);
  }
  __syncthreads();
  if (has_run) {
#pragma unroll
    for (int channel = 0; channel < Channels; ++channel) {
      store_packets(sums[channel], shared + link.to.at(channel, place.y, place.x));
    }
  }
}

// Only a switch becomes one jump. A chain of tests would touch the code of every form on its way,
// and miss the instruction cache at each.
#define TWINBENCH_FORM(channels, width)                        \
  case (channels) * widest_thin_kernel + (width):              \
    if constexpr (!Thin || (channels) <= most_thin_channels) { \
      convolve<T, channels, width>(link, shared, place);       \
    }                                                          \
    return;
#define TWINBENCH_FORMS(channels, narrowest) \
  TWINBENCH_FORM(channels, narrowest)        \
  TWINBENCH_FORM(channels, (narrowest) + 1)  \
  TWINBENCH_FORM(channels, (narrowest) + 2)  \
  TWINBENCH_FORM(channels, (narrowest) + 3) TWINBENCH_FORM(channels, (narrowest) + 4)

/// Picks the form that is unrolled for the link's channels and kernel width.
template <typename T, bool Thin>
__device__ void convolve_any(const Link<T>& link, T* shared, int2 place) {
  static_assert(most_channels == 6 && widest_kernel == 5);
  switch (link.to.tensor.channels * widest_thin_kernel + link.kernel_width) {
    TWINBENCH_FORMS(1, 1)
    TWINBENCH_FORMS(1, 6)
    TWINBENCH_FORMS(2, 1)
    TWINBENCH_FORMS(2, 6)
    TWINBENCH_FORMS(3, 1)
    TWINBENCH_FORMS(3, 6)
    TWINBENCH_FORMS(4, 1)
    TWINBENCH_FORMS(5, 1)
    TWINBENCH_FORMS(6, 1)
    default:
      return;
  }
}

#undef TWINBENCH_FORMS
#undef TWINBENCH_FORM

using Quads = std::array<uint4, quads_a_thread>;

/// Pixels outside the frame are 0.
__device__ __noinline__ uint4 load_quad_at_edge(const std::uint8_t* frame, Shape shape, int y,
                                                int x) {
  const auto pixel = [&](int column) {
    return Tensor<char>{.shape = shape}.holds(y, column)
               ? load_pixel(frame, y * shape.width + column, shape.channels)
               : 0;
  };
  return {pixel(x), pixel(x + 1), pixel(x + 2), pixel(x + 3)};
}

/// Twelve bytes, from the four aligned words around them.
__device__ uint4 unpack_quad(uint4 words, unsigned skipped_bytes) {
  const unsigned first = __funnelshift_r(words.x, words.y, 8 * skipped_bytes);
  const unsigned second = __funnelshift_r(words.y, words.z, 8 * skipped_bytes);
  const unsigned third = __funnelshift_r(words.z, words.w, 8 * skipped_bytes);
  constexpr unsigned rgb = 0xFFFFFF;
  return {first & rgb, __funnelshift_r(first, second, 24) & rgb,
          __funnelshift_r(second, third, 16) & rgb, third >> 8};
}

/// A thread's quads: one column of them in the first patch, some rows apart.
struct Column {
  int across;
  int rows_apart = static_cast<int>(blockDim.x) / across;
  int first_row = static_cast<int>(threadIdx.x) / across;
  int x = (static_cast<int>(threadIdx.x) - first_row * across) * 4;

  /// Past any patch for the threads that are left over.
  [[nodiscard]] __device__ int row(int quad) const {
    return first_row < rows_apart ? first_row + quad * rows_apart : most_threads * quads_a_thread;
  }
};

/// All loads are under way before the first is used.
__device__ Quads load_quads(const std::uint8_t* __restrict__ frame, const Patch& patch, int2 corner,
                            const Column& column) {
  const Shape shape = patch.tensor;
  const int x = corner.x + patch.left + column.x;
  const auto y_of = [&](int quad) { return corner.y + patch.top + column.row(quad); };
  const auto address_of = [&](int quad) {
    return reinterpret_cast<std::uintptr_t>(frame + 3L * (y_of(quad) * shape.width + x));
  };
  // The first and last rows are left out, so that no word reaches outside the frame.
  const auto is_inner = [&](int quad) {
    return shape.channels == 3 && x >= 0 && x + 4 <= shape.width && y_of(quad) > 0 &&
           y_of(quad) < shape.height - 1;
  };
  Quads quads{};
#pragma unroll
  for (int quad = 0; quad < quads_a_thread; ++quad) {
    if (column.row(quad) < patch.height && is_inner(quad)) {
      const std::uintptr_t aligned = address_of(quad) & ~std::uintptr_t{3};
      // NOLINTNEXTLINE(performance-no-int-to-ptr): this rounds an address down
      const auto* const words = reinterpret_cast<const unsigned*>(aligned);
      quads[quad] = {__ldg(words), __ldg(words + 1), __ldg(words + 2), __ldg(words + 3)};
    }
  }
#pragma unroll
  for (int quad = 0; quad < quads_a_thread; ++quad) {
    if (column.row(quad) < patch.height) {
      quads[quad] = is_inner(quad) ? unpack_quad(quads[quad], address_of(quad) % 4)
                                   : load_quad_at_edge(frame, shape, y_of(quad), x);
    }
  }
  return quads;
}

template <typename T>
__device__ void store_quad(const Chain<T>& chain, T* shared, int2 corner, int y, int x,
                           uint4 quad) {
  const Patch& patch = chain.links[0].from;
  const std::array<unsigned, 4> pixels{quad.x, quad.y, quad.z, quad.w};
#pragma unroll
  for (int channel = 0; channel < 4; ++channel) {
    std::array<T, 4> values;
#pragma unroll
    for (int pixel = 0; pixel < 4; ++pixel) {
      values[pixel] = chain.normalise(byte_of(pixels[pixel], channel), channel);
    }
    if (channel < patch.tensor.channels) {
      store_packets(values, shared + patch.at(channel, y, x));
    }
  }
  if (chain.pads_input) {
    finish_run(patch, Activator<T>{.low = -INFINITY, .high = INFINITY}, shared, corner, y, x, 4);
  }
}

/// Brings in the block's pixels, unless those that it holds still serve. Returns whether it did.
template <typename T>
__device__ bool take_pixels(const Chain<T>& chain, const std::uint8_t* frame,
                            const TileCache& cache, T* shared, int2 corner) {
  const Patch& patch = chain.links[0].from;
  const Column column{divide_up(patch.width, 4)};
  const auto held_at = [&](int quad) {
    return &cache.held_at(column.row(quad) * column.across + column.x / 4);
  };
  Quads held{};
#pragma unroll
  for (int quad = 0; quad < quads_a_thread; ++quad) {
    if (cache.held != nullptr && column.row(quad) < patch.height) {
      held[quad] = *held_at(quad);
    }
  }
  const Quads quads = load_quads(frame, patch, corner, column);
  if (cache.held != nullptr) {
    Drift drift;
#pragma unroll
    for (int quad = 0; quad < quads_a_thread; ++quad) {
      add_difference(drift, quads[quad], held[quad]);
    }
    if (!cache.is_stale(drift, 4 * column.across * patch.height * patch.tensor.channels)) {
      return false;
    }
  }
#pragma unroll
  for (int quad = 0; quad < quads_a_thread; ++quad) {
    if (column.row(quad) < patch.height) {
      store_quad(chain, shared, corner, column.row(quad), column.x, quads[quad]);
      if (cache.held != nullptr) {
        *held_at(quad) = quads[quad];
      }
    }
  }
  return true;
}

/// If all layers are `Thin`, a thread needs fewer registers, and a third more are under way.
template <typename T, bool Thin>
__global__ void __launch_bounds__(Thin ? most_threads * 4 / 3 : most_threads,
                                  sizeof(T) == 4 ? 2 : 1)
    run_chain(const __grid_constant__ Chain<T> chain, const std::uint8_t* __restrict__ frame,
              TileCache cache) {
  extern __shared__ int4 storage[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  auto* const shared = reinterpret_cast<T*>(storage);
  const auto thread = static_cast<int>(threadIdx.x);
  const auto threads = static_cast<int>(blockDim.x);
  const Patch& last = chain.links[chain.layers - 1].to;
  const int2 corner{static_cast<int>(blockIdx.x) * last.width,
                    static_cast<int>(blockIdx.y) * last.height};
  for (int index = thread * Packet<T>::size; index < chain.weight_count;
       index += threads * Packet<T>::size) {
    __pipeline_memcpy_async(shared + index, chain.weights + index, sizeof(Packet<T>));
  }
  __pipeline_commit();
  const bool stale = take_pixels(chain, frame, cache, shared, corner);
  __pipeline_wait_prior(0);
  if (!stale) {
    return;
  }
  __syncthreads();
  for (int layer = 0; layer < chain.layers; ++layer) {
    const Link<T>& link = chain.links[layer];
    // Neighbouring lanes take neighbouring rows, whose odd pitch keeps their packets in different
    // banks.
    const int2 place{thread / link.to.height * run_length, thread % link.to.height};
    convolve_any<T, Thin>(link, shared, place);
    if (!link.is_plain && place.x < link.to.width) {
      finish_run(link.to, link.activate, shared, corner, place.y, place.x, run_length);
    }
    __syncthreads();
  }

  // Each thread copies part of one column, so that a warp's stores are neighbours.
  const Tensor<T> output{chain.output, last.tensor};
  const int rows_apart = threads / last.width;
  const int first_row = thread / last.width;
  const int x = thread - first_row * last.width;
  const int rows = first_row < rows_apart && corner.x + x < output.shape.width
                       ? std::min(last.height, output.shape.height - corner.y)
                       : 0;
  for (int channel = 0; channel < output.shape.channels; ++channel) {
    const T* const source = shared + last.at(channel, 0, x);
    T* const target = &output.at(channel, corner.y, corner.x + x);
#pragma unroll 4
    for (int y = first_row; y < rows; y += rows_apart) {
      const int offset = y * last.pitch;
      target[y * output.shape.width] = source[offset];
    }
  }
}

bool is_thin(const Layer& layer) { return layer.shape.channels <= most_thin_channels; }

bool is_narrow(const Layer& layer) {
  return layer.groups == 1 && layer.shape.channels <= most_channels &&
         layer.across.size <= (is_thin(layer) ? widest_thin_kernel : widest_kernel) &&
         layer.down.slides() && layer.across.slides();
}

/// Multiplies each stretch of layers without activations between them into one, where that takes no
/// more than a quarter more multiply-adds. The halos between its layers would cost a third more.
Network fold_linear_stretches(const Network& network) {
  Network folded = network;
  folded.layers.clear();
  for (int first = 0; first < network.last();) {
    Layer best = network.layers[first];
    int end = first + 1;
    std::optional<Layer> stretch = best;
    std::size_t apart = best.weights.size();
    for (int next = end;
         next < network.last() && (stretch = compose(*stretch, network.layers[next])); ++next) {
      apart += network.layers[next].weights.size();
      if (is_narrow(*stretch) && 4 * stretch->weights.size() <= 5 * apart) {
        best = *stretch;
        end = next + 1;
      }
    }
    best.inputs = {folded.last()};
    folded.layers.push_back(std::move(best));
    first = end;
  }
  folded.outputs.front().tensor = folded.last();
  return folded;
}

/// Where the patches lie for one size of tile, and how long it would take.
struct Tiling {
  std::vector<Patch> patches;
  dim3 grid;
  int threads = 0;
  int values = 0;  ///< In shared memory.
  double cost = HUGE_VAL;
};

template <typename T>
Tiling tiling_of(const Network& network, int width, int height, int weight_count,
                 int multiprocessors) {
  const Shape output = network.shape_of(network.last());
  Tiling tiling{std::vector<Patch>(network.last() + 1),
                dim3(divide_up(output.width, width), divide_up(output.height, height))};
  Patch patch{.width = width, .height = height};
  double work = 0;
  for (int tensor = network.last(); tensor >= 0; --tensor) {
    patch.tensor = network.shape_of(tensor);
    // A layer writes whole runs, and the last run of the next one reads past the columns that
    // matter.
    const auto in_runs = [](int columns) { return divide_up(columns, run_length) * run_length; };
    const int read = tensor == network.last() ? 0
                                              : in_runs(tiling.patches[tensor + 1].width) +
                                                    network.layers[tensor].across.size - 1;
    const int written = tensor == 0 ? divide_up(patch.width, 4) * 4 : in_runs(patch.width);
    const int packets = divide_up(std::max(read, written), Packet<T>::size);
    patch.pitch = (packets | 1) * Packet<T>::size;
    patch.start = weight_count;
    tiling.patches[tensor] = patch;
    tiling.values = std::max(tiling.values, patch.at(patch.tensor.channels, 0, 0));
    if (tensor > 0) {
      const Layer& layer = network.layers[tensor - 1];
      // Each of a multiprocessor's four schedulers takes whole warps.
      const int warps = divide_up(divide_up(patch.width, run_length) * patch.height, 32);
      tiling.threads = std::max(tiling.threads, 32 * warps);
      work += (warps + divide_up(warps, 4) * 4) * 16.0 * run_length *
              static_cast<double>(layer.weights.size());
      patch = {{},
               patch.left - layer.across.before,
               patch.top - layer.down.before,
               patch.width + layer.across.size - 1,
               patch.height + layer.down.size - 1};
    }
  }
  tiling.threads = std::max(tiling.threads, divide_up(width, 32) * 32);
  if (tiling.threads <= most_threads &&
      tiling.threads / divide_up(patch.width, 4) * quads_a_thread >= patch.height) {
    const double fixed_work = 3e4 + 40.0 * patch.width * patch.height;
    tiling.cost = (work + fixed_work) *
                  divide_up(static_cast<int>(tiling.grid.x * tiling.grid.y), multiprocessors);
  }
  return tiling;
}

template <typename T>
class ChainRunner final : public TileRunner<T> {
 public:
  ChainRunner(const Network& network, bool caches)
      : chain_{.layers = network.last(), .normalise = Normaliser<T>(network)},
        kernel_(std::ranges::all_of(network.layers, is_thin) ? run_chain<T, true>
                                                             : run_chain<T, false>) {
    std::vector<double> weights;
    bool padding_follows = false;
    for (int index = network.last() - 1; index >= 0; --index) {
      const Layer& layer = network.layers[index];
      chain_.links[index] = {{},
                             {},
                             layer.across.size,
                             layer.down.size,
                             static_cast<int>(weights.size()),
                             !padding_follows && layer.activation == Activation(),
                             make_activator<T>(this->arena(), layer.activation)};
      padding_follows = layer.down.is_padded() || layer.across.is_padded();
      append_weights(layer, weights);
    }
    chain_.pads_input = padding_follows;
    chain_.weight_count = static_cast<int>(weights.size());
    choose_tiling(network);
    if (!fits()) {
      return;
    }
    for (int index = 0; index < network.last(); ++index) {
      chain_.links[index].from = tiling_.patches[index];
      chain_.links[index].to = tiling_.patches[index + 1];
    }
    chain_.weights = this->arena().template add<T>(weights);
    const Patch& first = tiling_.patches.front();
    chain_.output = this->allocate(tiling_.patches.back().tensor, tiling_.grid,
                                   caches ? divide_up(first.width, 4) * first.height : 0)
                        .data;
  }

  [[nodiscard]] bool fits() const { return tiling_.cost < HUGE_VAL; }

 private:
  void launch(Stream stream, const std::uint8_t* frame, const TileCache& cache) override {
    kernel_<<<tiling_.grid, tiling_.threads, tiling_.values * sizeof(T), stream.handle>>>(
        chain_, frame, cache);
  }

  static void append_weights(const Layer& layer, std::vector<double>& weights) {
    const auto end_packet = [&] {
      weights.resize(in_packets<T>(static_cast<int>(weights.size())));
    };
    weights.insert(weights.end(), layer.bias.begin(), layer.bias.end());
    end_packet();
    const int rows = layer.inputs_in_group() * layer.down.size;
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < layer.across.size; ++column) {
        for (int channel = 0; channel < layer.shape.channels; ++channel) {
          weights.push_back(layer.weights[(channel * rows + row) * layer.across.size + column]);
        }
      }
      end_packet();
    }
  }

  /// With two blocks on a multiprocessor one can load while the other sums. In doubles their tiles
  /// would be so small that the halo costs more than that gains.
  void choose_tiling(const Network& network) {
    const gpu::Properties properties = gpu::properties();
    const int resident = sizeof(T) == 4 ? 2 : 1;
    const std::size_t room = properties.shared_bytes / resident - 1024;
    cudaFuncAttributes kernel{};
    check_cuda(cudaFuncGetAttributes(&kernel, kernel_), "asking about a kernel");
    constexpr int registers = 1 << 16;
    check_cuda(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(room)),
               "reserving shared memory");
    for (int width = 8; width <= 96; ++width) {
      for (int height = 8; height <= 96; ++height) {
        Tiling tiling =
            tiling_of<T>(network, width, height, chain_.weight_count, properties.multiprocessors);
        if (tiling.values * sizeof(T) <= room &&
            resident * tiling.threads * divide_up(kernel.numRegs, 8) * 8 <= registers &&
            tiling.cost < tiling_.cost && tiling.grid.y <= 65535) {
          tiling_ = std::move(tiling);
        }
      }
    }
  }

  Chain<T> chain_;
  void (*kernel_)(Chain<T>, const std::uint8_t*, TileCache);
  Tiling tiling_;
};

template <typename T>
std::unique_ptr<Runner> make_if_it_fits(const Network& network, bool caches) {
  auto runner = std::make_unique<ChainRunner<T>>(network, caches);
  return runner->fits() ? std::move(runner) : nullptr;
}

}  // namespace

std::unique_ptr<Runner> make_gpu_chain(const Network& fused, Precision precision, bool caches) {
  if (precision == Precision::fp16 || fused.last() > most_layers ||
      !is_chain_of_convolutions(fused) || !std::ranges::all_of(fused.layers, is_narrow)) {
    return nullptr;
  }
  const Network folded = fold_linear_stretches(fused);
  if (std::unique_ptr<Runner> single = make_gpu_byte_layer(folded, precision, caches)) {
    return single;
  }
  return precision == Precision::fp64 ? make_if_it_fits<double>(folded, caches)
                                      : make_if_it_fits<float>(folded, caches);
}

}  // namespace twinbench::convcache
