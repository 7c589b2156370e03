#pragma once

#include <vector>

#include "algorithms/common/buffer.hpp"
#include "algorithms/convcache/convcache.hpp"

namespace twinbench::convcache {

/// The bytes of a network's first output.
inline std::size_t first_output_bytes(const Network& network, Precision precision) {
  return network.shape_of(network.outputs.at(0).tensor).size() * output_value_bytes(precision);
}

/// A runner between host buffers. On the GPU, uploads, layers and downloads of successive frames
/// overlap, if the buffers are pinned.
class HostRunner {
 public:
  HostRunner(const Variant& variant, const Network& network, Precision precision);

  /// Queues a frame, and unless `first_output` is null, the download of that. Both buffers are in
  /// use until `join`'s stream has finished.
  void push(Stream stream, const std::uint8_t* frame, float threshold, void* first_output);

  /// Holds back later work on `stream` until all outputs have arrived.
  void join(Stream stream);

  [[nodiscard]] Runner& runner() const { return *runner_; }
  /// The last frame, in the memory of the variant's device.
  [[nodiscard]] const std::uint8_t* frame() const { return frame_; }

 private:
  struct Slot {
    Bytes frame;
    Bytes output;
    Fence uploaded;
    Fence computed;
    Fence downloaded;
  };

  std::unique_ptr<Runner> runner_;
  OwnedStream uploads_;
  OwnedStream downloads_;
  std::vector<Slot> slots_;  // Empty on the CPU.
  std::size_t frames_ = 0;
  const std::uint8_t* frame_ = nullptr;
};

}  // namespace twinbench::convcache
