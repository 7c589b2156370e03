#pragma once

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/events.hpp"

namespace twinbench::hough {

/// Holds a copy of some events in memory of one kind, and keeps its buffers for the next.
class EventCopy {
 public:
  explicit EventCopy(Memory memory) : memory_(memory) {}

  /// A copy to the GPU is queued on `stream`.
  const Events& assign(Stream stream, const Events& events) {
    const auto take = [&]<typename T>(Buffer<T>& buffer, std::span<const T> values) {
      buffer.reserve(memory_, values.size());
      if (!values.empty()) {
        copy(stream, buffer.region(0, values.size()), source_region(values));
      }
      return std::span<const T>(buffer.data(), values.size());
    };
    view_ = {take(x_, events.x),           take(y_, events.y),
             take(z_, events.z),           take(drift_radius_, events.drift_radius),
             take(weight_, events.weight), take(starts_, events.starts)};
    return view_;
  }

  [[nodiscard]] const Events& view() const { return view_; }
  [[nodiscard]] std::vector<Region> regions() const {
    return {x_.region(), y_.region(), z_.region(), drift_radius_.region(), weight_.region()};
  }

 private:
  Memory memory_;
  Buffer<float> x_;
  Buffer<float> y_;
  Buffer<float> z_;
  Buffer<float> drift_radius_;
  Buffer<float> weight_;
  Buffer<int> starts_;
  Events view_;
};

}  // namespace twinbench::hough
