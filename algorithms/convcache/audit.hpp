#pragma once

#include <cmath>
#include <span>

#include "algorithms/convcache/host_runner.hpp"

/// What a threshold costs in precision.
namespace twinbench::convcache {

/// Sums of squares, over any number of frames.
struct Error {
  double error = 0;
  double signal = 0;

  void add(Error other) {
    error += other.error;
    signal += other.signal;
  }
  /// The relative L2 error. NaN if an output is not finite.
  [[nodiscard]] double relative() const { return error == 0 ? 0 : std::sqrt(error / signal); }
};

/// Compares a runner's outputs with those of the dense variant on the same device.
class Auditor {
 public:
  Auditor(Device device, const Network& network, Precision precision);

  /// For the last frame, and the output that is the most wrong. Waits for the stream.
  Error measure(Stream stream, const HostRunner& audited);

 private:
  Device device_;
  Precision precision_;
  std::unique_ptr<Runner> dense_;
  std::vector<int> sizes_;
  Bytes actual_;
  Bytes expected_;
  Buffer<Error> sums_;
};

/// Frames in host memory.
using Clip = std::span<const std::uint8_t* const>;

/// Resets the runner, runs the clip, and audits every `stride`-th frame.
Error error_on(Stream stream, HostRunner& runner, Auditor& auditor, Clip clip, float threshold,
               std::size_t stride);

/// The largest threshold, up to 64 and within 2%, at which the clip's error keeps to `budget`.
float choose_threshold(Stream stream, HostRunner& runner, Auditor& auditor, Clip clip,
                       double budget);

/// Adds to `sums`. All three are in GPU memory.
void add_error_on_gpu(Stream stream, Precision precision, const void* actual, const void* expected,
                      int count, Error* sums);

}  // namespace twinbench::convcache
