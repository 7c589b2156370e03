// The published search on the GPU, with each of its author's three optimisations as a switch:
// buffers allocated beforehand, moments from a tile in shared memory, and two circles a thread.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>

#include "algorithms/alignment/circles.hpp"
#include "algorithms/alignment/device_picture.cuh"
#include "algorithms/alignment/factories.hpp"
#include "algorithms/common/stage.hpp"

namespace twinbench::alignment {
namespace {

namespace cg = cooperative_groups;

constexpr int block_side = 16;
constexpr dim3 square_block(block_side, block_side);

struct Form {
  bool preallocated = true;
  bool tiled = true;
  bool balanced = true;
};

struct Tally {
  std::uint64_t claim;
  int candidates;
};

struct Circles {
  int radius;
  const Offset* offsets;
  const int* starts;
  const double* profile;
};

__global__ void cut_out(Picture scene, Cutout cutout, std::uint8_t* pixels, std::uint8_t* means) {
  const auto [column, row] = thread_place();
  if (column < cutout.mean_pitch() && row < cutout.mean_rows()) {
    cutout.cut(scene, column, row, pixels, means);
  }
}

template <bool Tiled>
__global__ void compare_moments(Cutout cutout, const std::uint8_t* means, int radius,
                                Signature taught, double* similarities) {
  const auto [column, row] = thread_place();
  int pitch = cutout.mean_pitch();
  const std::uint8_t* centre = means + ((row + cutout.margin) * pitch + column + cutout.margin);
  if constexpr (Tiled) {
    extern __shared__ std::uint8_t tile[];  // NOLINT(modernize-avoid-c-arrays): CUDA's syntax
    const Picture source{means, pitch, cutout.mean_rows(), pitch};
    const auto own_x = static_cast<int>(threadIdx.x);
    const auto own_y = static_cast<int>(threadIdx.y);
    const int left = column - own_x + cutout.margin - radius;
    const int top = row - own_y + cutout.margin - radius;
    pitch = block_side + 2 * radius;
    for (int y = own_y; y < pitch; y += block_side) {
      for (int x = own_x; x < pitch; x += block_side) {
        tile[y * pitch + x] = static_cast<std::uint8_t>(source.at(left + x, top + y));
      }
    }
    __syncthreads();
    centre = tile + ((own_y + radius) * pitch + own_x + radius);
  }
  if (column < cutout.across() && row < cutout.down()) {
    similarities[row * cutout.across() + column] =
        similarity_of(signature_of(disc_sums(centre, pitch, radius)), taught);
  }
}

__global__ void threshold(Cutout cutout, const double* similarities, int* cells, Tally* tally) {
  const auto [column, row] = thread_place();
  if (column < cutout.across() && row < cutout.down() &&
      is_candidate(cutout, similarities, column, row)) {
    cells[atomicAdd(&tally->candidates, 1)] = row * cutout.across() + column;
  }
}

__device__ void add_circle(const Circles& circles, int circle, const std::uint8_t* centre,
                           int pitch, CircleSums& sums) {
  int sum = 0;
  for (int index = circles.starts[circle]; index < circles.starts[circle + 1]; ++index) {
    const Offset offset = circles.offsets[index];
    sum += centre[offset.dy * pitch + offset.dx];
  }
  sums.add(sum, circles.starts[circle + 1] - circles.starts[circle], circles.profile[circle]);
}

__device__ CircleSums join(const CircleSums& a, const CircleSums& b) {
  return {a.means + b.means, a.squares + b.squares, a.products + b.products};
}

/// The total is in the first thread.
__device__ CircleSums sum_over_block(CircleSums sums) {
  __shared__ std::array<std::array<double, 3>, 32> of_warps;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  sums = cg::reduce(warp, sums, [](const auto& a, const auto& b) { return join(a, b); });
  if (threadIdx.x % 32 == 0) {
    of_warps[threadIdx.x / 32] = {sums.means, sums.squares, sums.products};
  }
  __syncthreads();
  for (unsigned other = 1; threadIdx.x == 0 && other < blockDim.x / 32; ++other) {
    sums = join(sums, {of_warps[other][0], of_warps[other][1], of_warps[other][2]});
  }
  __syncthreads();
  return sums;
}

/// A block takes one pixel at a time.
template <bool Balanced>
__global__ void correlate_circles(Cutout cutout, const std::uint8_t* pixels, Circles circles,
                                  const int* cells, Tally* tally) {
  constexpr int cell_pixels = cell_side * cell_side;
  const auto own = static_cast<int>(threadIdx.x);
  const int places = tally->candidates * cell_pixels;
  std::uint64_t best = 0;
  for (auto place = static_cast<int>(blockIdx.x); place < places;
       place += static_cast<int>(gridDim.x)) {
    const int cell = cells[place / cell_pixels];
    const int x = cell % cutout.across() * cell_side + place % cell_side;
    const int y = cell / cutout.across() * cell_side + place % cell_pixels / cell_side;
    if (x >= cutout.window.width || y >= cutout.window.height) {
      continue;
    }
    const std::uint8_t* const centre = pixels + cutout.pixel_index(x, y);
    const int partner = circles.radius - own;
    CircleSums sums;
    if (own <= (Balanced ? partner : circles.radius)) {
      add_circle(circles, own, centre, cutout.pixel_pitch(), sums);
    }
    if (Balanced && own < partner) {
      add_circle(circles, partner, centre, cutout.pixel_pitch(), sums);
    }
    const float correlation = sum_over_block(sums).correlation(circles.radius + 1);
    best = std::max(best, claim_of(correlation, y * cutout.window.width + x));
  }
  if (own == 0) {
    cuda::atomic_ref<std::uint64_t, cuda::thread_scope_device>(tally->claim)
        .fetch_max(best, cuda::memory_order_relaxed);
  }
}

struct DeviceDisc {
  TaughtDisc taught;
  Buffer<Offset> offsets = to_device<Offset>(taught.offsets);
  Buffer<int> starts = to_device<int>(taught.circle_starts);
  Buffer<double> profile = to_device<double>(taught.profile);
};

struct Scratch {
  DevicePicture scene;
  Bytes pixels;
  Bytes means;
  Buffer<double> similarities;
  std::array<Buffer<int>, most_patches> cells;
  Buffer<Tally> tallies;
};

class GpuLocator final : public Locator {
 public:
  GpuLocator(const Pattern& pattern, Form form) : form_(form) {
    for (TaughtDisc& disc : teach_discs(pattern)) {
      discs_.push_back({std::move(disc)});
    }
    tallies_ = {Memory::pinned, discs_.size()};
  }

  std::vector<Location> locate(Stream stream, Picture scene,
                               std::span<const Rect> windows) override {
    run_stage(stream, "allocate", [&] { allocate(scene, windows); });
    run_stage(stream, "copy", [&] { scene = scratch_.scene.upload(stream, scene); });
    fill(stream, scratch_.tallies.region(), 0);
    for (std::size_t patch = 0; patch < discs_.size(); ++patch) {
      search(stream, scene, patch, {windows[patch], discs_[patch].taught.radius_in_cells});
    }
    check_launch("the published search");
    copy(stream, tallies_.region(), scratch_.tallies.region());
    gpu::synchronize(stream.handle);
    std::vector<Location> locations(discs_.size());
    for (std::size_t patch = 0; patch < discs_.size(); ++patch) {
      locations[patch] = location_of(tallies_.span()[patch].claim, windows[patch]);
    }
    return locations;
  }

  [[nodiscard]] std::vector<int> candidate_cells(int patch) const override {
    std::vector<int> cells(tallies_.span()[patch].candidates);
    copy({}, source_region<int>(cells), scratch_.cells[patch].region(0, cells.size()));
    gpu::synchronize(Stream().handle);
    std::ranges::sort(cells);
    return cells;
  }

 private:
  void allocate(Picture scene, std::span<const Rect> windows) {
    if (!form_.preallocated) {
      scratch_ = {};
    }
    scratch_.scene.shape(scene.width, scene.height);
    scratch_.tallies.reserve(Memory::device, discs_.size());
    for (std::size_t patch = 0; patch < discs_.size(); ++patch) {
      const Cutout cutout(windows[patch], discs_[patch].taught.radius_in_cells);
      scratch_.pixels.reserve(Memory::device, cutout.pixels());
      scratch_.means.reserve(Memory::device, cutout.means());
      scratch_.similarities.reserve(Memory::device, cutout.cells());
      scratch_.cells[patch].reserve(Memory::device, cutout.cells());
    }
  }

  void search(Stream stream, Picture scene, std::size_t patch, const Cutout& cutout) const {
    const DeviceDisc& disc = discs_[patch];
    const dim3 over_cells = grid_over(cutout.across(), cutout.down(), square_block);
    int* const cells = scratch_.cells[patch].data();
    Tally* const tally = scratch_.tallies.data() + patch;
    run_stage(stream, "moments", [&] {
      cut_out<<<grid_over(cutout.mean_pitch(), cutout.mean_rows(), square_block), square_block, 0,
                stream.handle>>>(scene, cutout, scratch_.pixels.data(), scratch_.means.data());
      const int radius = disc.taught.radius_in_cells;
      const int tile_side = form_.tiled ? block_side + 2 * radius : 0;
      const int tile_bytes = tile_side * tile_side;
      const auto kernel = form_.tiled ? compare_moments<true> : compare_moments<false>;
      kernel<<<over_cells, square_block, tile_bytes, stream.handle>>>(cutout, scratch_.means.data(),
                                                                      radius, disc.taught.signature,
                                                                      scratch_.similarities.data());
    });
    run_stage(stream, "threshold", [&] {
      threshold<<<over_cells, square_block, 0, stream.handle>>>(
          cutout, scratch_.similarities.data(), cells, tally);
    });
    run_stage(stream, "circles", [&] {
      const int radius = disc.taught.radius;
      const int threads = divide_up((form_.balanced ? radius / 2 : radius) + 1, 32) * 32;
      const auto kernel = form_.balanced ? correlate_circles<true> : correlate_circles<false>;
      kernel<<<blocks_, threads, 0, stream.handle>>>(
          cutout, scratch_.pixels.data(),
          {radius, disc.offsets.data(), disc.starts.data(), disc.profile.data()}, cells, tally);
    });
  }

  Form form_;
  int blocks_ = 32 * gpu::properties().multiprocessors;
  std::vector<DeviceDisc> discs_;
  Scratch scratch_;
  Buffer<Tally> tallies_;
};

std::unique_ptr<Aligner> make_in(const Pattern& pattern, Form form) {
  return make_published_aligner(pattern, std::make_unique<GpuLocator>(pattern, form));
}

}  // namespace

std::unique_ptr<Aligner> make_gpu_allocating(const Pattern& pattern) {
  return make_in(pattern, {.preallocated = false, .tiled = false, .balanced = false});
}

std::unique_ptr<Aligner> make_gpu_preallocated(const Pattern& pattern) {
  return make_in(pattern, {.tiled = false, .balanced = false});
}

std::unique_ptr<Aligner> make_gpu_tiled(const Pattern& pattern) {
  return make_in(pattern, {.balanced = false});
}

std::unique_ptr<Aligner> make_gpu_balanced(const Pattern& pattern) { return make_in(pattern, {}); }

}  // namespace twinbench::alignment
