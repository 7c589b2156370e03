// Events are dealt out to the cores, or an event's anchors if there are few events. The tests that
// pick the hits worth a look are vectorised by the compiler, for each of Highway's targets.

#include <vector>

#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/hough/cpu_team.hpp"
#include "algorithms/hough/factories.hpp"
#include "algorithms/hough/rounds.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/hough/cpu_finder.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinbench::hough::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void propose(const EventWork& work, int anchor) {
  thread_local SearchScratch scratch{};
  work.propose(Solo(), anchor, scratch);
}

}  // namespace
}  // namespace twinbench::hough::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinbench::hough {

HWY_EXPORT(propose);

namespace {

void play_round(const EventWork& work, int round, bool in_parallel) {
  const int hits = work.tuning.hits;
  const auto try_anchor = [&](std::size_t hit) {
    if (work.is_anchor(static_cast<int>(hit), round)) {
      HWY_DYNAMIC_DISPATCH(propose)(work, static_cast<int>(hit));
    }
  };
  if (in_parallel) {
    parallel_for_each(hits, try_anchor);
  } else {
    Solo::each(hits, try_anchor);
  }
  Solo::each(hits, [&](int hit) {
    if (const int anchor = work.backed_by(hit); anchor >= 0) {
      ++work.states[anchor].backers;
    }
  });
  Solo::each(hits, [&](int hit) { work.settle(hit); });
  Solo::each(hits, [&](int hit) { work.states[hit].claim = 0; });
}

class CpuFinder final : public Finder {
 public:
  explicit CpuFinder(const TrackParameters& parameters) : parameters_(parameters) {
    validate(parameters);
  }

  Tracks find(Stream stream, const Events& events) override {
    validate_events(events, most_hits_in_event);
    track_of_hit_.resize(events.hits());
    found_.resize(events.size());
    run_stage(stream, "search", [&] {
      const auto is_large = [&](int event) {
        return events.size() < 4 * cv::getNumThreads() &&
               events.starts[event + 1] - events.starts[event] > 500;
      };
      parallel_for_each(events.size(), [&](std::size_t event) {
        if (!is_large(static_cast<int>(event))) {
          search(events, static_cast<int>(event), false);
        }
      });
      for (int event = 0; event < events.size(); ++event) {
        if (is_large(event)) {
          search(events, event, true);
        }
      }
    });
    tracks_.clear();
    starts_.assign(1, 0);
    for (const std::vector<Track>& tracks : found_) {
      tracks_.insert(tracks_.end(), tracks.begin(), tracks.end());
      starts_.push_back(static_cast<int>(tracks_.size()));
    }
    return {tracks_, starts_, track_of_hit_};
  }

 private:
  void search(const Events& events, int event, bool in_parallel) {
    const int first = events.starts[event];
    const int hits = events.starts[event + 1] - first;
    const std::size_t pitch = hits + Solo::overrun;
    std::vector<float> columns(5 * pitch);
    const auto column = [&](int index) { return &columns[index * pitch]; };
    const MappedHits mapped{column(0), column(1), column(2), column(3), column(4)};
    std::vector<HitState> states(hits);
    const Tuning tuning = map_event(Solo(), events, event, parameters_, mapped);
    const EventWork work{tuning, mapped, states.data()};
    for (int round = 0; round < rounds; ++round) {
      play_round(work, round, in_parallel);
    }

    const std::span own = std::span(track_of_hit_).subspan(first, hits);
    found_[event].clear();
    for (int hit = 0; hit < hits; ++hit) {
      if (states[hit].owner == hit) {
        own[hit] = static_cast<int>(found_[event].size());
        found_[event].push_back(states[hit].track);
      }
    }
    for (int hit = 0; hit < hits; ++hit) {
      own[hit] = states[hit].owner < 0 ? -1 : own[states[hit].owner];
    }
  }

  TrackParameters parameters_;
  std::vector<std::vector<Track>> found_;
  std::vector<Track> tracks_;
  std::vector<int> starts_;
  std::vector<int> track_of_hit_;
};

}  // namespace

std::unique_ptr<Finder> make_cpu_finder(const TrackParameters& parameters) {
  return std::make_unique<CpuFinder>(parameters);
}

}  // namespace twinbench::hough
#endif
