// The published pipeline: list every vote, sort the list by cell, and add up equal neighbours. The
// original calls Thrust once for each hit and allocates as it goes; the other form does neither.

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <algorithm>
#include <list>

#include "algorithms/hough/factories.hpp"
#include "algorithms/hough/gpu_voters.cuh"

namespace twinbench::hough {
namespace {

/// Longer lists are made in parts, which bounds the memory.
constexpr int most_votes_listed = 1 << 28;

/// Thrust's temporary memory, either kept for the next call or given back at once.
class Scratch {
 public:
  using value_type = char;

  explicit Scratch(bool keep) : keep_(keep) {}

  char* allocate(std::ptrdiff_t bytes) {
    auto block = std::ranges::find(blocks_, false, &Block::in_use);
    if (block == blocks_.end()) {
      block = blocks_.emplace(block);
    }
    block->bytes.reserve(Memory::device, std::max<std::ptrdiff_t>(bytes, 1));
    block->in_use = true;
    return block->bytes.data();
  }

  void deallocate(const char* address, std::size_t /*bytes*/) {
    const auto block =
        std::ranges::find(blocks_, address, [](const Block& one) { return one.bytes.data(); });
    block->in_use = false;
    if (!keep_) {
      blocks_.erase(block);
    }
  }

 private:
  struct Block {
    Buffer<char> bytes;
    bool in_use = false;
  };

  bool keep_;
  std::list<Block> blocks_;
};

template <typename Cell>
struct PlaceOf {
  const Voter<Cell>* voter;
  __device__ float operator()(Direction direction) const { return voter->place(direction); }
};

/// Writes a vote's cell, and its weight if weights differ. Without `places` it votes as well.
template <typename Cell>
struct Translate {
  const Voter<Cell>* voters;
  const Direction* directions;
  const float* places;
  int angles;
  int r_bins;
  unsigned* keys;
  WeightSum* weights;

  __device__ void operator()(int vote) const {
    const Voter<Cell> voter = voters[vote / angles];
    const int angle = vote % angles;
    const float place = places != nullptr ? places[vote] : voter.place(directions[angle]);
    // A hit without a vote gets the key after the last cell.
    keys[vote] = voter.weight == 0 ? (r_bins + 2) * angles : row_of(place, r_bins) * angles + angle;
    if (weights != nullptr) {
      weights[vote] = voter.weight;
    }
  }
};

template <typename Cell>
struct Scatter {
  const unsigned* keys;
  const Cell* sums;
  Cell* histogram;
  std::size_t cells;

  __device__ void operator()(int entry) const {
    if (keys[entry] < cells) {
      histogram[keys[entry]] += sums[entry];
    }
  }
};

template <typename Cell>
class ThrustHistogrammer final : public Histogrammer {
 public:
  ThrustHistogrammer(const Binning& binning, const std::vector<int>& starts, bool per_hit)
      : binning_(binning),
        starts_(starts),
        per_hit_(per_hit),
        voters_(binning, starts.back()),
        scratch_(!per_hit) {}

  void run(Stream stream, const Events& events, void* cells) override {
    const Voter<Cell>* const voters = voters_.map(stream, events);
    run_stage(stream, "dense",
              [&] { fill(stream, {cells, events.size() * binning_.bytes(), Memory::device}, 0); });
    const int hits_listed = most_votes_listed / binning_.angles;
    for (int event = 0; event < events.size(); ++event) {
      for (int first = starts_[event]; first < starts_[event + 1]; first += hits_listed) {
        add_votes(stream, voters + first, std::min(hits_listed, starts_[event + 1] - first),
                  static_cast<Cell*>(cells) + event * binning_.cells());
      }
    }
  }

 private:
  static constexpr bool weighted = std::is_same_v<Cell, WeightSum>;

  struct Lists {
    Buffer<float> places;
    Buffer<unsigned> keys;
    Buffer<WeightSum> weights;
    Buffer<unsigned> sparse_keys;
    Buffer<Cell> sparse_sums;
  };

  void add_votes(Stream stream, const Voter<Cell>* voters, int hits, Cell* histogram) {
    const auto policy = thrust::cuda::par_nosync(scratch_).on(stream.handle);
    const int angles = binning_.angles;
    const int votes = hits * angles;
    run_stage(stream, "allocate", [&] { allocate_lists(votes); });
    if (per_hit_) {
      run_stage(stream, "transform", [&] {
        for (int hit = 0; hit < hits; ++hit) {
          thrust::transform(policy, voters_.directions(), voters_.directions() + angles,
                            lists_.places.data() + static_cast<std::ptrdiff_t>(hit) * angles,
                            PlaceOf<Cell>{voters + hit});
        }
      });
    }
    unsigned* const keys = lists_.keys.data();
    run_stage(stream, "translate", [&] {
      thrust::for_each_n(policy, thrust::counting_iterator(0), votes,
                         Translate<Cell>{voters, voters_.directions(), lists_.places.data(), angles,
                                         binning_.r_bins, keys, lists_.weights.data()});
    });
    run_stage(stream, "sort", [&] {
      if constexpr (weighted) {
        thrust::sort_by_key(policy, keys, keys + votes, lists_.weights.data());
      } else {
        thrust::sort(policy, keys, keys + votes);
      }
    });
    std::ptrdiff_t entries = 0;
    run_stage(stream, "sum", [&] {
      entries = thrust::reduce_by_key(policy, keys, keys + votes, weights(),
                                      lists_.sparse_keys.data(), lists_.sparse_sums.data())
                    .first -
                lists_.sparse_keys.data();
    });
    run_stage(stream, "dense", [&] {
      thrust::for_each_n(policy, thrust::counting_iterator(0), entries,
                         Scatter<Cell>{lists_.sparse_keys.data(), lists_.sparse_sums.data(),
                                       histogram, binning_.cells()});
    });
  }

  [[nodiscard]] auto weights() const {
    if constexpr (weighted) {
      return lists_.weights.data();
    } else {
      return thrust::constant_iterator<Count>(1);
    }
  }

  void allocate_lists(std::size_t votes) {
    if (per_hit_) {
      lists_ = {};
      lists_.places.reserve(Memory::device, votes);
    }
    lists_.keys.reserve(Memory::device, votes);
    lists_.weights.reserve(Memory::device, weighted ? votes : 0);
    lists_.sparse_keys.reserve(Memory::device, std::min(votes, binning_.cells() + 1));
    lists_.sparse_sums.reserve(Memory::device, lists_.sparse_keys.size());
  }

  Binning binning_;
  std::vector<int> starts_;
  bool per_hit_;
  DeviceVoters<Cell> voters_;
  Scratch scratch_;
  Lists lists_;
};

std::unique_ptr<Histogrammer> make_thrust(const Binning& binning, const std::vector<int>& starts,
                                          bool per_hit) {
  return with_cell_type(binning, [&]<typename Cell>(Cell) -> std::unique_ptr<Histogrammer> {
    return std::make_unique<ThrustHistogrammer<Cell>>(binning, starts, per_hit);
  });
}

}  // namespace

std::unique_ptr<Histogrammer> make_gpu_per_hit(const Binning& binning,
                                               const std::vector<int>& starts) {
  return make_thrust(binning, starts, true);
}

std::unique_ptr<Histogrammer> make_gpu_one_pass(const Binning& binning,
                                                const std::vector<int>& starts) {
  return make_thrust(binning, starts, false);
}

}  // namespace twinbench::hough
