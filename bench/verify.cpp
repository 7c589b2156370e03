#include "bench/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ranges>
#include <thread>

#include "bench/gpu_probes.hpp"

namespace twinbench::bench {
namespace {

/// Long enough for the host to queue a variant's work, and for stray work to show.
constexpr std::chrono::duration<double> grace = std::chrono::milliseconds(2);

/// A copy of some regions, kept on the device where they are.
class Snapshot {
 public:
  /// Allocates, so that `take` need not: allocation may wait for the whole GPU.
  void watch(std::vector<Region> regions) {
    regions_ = std::move(regions);
    copies_.resize(regions_.size());
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const Region& region = regions_[index];
      const Memory memory = region.memory == Memory::device ? Memory::device : Memory::host;
      if (const Region kept = copies_[index].region();
          kept.bytes != region.bytes || kept.memory != memory) {
        copies_[index] = Bytes(memory, region.bytes);
      }
    }
  }

  void take(Stream stream) const {
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      copy(stream, copies_[index].region(), regions_[index]);
    }
  }

  [[nodiscard]] bool unchanged(Stream stream) const {
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const Region& region = regions_[index];
      const bool same = region.memory == Memory::device
                            ? same_on_device(stream, region, copies_[index].region())
                            : region.bytes == 0 || std::memcmp(region.data, copies_[index].data(),
                                                               region.bytes) == 0;
      if (!same) {
        return false;
      }
    }
    return true;
  }

 private:
  std::vector<Region> regions_;
  std::vector<Bytes> copies_;
};

struct Pass {
  std::uint8_t poison;
  bool end_to_end;
  const char* context;
};

// 0xFF.. is NaN in every floating-point format. Bytes have no such value, but an unwritten one
// cannot be near the right answer under both poisons.
constexpr std::array passes{Pass{0xFF, false, ""}, Pass{0x7F, false, "on the second call, "},
                            Pass{0xFF, true, "from host memory to host memory, "}};

class Verifier {
 public:
  Verifier(Trial& trial, Device device, const Check& check)
      : trial_(trial), on_gpu_(device == Device::gpu), check_(check), owner_(device) {}

  Verdict run() {
    verdict_.step_metrics.resize(trial_.steps());
    if (std::ranges::none_of(std::views::iota(std::size_t{0}, trial_.steps()),
                             [&](std::size_t step) { return trial_.checks(step); })) {
      verdict_.fault = "none of its steps is checked";
    }
    for (const Pass& pass : passes) {
      if (!verdict_.fault && (on_gpu_ || !pass.end_to_end)) {
        run_pass(pass);
      }
    }
    return verdict_;
  }

 private:
  void run_pass(const Pass& pass) {
    trial_.reset(stream_);
    for (std::size_t step = 0; step < trial_.steps(); ++step) {
      if (!trial_.checks(step)) {
        run_unchecked(step, pass);
        continue;
      }
      poison(trial_.downloads(), pass.poison);
      std::optional<std::string> fault =
          pass.end_to_end ? run_end_to_end(step, pass.poison) : run_watched(step, pass.poison);
      const Metrics metrics = assess(step);
      if (!fault) {
        fault = judge(check_, metrics);
      }
      if (fault) {
        const std::string place = trial_.steps() > 1 ? fmt::format("in step {}, ", step) : "";
        verdict_.fault = pass.context + place + *fault;
        return;
      }
    }
  }

  Metrics assess(std::size_t step) {
    Metrics metrics = trial_.assess(step);
    keep_worst(check_, verdict_.metrics, metrics);
    keep_worst(check_, verdict_.step_metrics[step], metrics);
    return metrics;
  }

  void run_unchecked(std::size_t step, const Pass& pass) {
    if (pass.end_to_end) {
      trial_.run_end_to_end(stream_, step);
    } else {
      trial_.upload(stream_, step);
      trial_.run(stream_, step);
    }
    owner_.synchronize();
    assess(step);
  }

  std::optional<std::string> run_watched(std::size_t step, std::uint8_t poison_byte) {
    trial_.upload(stream_, step);
    owner_.synchronize();
    inputs_.watch(trial_.inputs(step));
    inputs_.take(stream_);
    outputs_.watch(trial_.outputs());

    // The poison lands only after the hold, so it overwrites the result of any work that went to
    // another stream without waiting for this one.
    if (on_gpu_) {
      hold_stream(stream_, grace.count());
    }
    poison(trial_.outputs(), poison_byte);
    trial_.run(stream_, step);

    // Work that this stream does not wait for changes the output after the snapshot.
    outputs_.take(stream_);
    if (on_gpu_) {
      gpu::synchronize_device();
    } else {
      std::this_thread::sleep_for(grace);
    }
    trial_.download(stream_, step);
    owner_.synchronize();

    if (!outputs_.unchanged(stream_)) {
      return "it was still writing its output after it had finished: work is left running on "
             "another stream or thread";
    }
    return inputs_.unchanged(stream_) ? std::nullopt
                                      : std::optional<std::string>("it changed its input");
  }

  std::optional<std::string> run_end_to_end(std::size_t step, std::uint8_t poison_byte) {
    poison(trial_.outputs(), poison_byte);
    downloads_.watch(trial_.downloads());
    trial_.run_end_to_end(stream_, step);
    owner_.synchronize();
    downloads_.take(stream_);
    gpu::synchronize_device();
    if (!downloads_.unchanged(stream_)) {
      return "it was still writing its output after its stream had finished";
    }
    return std::nullopt;
  }

  void poison(const std::vector<Region>& regions, std::uint8_t value) const {
    for (const Region& region : regions) {
      fill(stream_, region, value);
    }
  }

  Trial& trial_;
  bool on_gpu_;
  const Check& check_;
  OwnedStream owner_;
  Stream stream_ = owner_.view();
  Snapshot inputs_;
  Snapshot outputs_;
  Snapshot downloads_;
  Verdict verdict_;
};

}  // namespace

Verdict verify(Trial& trial, Device device, const Check& check) {
  return Verifier(trial, device, check).run();
}

}  // namespace twinbench::bench
