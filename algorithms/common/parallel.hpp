#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <opencv2/core/utility.hpp>

namespace twinbench {

/// Calls `work(index)` for each index below `count`, on all cores. Indices are handed out one by
/// one in order, which suits uneven work. The first exception stops that, and is thrown again here.
template <typename Work>
void parallel_for_each(std::size_t count, const Work& work) {
  if (count == 1) {
    work(0);
    return;
  }
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto workers = static_cast<int>(std::min<std::size_t>(count, cv::getNumThreads()));
  cv::parallel_for_(cv::Range(0, workers), [&](const cv::Range& /*workers*/) {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace twinbench
