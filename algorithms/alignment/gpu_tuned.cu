// The tuned search on the GPU. Peaks and fits are few, so kernels read and write them in pinned
// host memory, and no copy follows the scene's.

#include <bit>

#include "algorithms/alignment/device_picture.cuh"
#include "algorithms/alignment/edge_map.hpp"
#include "algorithms/alignment/engine.hpp"
#include "algorithms/alignment/factories.hpp"
#include "algorithms/alignment/gpu_fit.cuh"
#include "algorithms/alignment/picture_uploader.hpp"
#include "algorithms/common/stage.hpp"

namespace twinbench::alignment {
namespace {

constexpr dim3 wide_block(32, 4);

/// A thread makes a column of four pixels, which share their rows.
constexpr int rows_a_thread = 4;

__global__ void halve(Picture finer, Picture halved, std::uint8_t* pixels) {
  const auto [x, band] = thread_place();
  if (x >= halved.width) {
    return;
  }
  std::array<int, 2 * rows_a_thread + 2> rows;
#pragma unroll
  for (int row = 0; row < std::ssize(rows); ++row) {
    const int y = 2 * rows_a_thread * band + row - 1;
    rows[row] = binomial(finer.at(2 * x - 1, y), finer.at(2 * x, y), finer.at(2 * x + 1, y),
                         finer.at(2 * x + 2, y));
  }
#pragma unroll
  for (int row = 0; row < 2 * rows_a_thread; row += 2) {
    if (const int y = rows_a_thread * band + row / 2; y < halved.height) {
      pixels[y * halved.stride + x] =
          halved_grey(binomial(rows[row], rows[row + 1], rows[row + 2], rows[row + 3]));
    }
  }
}

__global__ void find_edges(Picture picture, Edge* edges, int pitch) {
  const int2 place = thread_place();
  if (place.x > 0 && place.y > 0 && place.x < picture.width - 1 && place.y < picture.height - 1) {
    edges[place.y * pitch + place.x] =
        edge_at([&](int dx, int dy) -> int { return picture.row(place.y + dy)[place.x + dx]; });
  }
}

/// A Tap as the dot-product instruction takes it: dx, dy, and the weights of two angles in each of
/// two words.
using PackedTap = int4;
static_assert(angles_in_group == 4);

/// One patch's search.
struct Sweep {
  Rect window;
  const Edge* edges;  ///< At the window's corner.
  int pitch;
  const PackedTap* taps;
  const int* group_starts;
  int groups;
  int least_rank;
  int* ranks;
};

using Sweeps = std::array<Sweep, most_patches>;

/// A scene's coarsest level has too few places to fill a GPU, so the warps of a block share 32
/// places and divide the angles among them.
constexpr dim3 sweep_block(32, 8);

__global__ void correlate(const __grid_constant__ Sweeps sweeps) {
  __shared__ std::array<int, sweep_block.x> best;
  const Sweep sweep = sweeps[blockIdx.z];
  const int x = thread_place().x;
  const auto y = static_cast<int>(blockIdx.y);
  const bool inside = x < sweep.window.width && y < sweep.window.height;
  if (threadIdx.y == 0) {
    best[threadIdx.x] = 0;
  }
  __syncthreads();
  const int pitch = sweep.pitch;
  const auto* const centre = reinterpret_cast<const int*>(sweep.edges + (y * pitch + x));
  int rank = 0;
  for (auto group = static_cast<int>(threadIdx.y); inside && group < sweep.groups;
       group += static_cast<int>(blockDim.y)) {
    std::array<int, angles_in_group> sums{};
    const int end = sweep.group_starts[group + 1];
#pragma unroll 8
    for (int index = sweep.group_starts[group]; index < end; ++index) {
      const PackedTap tap = __ldg(sweep.taps + index);
      const int edge = __ldg(centre + (tap.y * pitch + tap.x));
      sums = {__dp2a_lo(edge, tap.z, sums[0]), __dp2a_hi(edge, tap.z, sums[1]),
              __dp2a_lo(edge, tap.w, sums[2]), __dp2a_hi(edge, tap.w, sums[3])};
    }
#pragma unroll
    for (int member = 0; member < angles_in_group; ++member) {
      rank = std::max(rank, ranked(sums[member], group * angles_in_group + member));
    }
  }
  atomicMax(&best[threadIdx.x], rank);
  __syncthreads();
  if (inside && threadIdx.y == 0) {
    sweep.ranks[y * sweep.window.width + x] = best[threadIdx.x];
  }
}

struct Counts {
  int peaks;
  unsigned finished_blocks;
};

/// The last block to finish tells the host the count, and leaves `counts` zero again.
__global__ void collect_peaks(const __grid_constant__ Sweeps sweeps, Counts* counts, Peak* peaks,
                              int* total) {
  const Sweep& sweep = sweeps[blockIdx.z];
  const Rect window = sweep.window;
  const auto [x, y] = thread_place();
  if (x < window.width && y < window.height) {
    const int rank = sweep.ranks[y * window.width + x];
    if (rank >= sweep.least_rank &&
        is_peak(sweep.ranks, window.width, window.width, window.height, x, y)) {
      peaks[atomicAdd(&counts->peaks, 1)] = {static_cast<int>(blockIdx.z), window.x + x,
                                             window.y + y, rank};
    }
  }
  __syncthreads();
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    __threadfence();
    const unsigned last = gridDim.x * gridDim.y * gridDim.z - 1;
    if (atomicInc(&counts->finished_blocks, last) == last) {
      *total = atomicExch(&counts->peaks, 0);
    }
  }
}

__global__ void __launch_bounds__(fit_threads)
    refine_fits(const __grid_constant__ Pyramid scene, const PatchLayers* patches,
                const SampleBlock* samples, Fit* fits) {
  __shared__ Workshop workshop;
  if (threadIdx.x >= 32) {
    serve_passes(workshop, samples);
    return;
  }
  // Each read of host memory crosses the link, so the fit is read in one go.
  constexpr int words = sizeof(Fit) / sizeof(int);
  static_assert(words <= 32);
  __shared__ std::array<int, words> staged;
  if (threadIdx.x < words) {
    staged[threadIdx.x] = reinterpret_cast<const int*>(fits + blockIdx.x)[threadIdx.x];
  }
  __syncwarp();
  Fit fit;
  memcpy(&fit, staged.data(), sizeof(Fit));
  refine(fit, patches[fit.patch], scene,
         [&](const Pass& pass, const Layer& layer) { return order_pass(workshop, pass, layer); });
  dismiss_workers(workshop);
  if (threadIdx.x == 0) {
    fits[blockIdx.x] = fit;
  }
}

struct DeviceProbe {
  Buffer<PackedTap> taps;
  Buffer<int> group_starts;
  Buffer<int> ranks;
};

DeviceProbe upload(const Probe& probe) {
  std::vector<PackedTap> taps(probe.taps.size());
  std::ranges::transform(probe.taps, taps.begin(), [](const Tap& tap) {
    const auto pack = [](Edge a, Edge b) {
      const auto byte = [](int value) { return static_cast<signed char>(value); };
      return std::bit_cast<int>(std::array{byte(a.x), byte(a.y), byte(b.x), byte(b.y)});
    };
    return PackedTap{tap.dx, tap.dy, pack(tap.weights[0], tap.weights[1]),
                     pack(tap.weights[2], tap.weights[3])};
  });
  return {to_device<PackedTap>(taps), to_device<int>(probe.group_starts)};
}

class GpuEngine final : public Engine {
 public:
  explicit GpuEngine(const Model& model)
      : model_(model), samples_(to_device<SampleBlock>(model.samples)) {
    std::vector<PatchLayers> layers(model.patches.size());
    std::ranges::transform(model.patches, layers.begin(), &PatchModel::layers);
    layers_ = to_device<PatchLayers>(layers);
    for (const PatchModel& patch : std::span(model.patches).first(model.marked)) {
      probes_.push_back(upload(patch.probe));
    }
  }

  void load(Stream stream, Picture scene) override {
    run_stage(stream, "copy", [&] {
      if (PictureUploader::pays_for(scene)) {
        pyramid_[0] = pictures_[0].shape(scene.width, scene.height);
        uploader_.upload(stream, scene, pictures_[0].pixels());
      } else {
        pyramid_[0] = pictures_[0].upload(stream, scene);
      }
    });
    run_stage(stream, "pyramid", [&] {
      for (int level = 1; level < model_.levels; ++level) {
        const Picture halved =
            pictures_[level].shape(side_at(scene.width, level), side_at(scene.height, level));
        pyramid_[level] = halved;
        halve<<<grid_over(halved.width, divide_up(halved.height, rows_a_thread), wide_block),
                wide_block, 0, stream.handle>>>(pyramid_[level - 1], halved,
                                                pictures_[level].pixels());
      }
    });
  }

  std::vector<Peak> find_peaks(Stream stream, std::span<const Rect> windows) override {
    run_stage(stream, "correlate", [&] {
      for (const int level : model_.searched_levels()) {
        const Picture picture = pyramid_[level];
        EdgeMap& edges = edges_[level];
        edges.shape(stream, Memory::device, model_, picture, 0);
        find_edges<<<grid_over(picture.width, picture.height, wide_block), wide_block, 0,
                     stream.handle>>>(picture, edges.at(0, 0), edges.pitch());
      }
      Sweeps sweeps{};
      Rect largest{0, 0, 1, 1};
      int groups = 1;
      std::size_t most_peaks = 1;
      for (int patch = 0; patch < model_.marked; ++patch) {
        const Rect window = windows[patch];
        sweeps[patch] = sweep_of(patch, window);
        largest = largest | Rect{0, 0, window.width, window.height};
        groups = std::max(groups, sweeps[patch].groups);
        most_peaks +=
            static_cast<std::size_t>(side_at(window.width, 1)) * side_at(window.height, 1);
      }
      peaks_.reserve(Memory::pinned, most_peaks);
      const int rounds = divide_up<int>(groups, sweep_block.y);
      correlate<<<grid_over(largest.width, largest.height, dim3(sweep_block.x), model_.marked),
                  dim3(sweep_block.x, divide_up(groups, rounds)), 0, stream.handle>>>(sweeps);
      collect_peaks<<<grid_over(largest.width, largest.height, wide_block, model_.marked),
                      wide_block, 0, stream.handle>>>(sweeps, counts_.data(), peaks_.data(),
                                                      total_.data());
    });
    finish(stream);
    return {peaks_.data(), peaks_.data() + *total_.data()};
  }

  void refine(Stream stream, std::span<Fit> fits) override {
    if (fits.empty()) {
      return;
    }
    fits_.reserve(Memory::pinned, std::bit_ceil(fits.size()));
    std::ranges::copy(fits, fits_.data());
    run_stage(stream, "fit", [&] {
      refine_fits<<<fits.size(), fit_threads, 0, stream.handle>>>(pyramid_, layers_.data(),
                                                                  samples_.data(), fits_.data());
    });
    finish(stream);
    std::copy_n(fits_.data(), fits.size(), fits.begin());
  }

 private:
  Sweep sweep_of(int patch, Rect window) {
    const PatchModel& taught = model_.patches[patch];
    DeviceProbe& probe = probes_[patch];
    const EdgeMap& edges = edges_[taught.layers.coarsest];
    probe.ranks.reserve(Memory::device, window.area());
    return {window,
            edges.at(window.x, window.y),
            edges.pitch(),
            probe.taps.data(),
            probe.group_starts.data(),
            taught.probe.groups(),
            ranked(taught.probe.least_correlation(), 0),
            probe.ranks.data()};
  }

  static void finish(Stream stream) {
    check_launch("the tuned search");
    gpu::synchronize(stream.handle);
  }

  const Model& model_;
  Buffer<SampleBlock> samples_;
  Buffer<PatchLayers> layers_;
  std::vector<DeviceProbe> probes_;
  std::array<DevicePicture, most_levels> pictures_;
  PictureUploader uploader_;
  Pyramid pyramid_;
  std::array<EdgeMap, most_levels> edges_;
  Buffer<Counts> counts_ = to_device<Counts>(std::array<Counts, 1>{});
  Buffer<int> total_{Memory::pinned, 1};
  Buffer<Peak> peaks_;
  Buffer<Fit> fits_{Memory::pinned, 1024};
};

}  // namespace

std::unique_ptr<Aligner> make_gpu_tuned(const Pattern& pattern) {
  return make_tuned_aligner(pattern, std::make_unique<GpuEngine>(*pattern.model));
}

}  // namespace twinbench::alignment
