// cub::DeviceHistogram reads the votes from an iterator that works them out, so that they are never
// stored. It keeps a copy of the histogram for each block, so it is given some angles at a time;
// the first run tries several numbers of them and keeps the fastest.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_histogram.cuh>

#include "algorithms/hough/gpu_voters.cuh"
#include "bench/suites/hough/peers.hpp"

namespace twinbench::suites {
namespace {

using hough::Count;

/// Neighbouring samples are one hit at different angles, which keeps their atomics apart.
struct SampleOf {
  const hough::Voter<Count>* voters;
  const hough::Direction* directions;
  int angle_bits;
  int r_bins;

  __device__ int operator()(int vote) const {
    const hough::Voter<Count> voter = voters[vote >> angle_bits];
    const int angle = vote & ((1 << angle_bits) - 1);
    const int row = hough::row_of(voter.place(directions[angle]), r_bins);
    return voter.weight == 0 ? -1 : (row << angle_bits) + angle;
  }
};

/// `strips` holds the histograms of one group of angles after another.
__global__ void join_strips(const Count* strips, int angle_bits, int angles, int rows,
                            Count* cells) {
  const auto cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell < angles * rows) {
    const int angle = cell % angles;
    const int strip = angle >> angle_bits;
    cells[cell] = strips[((strip * rows + cell / angles - strip) << angle_bits) + angle];
  }
}

class CubHistogrammer final : public hough::Histogrammer {
 public:
  CubHistogrammer(const hough::Binning& binning, const std::vector<int>& starts)
      : binning_(binning), starts_(starts), voters_(binning, starts.back()) {
    std::vector<hough::Direction> directions = directions_of(binning);
    directions.resize(directions.size() + (1 << most_angle_bits));
    directions_ = to_device<hough::Direction>(directions);
    strips_ = {Memory::device, directions.size() * binning.rows()};
  }

  void run(Stream stream, const Events& events, void* cells) override {
    const hough::Voter<Count>* const voters = voters_.map(stream, events);
    if (!angle_bits_) {
      angle_bits_ = tune(stream, voters, static_cast<Count*>(cells));
    }
    run_stage(stream, "vote",
              [&] { count(stream, voters, *angle_bits_, static_cast<Count*>(cells)); });
  }

 private:
  static constexpr int most_angle_bits = 9;

  int tune(Stream stream, const hough::Voter<Count>* voters, Count* cells) {
    std::pair best(HUGE_VAL, 0);
    Stopwatch watch(Device::gpu);
    for (int bits = 0; bits <= most_angle_bits; ++bits) {
      // CUB indexes votes and the blocks' copies with ints.
      if (bits > 0 &&
          (std::int64_t{starts_.back()} << bits > INT_MAX || binning_.rows() << bits > 1 << 20)) {
        break;
      }
      count(stream, voters, bits, cells);
      watch.start(stream);
      count(stream, voters, bits, cells);
      watch.stop(stream);
      best = std::min(best, std::pair(watch.seconds(), bits));
    }
    return best.second;
  }

  void count(Stream stream, const hough::Voter<Count>* voters, int bits, Count* cells) {
    const int bins = binning_.rows() << bits;
    for (std::size_t event = 0; event + 1 < starts_.size(); ++event) {
      for (int first = 0; first < binning_.angles; first += 1 << bits) {
        const thrust::transform_iterator samples(
            thrust::counting_iterator(0),
            SampleOf{voters + starts_[event], directions_.data() + first, bits, binning_.r_bins});
        const auto histogram = [&](void* scratch, std::size_t& bytes) {
          check_cuda(
              cub::DeviceHistogram::HistogramEven(
                  scratch, bytes, samples,
                  strips_.data() + static_cast<std::ptrdiff_t>(first) * binning_.rows(), bins + 1,
                  0, bins, (starts_[event + 1] - starts_[event]) << bits, stream.handle),
              "CUB's histogram");
        };
        std::size_t bytes = 0;
        if (first == 0) {
          histogram(nullptr, bytes);
          scratch_.reserve(Memory::device, bytes);
        }
        bytes = scratch_.size();
        histogram(scratch_.data(), bytes);
      }
      join_strips<<<binning_.cells() / 256 + 1, 256, 0, stream.handle>>>(
          strips_.data(), bits, binning_.angles, binning_.rows(), cells + event * binning_.cells());
    }
    check_launch("joining CUB's histograms");
  }

  hough::Binning binning_;
  std::vector<int> starts_;
  hough::DeviceVoters<Count> voters_;
  Buffer<hough::Direction> directions_;
  Buffer<Count> strips_;
  Bytes scratch_;
  std::optional<int> angle_bits_;
};

}  // namespace

std::unique_ptr<hough::Histogrammer> make_cub_histogrammer(const hough::Binning& binning,
                                                           const std::vector<int>& starts) {
  return std::make_unique<CubHistogrammer>(binning, starts);
}

}  // namespace twinbench::suites
