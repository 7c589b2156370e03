// Each thread takes sixteen angles. SIMD works out a hit's sixteen cells, which lie in a tile that
// stays in the cache, and since they all differ no increment waits for the one before it.

#include <array>
#include <cstring>
#include <functional>
#include <limits>
#include <mutex>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/hough/factories.hpp"
#include "algorithms/hough/vote.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/hough/cpu.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinbench::hough::HWY_NAMESPACE {
namespace {

constexpr int tile_angles = 16;

template <typename Cell, typename Tally>
HWY_INLINE void vote(std::span<const Voter<Cell>> voters, const Direction* directions, int r_bins,
                     Tally* HWY_RESTRICT tile) {
  std::array<float, tile_angles> cosines{};
  std::array<float, tile_angles> sines{};
  for (int lane = 0; lane < tile_angles; ++lane) {
    cosines[lane] = directions[lane].cosine;
    sines[lane] = directions[lane].sine;
  }
  // Cells are worked out some hits ahead, so that SIMD and increments run side by side.
  constexpr std::size_t lead = 16;
  alignas(64) std::array<std::array<unsigned, tile_angles>, lead> ring;
  for (std::size_t hit = 0; hit < voters.size() + lead; ++hit) {
    std::array<unsigned, tile_angles>& cells = ring[hit % lead];
    if (hit >= lead && voters[hit - lead].weight != 0) {
      const auto weight =
          static_cast<Tally>(std::is_same_v<Cell, Count> ? 1 : voters[hit - lead].weight);
      // Loads are scarce here, so two cells' indices come in one.
      TWINBENCH_UNROLL
      for (int lane = 0; lane < tile_angles; lane += 2) {
        std::uint64_t pair = 0;
        std::memcpy(&pair, &cells[lane], sizeof pair);
        tile[static_cast<std::uint32_t>(pair)] += weight;
        tile[pair >> 32] += weight;
      }
    }
    if (hit < voters.size()) {
      const Voter<Cell> voter = voters[hit];
#pragma GCC unroll 1
      for (int lane = 0; lane < tile_angles; ++lane) {
        cells[lane] =
            row_of(voter.place({cosines[lane], sines[lane]}), r_bins) * tile_angles + lane;
      }
    }
  }
}

HWY_FLATTEN void vote_counts(std::span<const Voter<Count>> voters, const Direction* directions,
                             int r_bins, std::uint16_t* tile) {
  vote(voters, directions, r_bins, tile);
}

HWY_FLATTEN void vote_weights(std::span<const Voter<WeightSum>> voters, const Direction* directions,
                              int r_bins, WeightSum* tile) {
  vote(voters, directions, r_bins, tile);
}

template <typename Cell>
HWY_INLINE void vote_directly(std::span<const Voter<Cell>> voters,
                              std::span<const Direction> directions, int r_bins,
                              Cell* HWY_RESTRICT histogram) {
  for (const Voter<Cell> voter : voters) {
    for (std::size_t angle = 0; angle < directions.size(); ++angle) {
      histogram[row_of(voter.place(directions[angle]), r_bins) * directions.size() + angle] +=
          voter.weight;
    }
  }
}

HWY_FLATTEN void count_directly(std::span<const Voter<Count>> voters,
                                std::span<const Direction> directions, int r_bins,
                                Count* histogram) {
  vote_directly(voters, directions, r_bins, histogram);
}

HWY_FLATTEN void weigh_directly(std::span<const Voter<WeightSum>> voters,
                                std::span<const Direction> directions, int r_bins,
                                WeightSum* histogram) {
  vote_directly(voters, directions, r_bins, histogram);
}

}  // namespace
}  // namespace twinbench::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinbench::hough {

HWY_EXPORT(vote_counts);
HWY_EXPORT(vote_weights);
HWY_EXPORT(count_directly);
HWY_EXPORT(weigh_directly);

namespace {

using HWY_NAMESPACE::tile_angles;

template <typename Cell>
class CpuHistogrammer final : public Histogrammer {
 public:
  CpuHistogrammer(const Binning& binning, int hits)
      : binning_(binning), directions_(directions_of(binning)), voters_(hits) {}

  void run(Stream stream, const Events& events, void* cells) override {
    run_stage(stream, "map", [&] {
      const ConformalMap<Cell> map(binning_, events);
      voters_.resize(events.hits());
      const auto map_part = [&](std::size_t part) {
        const int first = static_cast<int>(part) * part_hits;
        for (int hit = first; hit < std::min(first + part_hits, events.hits()); ++hit) {
          voters_[hit] = map(hit);
        }
      };
      parallel_for_each(divide_up(events.hits(), part_hits), map_part);
    });
    run_stage(stream, "vote", [&] {
      // So few votes take less time than clearing and copying tiles, and waking threads for that.
      if (events.size() == 1 && 8 * events.hits() < binning_.rows() &&
          binning_.bytes() <= 1 << 20) {
        fill_directly(static_cast<Cell*>(cells));
        return;
      }
      fill_in_tiles(events, static_cast<Cell*>(cells));
    });
  }

 private:
  /// Enough to be worth waking a thread for.
  static constexpr int part_hits = 1 << 14;
  /// Counts are tallied in 16 bits, so that the usual tile fits the first-level cache.
  static constexpr bool counts = std::is_same_v<Cell, Count>;
  using Tally = std::conditional_t<counts, std::uint16_t, Cell>;

  void fill_directly(Cell* histogram) const {
    std::fill_n(histogram, binning_.cells(), 0);
    const std::span directions = std::span(directions_).first(binning_.angles);
    if constexpr (counts) {
      HWY_DYNAMIC_DISPATCH(count_directly)(voters_, directions, binning_.r_bins, histogram);
    } else {
      HWY_DYNAMIC_DISPATCH(weigh_directly)(voters_, directions, binning_.r_bins, histogram);
    }
  }

  /// With fewer tiles than threads, several threads share a tile's hits and add up what they find.
  void fill_in_tiles(const Events& events, Cell* cells) const {
    const std::size_t tiles = divide_up(binning_.angles, tile_angles);
    const std::size_t tasks = std::max<std::size_t>(tiles * events.size(), 1);
    const std::size_t parts =
        std::max<std::size_t>(std::min(cv::getNumThreads() / tasks, voters_.size() / part_hits), 1);
    std::mutex shared;
    if (parts > 1) {
      std::fill_n(cells, events.size() * binning_.cells(), 0);
    }
    parallel_for_each(tiles * events.size() * parts, [&](std::size_t task) {
      const std::size_t event = task / parts / tiles;
      const std::size_t hits = events.starts[event + 1] - events.starts[event];
      const auto* const first = voters_.data() + events.starts[event];
      const std::size_t part = task % parts;
      fill_tile({first + hits * part / parts, first + hits * (part + 1) / parts},
                static_cast<int>(task / parts % tiles) * tile_angles,
                cells + event * binning_.cells(), parts > 1 ? &shared : nullptr);
    });
  }

  /// With `shared`, it adds to the histogram under that lock.
  void fill_tile(std::span<const Voter<Cell>> voters, int first_angle, Cell* histogram,
                 std::mutex* shared) const {
    thread_local Buffer<Tally> storage;
    const std::size_t rows = binning_.rows();
    storage.reserve(Memory::host, rows * tile_angles);
    Tally* const tile = storage.data();
    const int width = std::min(tile_angles, binning_.angles - first_angle);
    for (bool first = true; first || !voters.empty(); first = false) {
      const std::span part =
          voters.first(std::min<std::size_t>(voters.size(), std::numeric_limits<Tally>::max()));
      voters = voters.subspan(part.size());
      std::fill_n(tile, rows * tile_angles, 0);
      if constexpr (counts) {
        HWY_DYNAMIC_DISPATCH(vote_counts)(part, &directions_[first_angle], binning_.r_bins, tile);
      } else {
        HWY_DYNAMIC_DISPATCH(vote_weights)(part, &directions_[first_angle], binning_.r_bins, tile);
      }
      const auto lock =
          shared != nullptr ? std::unique_lock(*shared) : std::unique_lock<std::mutex>();
      for (std::size_t row = 0; row < rows; ++row) {
        Cell* const target = histogram + row * binning_.angles + first_angle;
        const Tally* const source = tile + row * tile_angles;
        if (!first || shared != nullptr) {
          std::transform(source, source + width, target, target, std::plus<Cell>());
        } else if (width == tile_angles) {
          std::copy_n(source, tile_angles, target);  // A known length needs no loop.
        } else {
          std::copy_n(source, width, target);
        }
      }
    }
  }

  Binning binning_;
  std::vector<Direction> directions_;
  std::vector<Voter<Cell>> voters_;
};

}  // namespace

std::unique_ptr<Histogrammer> make_cpu(const Binning& binning, const std::vector<int>& starts) {
  return with_cell_type(binning, [&]<typename Cell>(Cell) -> std::unique_ptr<Histogrammer> {
    return std::make_unique<CpuHistogrammer<Cell>>(binning, starts.back());
  });
}

}  // namespace twinbench::hough
#endif
