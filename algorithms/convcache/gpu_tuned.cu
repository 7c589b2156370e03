// Layer by layer. One launch refreshes the held frame, one lists the tiles of every layer that see
// a change, and then each layer works through its list. The host never waits to learn how long that
// is.

#include <cub/block/block_scan.cuh>

#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "algorithms/convcache/gpu_launch.cuh"
#include "algorithms/convcache/gpu_layers.cuh"
#include "algorithms/convcache/gpu_pixels.cuh"

namespace twinbench::convcache {
namespace {

struct Cache {
  unsigned* held;  ///< Cell by cell. Null for no cache.
  std::uint8_t* cells;
  int cells_across;
  int cell_count;
  int* listed;  ///< For each layer.
  int layers;
  unsigned* last_change;  ///< The number of the last frame in which a cell was refreshed.
};

template <typename T>
__device__ void store_pixel(const Tensor<T>& input, const Normaliser<Sum<T>>& normalise, int place,
                            unsigned pixel) {
  if constexpr (std::is_same_v<T, __half>) {
    const auto value = [&](int channel) { return normalise(byte_of(pixel, channel), channel); };
    *reinterpret_cast<uint4*>(&input.at(0, place)) = {
        bits_of(__floats2half2_rn(value(0), value(1))),
        bits_of(__floats2half2_rn(value(2), value(3))), 0, 0};
  } else {
#pragma unroll
    for (int channel = 0; channel < 4; ++channel) {
      if (channel < input.shape.channels) {
        input.at(channel, place) = normalise(byte_of(pixel, channel), channel);
      }
    }
  }
}

/// A warp for each cell.
template <typename T>
__global__ void take_frame(const std::uint8_t* __restrict__ frame, unsigned number, float threshold,
                           Cache cache, Tensor<T> input, Normaliser<Sum<T>> normalise) {
  wait_for_earlier_kernels();
  const auto thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  for (int layer = thread; layer < cache.layers;
       layer += static_cast<int>(gridDim.x * blockDim.x)) {
    cache.listed[layer] = 0;
  }
  const int cell = thread / 32;
  if (cell >= cache.cell_count) {
    return;
  }
  constexpr int own = cell_side * cell_side / 32;
  const int lane = thread % 32;
  const int x = cell % cache.cells_across * cell_side - cell_offset + lane % cell_side;
  const int top = cell / cache.cells_across * cell_side - cell_offset + lane / cell_side;
  unsigned* const held = cache.held + (cell * own * 32 + lane);
  std::array<unsigned, own> before;
  std::array<unsigned, own> pixels;
#pragma unroll
  for (int index = 0; index < own; ++index) {
    const int y = top + 2 * index;
    before[index] = cache.held != nullptr ? held[32L * index] : 0;
    pixels[index] =
        input.holds(y, x) ? load_pixel(frame, y * input.shape.width + x, input.shape.channels) : 0;
  }
  if (cache.held != nullptr) {
    Drift drift;
    int values = 0;
#pragma unroll
    for (int index = 0; index < own; ++index) {
      add_difference(drift, pixels[index], before[index]);
      values += __popc(__ballot_sync(~0U, input.holds(top + 2 * index, x))) * input.shape.channels;
    }
    const bool stale = over_warp(drift).exceeds(threshold, values);
    if (lane == 0) {
      cache.cells[cell] = stale ? 1 : 0;
    }
    if (!stale) {
      return;
    }
    if (lane == 0) {
      *cache.last_change = number;
    }
#pragma unroll
    for (int index = 0; index < own; ++index) {
      held[32L * index] = pixels[index];
    }
  }
#pragma unroll
  for (int index = 0; index < own; ++index) {
    if (const int y = top + 2 * index; input.holds(y, x)) {
      store_pixel(input, normalise, y * input.shape.width + x, pixels[index]);
    }
  }
}

constexpr int2 corner_of(int tile, int across) {
  return {tile % across * gpu_tile_side, tile / across * gpu_tile_side};
}

struct LayerTiles {
  int across;
  int all;
  const int2* everything;
  int2* list;
  const Reach* rows;
  const Reach* columns;
};

constexpr int list_threads = 1024;

/// A block's tiles stay in order, so that a layer finds their shared halos in the L2 cache.
__global__ void __launch_bounds__(list_threads)
    list_tiles(Cache cache, unsigned number, const LayerTiles* layers) {
  using Scan = cub::BlockScan<int, list_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  const LayerTiles layer = layers[blockIdx.y];
  const auto tile = static_cast<int>(blockIdx.x * list_threads + threadIdx.x);
  const Reach rows = tile < layer.all ? layer.rows[tile / layer.across] : Reach();
  const Reach columns = layer.columns[tile % layer.across];
  wait_for_earlier_kernels();
  const bool stale =
      sees_change(rows, columns, cache.cells, cache.cells_across, *cache.last_change == number);
  const auto reserve = [&](int count) {
    return threadIdx.x == 0 ? atomicAdd(cache.listed + blockIdx.y, count) : 0;
  };
  int place = 0;
  Scan(storage).ExclusiveSum(stale ? 1 : 0, place, reserve);
  if (stale) {
    layer.list[place] = corner_of(tile, layer.across);
  }
}

template <typename T>
struct Export {
  Tensor<T> tensor;
  Sum<T>* values;
  __device__ void operator()(int index) const {
    values[index] = Step<T>::widen(tensor.flat(index));
  }
};

template <typename T>
class GpuRunner final : public Runner {
 public:
  GpuRunner(const Network& network, bool caches, bool allow_wgmma)
      : program_(network, Device::gpu, is_half ? half_block_bits : 0,
                 is_half ? half_input_block_bits : 0),
        normalise_(network),
        activity_(network) {
    Arena& arena = program_.arena;
    const int across = cells_over(network.input.width);
    const int cells = across * cells_over(network.input.height);
    cache_ = {caches
                  ? arena.zeros<unsigned>(static_cast<std::size_t>(cells) * cell_side * cell_side)
                  : nullptr,
              arena.zeros<std::uint8_t>(cells),
              across,
              cells,
              arena.zeros<int>(network.last()),
              network.last(),
              arena.zeros<unsigned>(1)};
    const std::vector<TileReach> reaches = tile_reaches(network, gpu_tile_side, gpu_tile_side);
    for (int index = 0; index < network.last(); ++index) {
      const Layer& layer = network.layers[index];
      const TileReach& reach = reaches[index + 1];
      const bool whole = is_whole(layer, program_.steps[index].input.shape);
      const int columns = whole ? 1 : static_cast<int>(reach.columns.size());
      const int all = whole ? 1 : columns * static_cast<int>(reach.rows.size());
      std::vector<int2> corners(all);
      for (int tile = 0; tile < all; ++tile) {
        corners[tile] = corner_of(tile, columns);
      }
      tiles_.push_back({columns, all, arena.add<int2>(corners), arena.zeros<int2>(all),
                        arena.add<Reach>(reach.rows), arena.add<Reach>(reach.columns)});
      most_tiles_ = std::max(most_tiles_, all);
      launches_.push_back(launch_for(layer, program_.steps[index], all, allow_wgmma));
    }
    device_tiles_ = arena.add<LayerTiles>(tiles_);
  }

  void reset() override { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) override {
    const bool everything = std::exchange(fresh_, false) || cache_.held == nullptr;
    ++frames_;
    run_stage(stream, "input", [&] {
      // Below 0, every cell exceeds it.
      take_frame<<<divide_up(cache_.cell_count * 32, layer_threads), layer_threads, 0,
                   stream.handle>>>(frame, frames_, everything ? -1 : threshold, cache_,
                                    program_.tensors.front(), normalise_);
      if (!everything && !tiles_.empty()) {
        launch_early(on_hopper_, list_tiles,
                     dim3(divide_up(most_tiles_, list_threads), tiles_.size()), list_threads, 0,
                     stream.handle, cache_, frames_, device_tiles_);
      }
    });
    run_stage(stream, "layers", [&] {
      for (std::size_t index = 0; index < tiles_.size(); ++index) {
        const LayerTiles& tiles = tiles_[index];
        launches_[index](
            stream, everything ? Tiles{tiles.all, tiles.everything}
                               : Tiles{tiles.all, tiles.list, cache_.listed + index, index > 0});
      }
    });
    check_launch("a network's layers");
  }

  void export_output(Stream stream, int output, void* values) override {
    const Tensor<T>& tensor = program_.output(output);
    for_each_index(stream, tensor.shape.size(), Export<T>{tensor, static_cast<Sum<T>*>(values)});
    check_launch("exporting an output");
  }

  Activity activity(Stream stream) override {
    std::vector<std::uint8_t> cells(cache_.cell_count, 1);
    if (cache_.held != nullptr) {
      gpu::copy(stream.handle, cells.data(), cache_.cells, cells.size());
      gpu::synchronize(stream.handle);
    }
    return activity_.of(cells);
  }

 private:
  static constexpr bool is_half = std::is_same_v<T, __half>;

  Launch launch_for(const Layer& layer, Step<T> step, std::int64_t tiles,
                    [[maybe_unused]] bool allow_wgmma) {
    const auto launch = [&](void (*kernel)(Step<T>, Tiles), std::int64_t threads) -> Launch {
      if (threads > std::numeric_limits<int>::max()) {
        throw BadInput("a layer has too many channels for the size of its output");
      }
      const auto blocks = static_cast<int>(
          std::min<std::int64_t>(divide_up<std::int64_t>(threads, layer_threads), most_blocks_));
      return [=, early = on_hopper_](Stream stream, Tiles listed) {
        launch_early(early && listed.is_final, kernel, blocks, layer_threads, 0, stream.handle,
                     step, listed);
      };
    };
    const std::int64_t channels = layer.shape.channels;
    if (is_fully_connected(layer, step.input.shape)) {
      step.weights = program_.arena.template add<Sum<T>>(layer.weights);
      return launch(connect_fully<T>, 32 * channels);
    }
    if (is_whole(layer, step.input.shape)) {
      return launch(compute_pieces<T>, step.pieces());
    }
    if (layer.operation != Operation::convolution) {
      return launch(compute_tiles<T>, tiles * channels * gpu_tile_side);
    }
    if constexpr (!std::is_same_v<T, double>) {
      if (Launch on_tensor_cores = tensor_core_launch(layer, step, program_.arena, allow_wgmma)) {
        return on_tensor_cores;
      }
    }
    // Bundles save loads, but a small layer needs all the threads that it can get.
    const std::int64_t threads = tiles * channels * threads_a_tile;
    const int in_group = layer.shape.channels / layer.groups;
    const int size = in_group >= 3 && threads >= 4L * most_blocks_ * layer_threads / 16 ? 8 : 1;
    step.weights = program_.arena.template add<Sum<T>>(bundled_weights(layer, size));
    const std::int64_t columns = tiles * threads_a_tile * layer.groups * divide_up(in_group, size);
    // With too few threads to hide them, a long sum waits for each of its loads in turn.
    const auto is_worth_splitting = [&](int lanes) {
      return layer.inputs_in_group() >= 4 * lanes &&
             columns * lanes <= most_blocks_ * layer_threads / 4;
    };
    if (size == 1 && is_worth_splitting(32)) {
      return launch(convolve_tiles<T, 1, 32>, 32 * columns);
    }
    if (is_worth_splitting(4)) {
      return launch(size == 8 ? convolve_tiles<T, 8, 4> : convolve_tiles<T, 1, 4>, 4 * columns);
    }
    return launch(size == 8 ? convolve_tiles<T, 8, 1> : convolve_tiles<T, 1, 1>, columns);
  }

  Program<T> program_;
  Normaliser<Sum<T>> normalise_;
  ActivityMap activity_;
  bool on_hopper_ = has_wgmma();
  int most_blocks_ = 32 * gpu::properties().multiprocessors;
  Cache cache_{};
  std::vector<LayerTiles> tiles_;
  const LayerTiles* device_tiles_ = nullptr;
  int most_tiles_ = 1;
  std::vector<Launch> launches_;
  unsigned frames_ = 0;
  bool fresh_ = true;
};

std::unique_ptr<Runner> make_runner(const Network& given, Precision precision, bool caches,
                                    bool allow_wgmma = true) {
  const Network network = fuse(given);
  if (std::unique_ptr<Runner> chain = make_gpu_chain(network, precision, caches)) {
    return chain;
  }
  if (precision == Precision::fp64) {
    return std::make_unique<GpuRunner<double>>(network, caches, allow_wgmma);
  }
  if (precision == Precision::fp32) {
    return std::make_unique<GpuRunner<float>>(network, caches, allow_wgmma);
  }
  return std::make_unique<GpuRunner<__half>>(network, caches, allow_wgmma);
}

}  // namespace

std::unique_ptr<Runner> make_gpu_dense(const Network& network, Precision precision) {
  return make_runner(network, precision, false);
}
std::unique_ptr<Runner> make_gpu_tuned(const Network& network, Precision precision) {
  return make_runner(network, precision, true);
}
std::unique_ptr<Runner> make_gpu_tuned_without_wgmma(const Network& network, Precision precision) {
  return make_runner(network, precision, true, false);
}

}  // namespace twinbench::convcache
