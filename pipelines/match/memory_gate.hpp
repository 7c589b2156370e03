#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

namespace twinbench::pipelines {

/// SIFT of a large photo takes gigabytes, so on many cores threads may have to wait their turn.
class MemoryGate {
 public:
  explicit MemoryGate(std::size_t limit) : limit_(limit) {}

  template <typename Work>
  auto with(std::size_t bytes, const Work& work) {
    {
      std::unique_lock lock(mutex_);
      freed_.wait(lock, [&] { return used_ == 0 || used_ + bytes <= limit_; });
      used_ += bytes;
    }
    const auto release = [bytes](MemoryGate* gate) {
      const std::scoped_lock lock(gate->mutex_);
      gate->used_ -= bytes;
      gate->freed_.notify_all();
    };
    const std::unique_ptr<MemoryGate, decltype(release)> held(this, release);
    return work();
  }

 private:
  std::size_t limit_;
  std::size_t used_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace twinbench::pipelines
