#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <string>
#include <thread>

#include "pipelines/station/source.hpp"

namespace twinbench::station {

using Clock = std::chrono::steady_clock;

struct Frame {
  cv::Mat grey;  ///< Empty while the camera is out.
  std::uint64_t number = 0;
  Clock::time_point arrived;
  std::string problem;  ///< Why it is out.
};

/// Reads a source on a thread of its own, keeps its latest frame, and reopens it when it fails or
/// falls silent.
class Camera {
 public:
  /// A frame that is older than `patience` is not given out.
  Camera(Source source, Clock::duration patience);
  ~Camera();
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;

  [[nodiscard]] Frame latest() const;

  /// Waits for a frame that was begun after `now`: the second to arrive from here on.
  [[nodiscard]] Frame fresh(const Frame& now) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::jthread supervisor_;
};

}  // namespace twinbench::station
