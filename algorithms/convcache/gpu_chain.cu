// A chain of narrow convolutions in one kernel. A block takes a tile through all layers in shared
// memory, so only the frame and the last output touch the GPU's own. To cache, each block keeps the
// pixels that its tile was last computed from, and leaves at once if they still serve.

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "algorithms/convcache/gpu_pixels.cuh"
#include "algorithms/convcache/program.hpp"

namespace twinbench::convcache {
namespace {

constexpr int threads = 256;
constexpr int most_layers = 8;
constexpr int most_channels = 6;
constexpr int widest_kernel = 5;
/// A thread sums this many pixels of a row, for all channels.
constexpr int run_length = 4;
constexpr int pixels_a_thread = 8;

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
  T* output;
  unsigned* held;  ///< Null for no cache.
  std::uint8_t* recomputed;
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

/// Activates a run, and sets what lies outside the tensor to 0, which is the next layer's padding.
template <typename T>
__device__ __noinline__ void finish_run(const Link<T>& link, T* shared, int2 corner, int y, int x) {
  const Patch& to = link.to;
  const Tensor<T> bounds{.shape = to.tensor};
  for (int channel = 0; channel < to.tensor.channels; ++channel) {
    for (int column = x; column < x + run_length; ++column) {
      T& value = shared[to.at(channel, y, column)];
      value = bounds.holds(corner.y + to.top + y, corner.x + to.left + column)
                  ? link.activate(value, channel)
                  : 0;
    }
  }
}

/// Neighbouring lanes take neighbouring rows, whose odd pitch keeps their packets in different
/// banks.
template <typename T, int Channels, int Width>
__device__ void convolve(const Link<T>& link, T* shared, int2 corner) {
  const Patch from = link.from;
  const Patch to = link.to;
  const int kernel_height = link.kernel_height;
  for (auto task = static_cast<int>(threadIdx.x);
       task < divide_up(to.width, run_length) * to.height; task += threads) {
    const int y = task % to.height;
    const int x = task / to.height * run_length;
    const T* weights = shared + link.weights;
    const auto bias = load_packets<Channels>(weights);
    weights += bias.size();
    std::array<std::array<T, run_length>, Channels> sums;
#pragma unroll
    for (int channel = 0; channel < Channels; ++channel) {
      sums[channel].fill(bias[channel]);
    }
    for (int source = 0; source < from.tensor.channels; ++source) {
      const T* row = shared + from.at(source, y, x);
#pragma unroll 1
      for (int tap = 0; tap < kernel_height; ++tap, row += from.pitch) {
        const auto values = load_packets<run_length + Width - 1>(row);
        const auto taps = load_packets<Width * Channels>(weights);
        weights += taps.size();
#pragma unroll
        for (int index = 0; index < Width * Channels; ++index) {
#pragma unroll
          for (int pixel = 0; pixel < run_length; ++pixel) {
            sums[index % Channels][pixel] += taps[index] * values[pixel + index / Channels];
          }
        }
      }
    }
#pragma unroll
    for (int channel = 0; channel < Channels; ++channel) {
#pragma unroll
      for (int first = 0; first < run_length; first += Packet<T>::size) {
        Packet<T> packet;
#pragma unroll
        for (int index = 0; index < Packet<T>::size; ++index) {
          packet.values[index] = sums[channel][first + index];
        }
        *reinterpret_cast<Packet<T>*>(shared + to.at(channel, y, x + first)) = packet;
      }
    }
    if (!link.is_plain) {
      finish_run(link, shared, corner, y, x);
    }
  }
}

/// Picks the form that is unrolled for the link's channels and kernel width.
template <typename T, int... Forms>
__device__ void convolve_any(const Link<T>& link, T* shared, int2 corner,
                             std::integer_sequence<int, Forms...> /*forms*/) {
  const int form = (link.to.tensor.channels - 1) * widest_kernel + link.kernel_width - 1;
  ((form == Forms
        ? convolve<T, Forms / widest_kernel + 1, Forms % widest_kernel + 1>(link, shared, corner)
        : void()),
   ...);
}

/// Whether the block's pixels have moved too far from those that it holds. If so, it holds them
/// now.
__device__ bool refresh(const std::array<unsigned, pixels_a_thread>& pixels, unsigned* held,
                        int count, int values, float threshold) {
  __shared__ std::array<uint2, threads / 32> of_warps;
  const auto thread = static_cast<int>(threadIdx.x);
  Drift drift;
#pragma unroll
  for (int index = 0; index < pixels_a_thread; ++index) {
    if (index * threads + thread < count) {
      add_difference(drift, pixels[index], held[index * threads + thread]);
    }
  }
  drift = over_warp(drift);
  if (thread % 32 == 0) {
    of_warps[thread / 32] = {drift.largest, drift.squares};
  }
  __syncthreads();
  const uint2 part = thread % 32 < threads / 32 ? of_warps[thread % 32] : uint2{};
  if (!over_warp({part.x, part.y}).exceeds(threshold, values)) {
    return false;
  }
#pragma unroll
  for (int index = 0; index < pixels_a_thread; ++index) {
    if (index * threads + thread < count) {
      held[index * threads + thread] = pixels[index];
    }
  }
  return true;
}

/// Steps through a patch's pixels, `threads` at a time, without dividing each time.
struct Cursor {
  int width;
  int y = static_cast<int>(threadIdx.x) / width;
  int x = static_cast<int>(threadIdx.x) % width;
  int rows = threads / width;

  __device__ void advance() {
    x += threads - rows * width;
    y += rows + (x >= width ? 1 : 0);
    x -= x >= width ? width : 0;
  }
};

template <typename T>
__global__ void __launch_bounds__(threads, sizeof(T) == 4 ? 4 : 2)
    run_chain(const __grid_constant__ Chain<T> chain, const std::uint8_t* __restrict__ frame,
              float threshold) {
  extern __shared__ int4 storage[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
  auto* const shared = reinterpret_cast<T*>(storage);
  const Patch first = chain.links[0].from;
  const Patch last = chain.links[chain.layers - 1].to;
  const int2 corner{static_cast<int>(blockIdx.x) * last.width,
                    static_cast<int>(blockIdx.y) * last.height};
  const Tensor<T> input{.shape = first.tensor};

  std::array<unsigned, pixels_a_thread> pixels;
  unsigned inside = 0;
  Cursor cursor{first.width};
#pragma unroll
  for (int index = 0; index < pixels_a_thread; ++index, cursor.advance()) {
    const int y = corner.y + first.top + cursor.y;
    const int x = corner.x + first.left + cursor.x;
    const bool holds = cursor.y < first.height && input.holds(y, x);
    pixels[index] = holds ? load_pixel(frame, y * input.shape.width + x, input.shape.channels) : 0;
    inside |= (holds ? 1U : 0U) << index;
  }
  for (auto index = static_cast<int>(threadIdx.x); index < chain.weight_count; index += threads) {
    shared[index] = chain.weights[index];
  }
  if (chain.held != nullptr) {
    const unsigned tile = blockIdx.y * gridDim.x + blockIdx.x;
    const int count = first.width * first.height;
    const bool stale = refresh(pixels, chain.held + static_cast<std::size_t>(tile) * count, count,
                               count * input.shape.channels, threshold);
    if (threadIdx.x == 0) {
      chain.recomputed[tile] = stale ? 1 : 0;
    }
    if (!stale) {
      return;
    }
  }

  Cursor place{first.width};
#pragma unroll
  for (int index = 0; index < pixels_a_thread; ++index, place.advance()) {
#pragma unroll
    for (int channel = 0; channel < 4; ++channel) {
      if (place.y < first.height && channel < input.shape.channels) {
        shared[first.at(channel, place.y, place.x)] =
            (inside >> index & 1) != 0 ? chain.normalise(byte_of(pixels[index], channel), channel)
                                       : 0;
      }
    }
  }
  __syncthreads();
  for (int layer = 0; layer < chain.layers; ++layer) {
    convolve_any(chain.links[layer], shared, corner,
                 std::make_integer_sequence<int, most_channels * widest_kernel>());
    __syncthreads();
  }

  const Tensor<T> output{chain.output, last.tensor};
  for (Cursor own{last.width}; own.y < last.height; own.advance()) {
    for (int channel = 0;
         output.holds(corner.y + own.y, corner.x + own.x) && channel < output.shape.channels;
         ++channel) {
      output.at(channel, corner.y + own.y, corner.x + own.x) =
          shared[last.at(channel, own.y, own.x)];
    }
  }
}

bool is_narrow(const Layer& layer) {
  const auto slides = [](const Window& window) {
    return window.stride == 1 && window.dilation == 1;
  };
  return layer.groups == 1 && layer.shape.channels <= most_channels &&
         layer.across.size <= widest_kernel && slides(layer.down) && slides(layer.across);
}

/// Where the patches lie for one size of tile, and how long it would take.
struct Tiling {
  std::vector<Patch> patches;
  dim3 grid;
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
  std::array<int, 2> sizes{};
  double work = 0;
  for (int tensor = network.last(); tensor >= 0; --tensor) {
    patch.tensor = network.shape_of(tensor);
    // The last run of the next layer reads past the columns that matter.
    const int packets = divide_up(divide_up(patch.width, run_length) * run_length +
                                      (tensor < network.last() ? run_length : 0),
                                  Packet<T>::size);
    patch.pitch = (packets | 1) * Packet<T>::size;
    tiling.patches[tensor] = patch;
    sizes[tensor % 2] =
        std::max(sizes[tensor % 2], patch.tensor.channels * patch.height * patch.pitch);
    if (tensor > 0) {
      const Layer& layer = network.layers[tensor - 1];
      // Each of a multiprocessor's four schedulers takes whole warps.
      const int warps = divide_up(divide_up(patch.width, run_length) * patch.height, 32);
      work += (warps + divide_up(warps, 4) * 4) * 16.0 * run_length *
              static_cast<double>(layer.weights.size());
      patch = {{},
               patch.left - layer.across.before,
               patch.top - layer.down.before,
               patch.width + layer.across.size - 1,
               patch.height + layer.down.size - 1};
    }
  }
  for (int tensor = 0; tensor <= network.last(); ++tensor) {
    tiling.patches[tensor].start = weight_count + tensor % 2 * sizes[0];
  }
  tiling.values = weight_count + sizes[0] + sizes[1];
  if (patch.width * patch.height <= threads * pixels_a_thread) {
    constexpr double fixed_work = 100.0 * threads * pixels_a_thread;
    tiling.cost = (work + fixed_work) *
                  divide_up(static_cast<int>(tiling.grid.x * tiling.grid.y), multiprocessors);
  }
  return tiling;
}

template <typename T>
class ChainRunner final : public Runner {
 public:
  ChainRunner(const Network& network, bool caches)
      : chain_{.layers = network.last(), .normalise = Normaliser<T>(network)} {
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
                             make_activator<T>(arena_, layer.activation)};
      padding_follows =
          layer.down.before + layer.down.after + layer.across.before + layer.across.after > 0;
      append_weights(layer, weights);
    }
    chain_.weight_count = static_cast<int>(weights.size());
    choose_tiling(network);
    if (!fits()) {
      return;
    }
    for (int index = 0; index < network.last(); ++index) {
      chain_.links[index].from = tiling_.patches[index];
      chain_.links[index].to = tiling_.patches[index + 1];
    }
    chain_.weights = arena_.add<T>(weights);
    chain_.output = arena_.zeros<T>(tiling_.patches.back().tensor.size());
    if (caches) {
      chain_.held =
          arena_.zeros<unsigned>(tiles() * tiling_.patches[0].width * tiling_.patches[0].height);
      chain_.recomputed = arena_.zeros<std::uint8_t>(tiles());
    }
  }

  [[nodiscard]] bool fits() const { return tiling_.cost < HUGE_VAL; }
  void reset() override { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) override {
    run_stage(stream, "layers", [&] {
      run_chain<<<tiling_.grid, threads, tiling_.values * sizeof(T), stream.handle>>>(
          chain_, frame, fresh_ ? -1 : threshold);
      check_launch("a chain of convolutions");
    });
    fresh_ = false;
  }

  void export_output(Stream stream, int /*output*/, void* values) override {
    gpu::copy(stream.handle, values, chain_.output,
              tiling_.patches.back().tensor.size() * sizeof(T));
  }

  Activity activity(Stream stream) override {
    Activity activity{static_cast<int>(tiling_.grid.x), static_cast<int>(tiling_.grid.y),
                      std::vector<std::uint8_t>(tiles(), 1)};
    if (chain_.held != nullptr) {
      gpu::copy(stream.handle, activity.recomputed.data(), chain_.recomputed, tiles());
      gpu::synchronize(stream.handle);
    }
    return activity;
  }

 private:
  [[nodiscard]] std::size_t tiles() const { return std::size_t{tiling_.grid.x} * tiling_.grid.y; }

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

  /// Several blocks must fit a multiprocessor, so that one can load while the others sum.
  void choose_tiling(const Network& network) {
    const gpu::Properties properties = gpu::properties();
    const std::size_t room = properties.shared_bytes / (sizeof(T) == 4 ? 4 : 2) - 1024;
    check_cuda(cudaFuncSetAttribute(run_chain<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(room)),
               "reserving shared memory");
    for (int width = 8; width <= 96; ++width) {
      for (int height = 8; height <= 64; ++height) {
        Tiling tiling =
            tiling_of<T>(network, width, height, chain_.weight_count, properties.multiprocessors);
        if (tiling.values * sizeof(T) <= room && tiling.cost < tiling_.cost &&
            tiling.grid.y <= 65535) {
          tiling_ = std::move(tiling);
        }
      }
    }
  }

  Arena arena_{Device::gpu};
  Chain<T> chain_;
  Tiling tiling_;
  bool fresh_ = true;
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
  return precision == Precision::fp64 ? make_if_it_fits<double>(fused, caches)
                                      : make_if_it_fits<float>(fused, caches);
}

}  // namespace twinbench::convcache
