#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/common/stopwatch.hpp"

namespace twinbench {

/// An NVTX range over a scope.
class Range {
 public:
  explicit Range(const char* name) { gpu::push_range(name); }
  ~Range() { gpu::pop_range(); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
};

struct StageTime {
  std::string name;
  double seconds = 0;
};

/// Adds to the stage of that name, or else appends one.
void add_stage(std::vector<StageTime>& stages, std::string_view name, double seconds);

/// Collects the time of every stage that runs on a Stream which points to it.
class StageTimer {
 public:
  explicit StageTimer(Device device) : device_(device) {}

  Stopwatch& add(const char* name) {
    if (used_ == spans_.size()) {
      spans_.push_back({name, Stopwatch(device_)});
    }
    Span& span = spans_[used_++];
    span.name = name;
    return span.watch;
  }

  /// Waits for the stages since the last call, and sums them by name in order of first use.
  std::vector<StageTime> collect();

 private:
  struct Span {
    const char* name;
    Stopwatch watch;
  };

  Device device_;
  std::deque<Span> spans_;  // Kept between calls, so that events are made once.
  std::size_t used_ = 0;
};

/// Runs `work` as a named stage: always an NVTX range, and timed if the stream asks for it.
/// Stages do not nest. `name` must be a literal.
template <typename Work>
void run_stage(Stream stream, const char* name, const Work& work) {
  const Range range(name);
  if (stream.stages == nullptr) {
    work();
    return;
  }
  Stopwatch& watch = stream.stages->add(name);
  watch.start(stream);
  work();
  watch.stop(stream);
}

}  // namespace twinbench
