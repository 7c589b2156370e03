#include "pipelines/station/camera.hpp"

#include <condition_variable>
#include <mutex>

namespace twinbench::station {

using namespace std::chrono_literals;

/// A read cannot be cancelled, so a reader that is stuck in one is left behind. It keeps this
/// alive, and ends if the read ever returns.
struct Camera::State : std::enable_shared_from_this<State> {
  State(Source of, Clock::duration longest_silence)
      : source(std::move(of)), patience(longest_silence) {}

  /// Returns whether `reader` is still wanted.
  bool deliver(int reader, cv::Mat grey, std::string problem) {
    const std::scoped_lock lock(mutex);
    if (reader == current_reader) {
      frame = {std::move(grey), frame.number + 1, Clock::now(), std::move(problem)};
      changed.notify_all();
    }
    return reader == current_reader;
  }

  void read(int reader) {
    try {
      const NextFrame next = source();
      while (deliver(reader, next(), "")) {
      }
    } catch (const std::exception& error) {
      deliver(reader, {}, error.what());
    }
    const std::scoped_lock lock(mutex);
    --readers;
    failed = failed || reader == current_reader;
    changed.notify_all();
  }

  void supervise(const std::stop_token& stop) {
    constexpr int most_readers = 16;
    std::unique_lock lock(mutex);
    Clock::time_point started;
    while (!stop.stop_requested()) {
      // Opening a camera can take seconds, and each reader that is left behind buys the next more.
      const bool silent =
          Clock::now() - std::max(started, frame.arrived) > (patience + 3s) * readers;
      if ((failed || silent) && readers < most_readers) {
        failed = false;
        started = Clock::now();
        ++readers;
        std::thread(&State::read, shared_from_this(), ++current_reader).detach();
      }
      changed.wait_for(lock, stop, 500ms, [] { return false; });
    }
    ++current_reader;
    changed.wait_for(lock, 1s, [&] { return readers == 0; });
  }

  [[nodiscard]] Frame checked() const {
    if (!frame.grey.empty() && Clock::now() - frame.arrived > patience) {
      return {{}, frame.number, frame.arrived, "no picture is arriving"};
    }
    return frame;
  }

  Source source;
  Clock::duration patience;
  std::mutex mutex;
  std::condition_variable_any changed;
  Frame frame{.problem = "it is starting"};
  int current_reader = 0;
  int readers = 0;
  bool failed = false;
};

Camera::Camera(Source source, Clock::duration patience)
    : state_(std::make_shared<State>(std::move(source), patience)),
      supervisor_([this](const std::stop_token& stop) { state_->supervise(stop); }) {}

Camera::~Camera() = default;

Frame Camera::latest() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->checked();
}

Frame Camera::fresh(const Frame& now) const {
  std::unique_lock lock(state_->mutex);
  const bool arrived = state_->changed.wait_for(
      lock, 2 * state_->patience, [&] { return state_->frame.number >= now.number + 2; });
  return arrived ? state_->checked() : Frame{.problem = "no new picture has arrived"};
}

}  // namespace twinbench::station
