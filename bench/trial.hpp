#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "algorithms/common/buffer.hpp"
#include "bench/check.hpp"
#include "bench/distribution.hpp"

namespace twinbench::bench {

/// The size of a trial's job, over all its steps.
struct Work {
  std::string item;  ///< What times are quoted per: "frame", "pair", "event".
  double items = 1;
  /// The least that the job must read and write, whatever the variant really moves.
  double input_bytes = 0;
  double output_bytes = 0;
};

struct Picture {
  std::string caption;
  std::vector<std::uint8_t> png;
};

/// One variant bound to one workload, with all its memory allocated.
///
/// A trial is a sequence of steps, usually one. The harness calls `reset` and then, for each step
/// in order, either `upload`, `run` and `download`, or `run_end_to_end`. It does so many times.
class Trial {
 public:
  Trial() = default;
  virtual ~Trial() = default;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  [[nodiscard]] virtual Work work() const = 0;
  [[nodiscard]] virtual std::size_t steps() const { return 1; }

  /// In a long sequence, only a sample of steps need be checked. The others are still run in their
  /// turn, and `assess` may give figures for them that no limit applies to.
  [[nodiscard]] virtual bool checks(std::size_t /*step*/) const { return true; }

  /// Forgets the state that steps hand on to each other. Not timed.
  virtual void reset(Stream /*stream*/) {}
  virtual void upload(Stream /*stream*/, std::size_t /*step*/) {}
  /// True if `upload` does real work on the CPU too, such as building an index. End-to-end time
  /// then differs from device time, and is measured as it is on the GPU.
  [[nodiscard]] virtual bool prepares_input() const { return false; }
  /// Device time is the time of this call on `stream`.
  virtual void run(Stream stream, std::size_t step) = 0;
  virtual void download(Stream /*stream*/, std::size_t /*step*/) {}

  /// Host memory to host memory. Override it to overlap the three.
  virtual void run_end_to_end(Stream stream, std::size_t step) {
    upload(stream, step);
    run(stream, step);
    download(stream, step);
  }

  /// What `run` reads and must leave unchanged.
  [[nodiscard]] virtual std::vector<Region> inputs(std::size_t step) const = 0;
  /// What `run` writes anew in every step; the harness poisons it first. State does not belong
  /// here.
  [[nodiscard]] virtual std::vector<Region> outputs() const = 0;
  /// What `download` writes, poisoned likewise.
  [[nodiscard]] virtual std::vector<Region> downloads() const { return {}; }

  /// Compares the step's output, now in host memory, with the reference or the truth.
  [[nodiscard]] virtual Metrics assess(std::size_t step) const = 0;

  /// How errors are spread over the items of the output last assessed. Reports plot them.
  [[nodiscard]] virtual std::vector<Distribution> distributions() const { return {}; }
  /// Pictures of the output last assessed.
  [[nodiscard]] virtual std::vector<Picture> pictures() const { return {}; }
  /// What a reader must know about the figures, such as that only a sample was checked.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
};

}  // namespace twinbench::bench
