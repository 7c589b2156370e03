// Each step of a round is one launch over all hits of all events. Anchors are few and uneven in
// cost, so they are listed first, and warps take them from the list.

#include <cub/device/device_scan.cuh>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/hough/event_copy.hpp"
#include "algorithms/hough/factories.hpp"
#include "algorithms/hough/gpu_team.cuh"
#include "algorithms/hough/rounds.hpp"

namespace twinbench::hough {
namespace {

constexpr int threads = 128;
constexpr int warps = threads / Warp::size;

struct Queue {
  int listed;
  int taken;
};

struct Batch {
  int hits;
  MappedHits mapped;
  HitState* states;
  Tuning* tunings;
  int* event_of_hit;
  int* list;  ///< A round's anchors, and at the end the number of tracks before each hit.
  Queue* queues;

  /// Calls `step(work, hit within its event)`.
  template <typename Step>
  __device__ void at(int hit, const Step& step) const {
    const Tuning& tuning = tunings[event_of_hit[hit]];
    const int first = tuning.first_hit;
    step(EventWork{tuning, mapped.from(first), states + first}, hit - first);
  }
};

__device__ int thread_index() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void map_events(Events events, TrackParameters parameters, Batch batch) {
  const int event = thread_index() / Warp::size;
  if (event >= events.size()) {
    return;
  }
  const int first = events.starts[event];
  const Tuning tuning = map_event(Warp(), events, event, parameters, batch.mapped.from(first));
  if (Warp::lane() == 0) {
    batch.tunings[event] = tuning;
  }
  Warp::each(tuning.hits, [&](int hit) {
    batch.states[first + hit] = {};
    batch.event_of_hit[first + hit] = event;
  });
}

__global__ void list_anchors(Batch batch, int round) {
  if (const int index = thread_index(); index < batch.hits) {
    batch.at(index, [&](const EventWork& work, int hit) {
      work.states[hit].claim = 0;
      if (work.is_anchor(hit, round)) {
        batch.list[atomicAdd(&batch.queues[round].listed, 1)] = index;
      }
    });
  }
}

__global__ void __launch_bounds__(threads, 8) propose(Batch batch, int round) {
  __shared__ std::array<SearchScratch, warps> scratches;
  SearchScratch& scratch = scratches[threadIdx.x / Warp::size];
  Warp::each(vote_bins, [&](int bin) { scratch.steps[bin] = 0; });
  Queue& queue = batch.queues[round];
  const int listed = queue.listed;
  const auto all_warps = static_cast<int>(gridDim.x) * warps;
  for (int next = thread_index() / Warp::size; next < listed;) {
    Warp::sync();
    batch.at(batch.list[next],
             [&](const EventWork& work, int hit) { work.propose(Warp(), hit, scratch); });
    next = all_warps + __shfl_sync(~0U, Warp::lane() == 0 ? atomicAdd(&queue.taken, 1) : 0, 0);
  }
}

__global__ void count_backers(Batch batch) {
  if (const int index = thread_index(); index < batch.hits && batch.states[index].claim != 0) {
    batch.at(index, [](const EventWork& work, int hit) {
      atomicAdd(&work.states[work.backed_by(hit)].backers, 1);
    });
  }
}

__global__ void settle(Batch batch) {
  if (const int index = thread_index(); index < batch.hits && batch.states[index].claim != 0) {
    batch.at(index, [](const EventWork& work, int hit) { work.settle(hit); });
  }
}

__global__ void mark_tracks(Batch batch) {
  if (const int index = thread_index(); index < batch.hits) {
    batch.at(index, [&](const EventWork& work, int hit) {
      batch.list[index] = work.states[hit].owner == hit ? 1 : 0;
    });
  }
}

/// Straight into host memory.
__global__ void write_results(Batch batch, std::span<const int> hit_starts, Track* tracks,
                              int* track_starts, int* track_of_hit) {
  const int index = thread_index();
  if (index < std::ssize(hit_starts)) {
    track_starts[index] = batch.list[hit_starts[index]];
  }
  if (index < batch.hits) {
    batch.at(index, [&](const EventWork& work, int hit) {
      const int* const before = batch.list + work.tuning.first_hit;
      const int owner = work.states[hit].owner;
      track_of_hit[index] = owner < 0 ? -1 : before[owner] - before[0];
      if (owner == hit) {
        tracks[before[hit]] = work.states[hit].track;
      }
    });
  }
}

class GpuFinder final : public Finder {
 public:
  explicit GpuFinder(const TrackParameters& parameters) : parameters_(parameters) {
    validate(parameters);
  }

  Tracks find(Stream stream, const Events& events) override {
    validate_events(events, most_hits_in_event);
    const Batch batch = make_room(events);
    const int blocks = std::max(events.hits(), events.size()) / threads + 1;
    run_stage(stream, "copy", [&] {
      Events needed = events;
      needed.weight = {};
      events_.assign(stream, needed);
    });
    run_stage(stream, "map", [&] {
      fill(stream, queues_.region(), 0);
      map_events<<<events.size() / warps + 1, threads, 0, stream.handle>>>(events_.view(),
                                                                           parameters_, batch);
    });
    for (int round = 0; round < rounds; ++round) {
      run_stage(stream, "vote and fit", [&] {
        list_anchors<<<blocks, threads, 0, stream.handle>>>(batch, round);
        propose<<<std::min(batch.hits / warps + 1, resident_blocks_), threads, 0, stream.handle>>>(
            batch, round);
      });
      run_stage(stream, "assign", [&] {
        count_backers<<<blocks, threads, 0, stream.handle>>>(batch);
        settle<<<blocks, threads, 0, stream.handle>>>(batch);
      });
    }
    run_stage(stream, "results", [&] {
      mark_tracks<<<blocks, threads, 0, stream.handle>>>(batch);
      std::size_t bytes = scan_scratch_.size();
      check_cuda(cub::DeviceScan::ExclusiveSum(scan_scratch_.data(), bytes, batch.list,
                                               batch.hits + 1, stream.handle),
                 "numbering the tracks");
      write_results<<<blocks, threads, 0, stream.handle>>>(
          batch, events_.view().starts, tracks_.data(), starts_.data(), track_of_hit_.data());
    });
    check_launch("finding tracks");
    gpu::synchronize(stream.handle);
    const std::span starts = starts_.span().first(events.starts.size());
    return {tracks_.span().first(starts.back()), starts, track_of_hit_.span().first(batch.hits)};
  }

 private:
  Batch make_room(const Events& events) {
    const std::size_t hits = events.hits();
    columns_.reserve(Memory::device, 5 * hits);
    states_.reserve(Memory::device, hits);
    tunings_.reserve(Memory::device, events.size());
    event_of_hit_.reserve(Memory::device, hits);
    list_.reserve(Memory::device, hits + 1);
    tracks_.reserve(Memory::pinned, hits / parameters_.min_hits);
    starts_.reserve(Memory::pinned, events.starts.size());
    track_of_hit_.reserve(Memory::pinned, hits);
    std::size_t bytes = 0;
    check_cuda(cub::DeviceScan::ExclusiveSum(nullptr, bytes, list_.data(), events.hits() + 1),
               "sizing a scan");
    scan_scratch_.reserve(Memory::device, bytes);
    const auto column = [&](int index) { return columns_.data() + index * hits; };
    return {events.hits(),        {column(0), column(1), column(2), column(3), column(4)},
            states_.data(),       tunings_.data(),
            event_of_hit_.data(), list_.data(),
            queues_.data()};
  }

  TrackParameters parameters_;
  int resident_blocks_ = 8 * gpu::properties().multiprocessors;
  EventCopy events_{Memory::device};
  Buffer<float> columns_;
  Buffer<HitState> states_;
  Buffer<Tuning> tunings_;
  Buffer<int> event_of_hit_;
  Buffer<int> list_;
  Buffer<Queue> queues_{Memory::device, rounds};
  Bytes scan_scratch_;
  Buffer<Track> tracks_;
  Buffer<int> starts_;
  Buffer<int> track_of_hit_;
};

}  // namespace

std::unique_ptr<Finder> make_gpu_finder(const TrackParameters& parameters) {
  return std::make_unique<GpuFinder>(parameters);
}

}  // namespace twinbench::hough
