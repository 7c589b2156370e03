#include "algorithms/convcache/host_runner.hpp"

namespace twinbench::convcache {

HostRunner::HostRunner(const Variant& variant, const Network& network, Precision precision)
    : runner_(make_variant(variant, network, precision)),
      uploads_(variant.device),
      downloads_(variant.device) {
  for (int slot = 0; variant.device == Device::gpu && slot < 2; ++slot) {
    slots_.push_back({Bytes(Memory::device, network.input.size()),
                      Bytes(Memory::device, first_output_bytes(network, precision))});
  }
}

void HostRunner::push(Stream stream, const std::uint8_t* frame, float threshold,
                      void* first_output) {
  if (slots_.empty()) {
    frame_ = frame;
    runner_->run(stream, frame, threshold);
    if (first_output != nullptr) {
      runner_->export_output(stream, 0, first_output);
    }
    return;
  }
  Slot& slot = slots_[frames_++ % slots_.size()];
  frame_ = slot.frame.data();
  slot.computed.block(uploads_.view());
  gpu::copy(uploads_.view().handle, slot.frame.data(), frame, slot.frame.size());
  slot.uploaded.signal(uploads_.view());
  slot.uploaded.block(stream);
  runner_->run(stream, frame_, threshold);
  if (first_output != nullptr) {
    // The output is also the cache, so it is the copy that travels while the next frame runs.
    slot.downloaded.block(stream);
    runner_->export_output(stream, 0, slot.output.data());
  }
  slot.computed.signal(stream);
  if (first_output != nullptr) {
    slot.computed.block(downloads_.view());
    gpu::copy(downloads_.view().handle, first_output, slot.output.data(), slot.output.size());
    slot.downloaded.signal(downloads_.view());
  }
}

void HostRunner::join(Stream stream) {
  for (const Slot& slot : slots_) {
    slot.downloaded.block(stream);
  }
}

}  // namespace twinbench::convcache
