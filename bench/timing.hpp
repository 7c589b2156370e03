#pragma once

#include <functional>
#include <vector>

#include "bench/experiment.hpp"
#include "bench/interleave.hpp"
#include "bench/sampler.hpp"

namespace twinbench::bench {

/// The timing of one verified case: warms it up, and gathers its samples within its time cap.
class CaseTiming {
 public:
  /// Runs one piece of the case's work, unless the case has failed, and catches what it throws.
  using Guard = std::function<void(const std::function<void()>&)>;

  CaseTiming(Trial& trial, Device device, const TimingSettings& settings);

  /// Device time and, where it differs, end-to-end time, for run_interleaved. They refer to this
  /// object.
  std::vector<Series> warm_up(const std::string& name, const Guard& guard);

  /// Times the stages, and writes all that was measured into `result`.
  void finish(CaseResult& result);

 private:
  struct Samples {
    std::vector<double> seconds;
    double wall_seconds = 0;
  };

  Series make_series(const std::string& name, const Guard& guard,
                     const std::function<double()>& sample, Samples& samples);
  double sample_device();
  std::vector<StageTime> time_stages();

  Sampler sampler_;
  Device device_;
  TimingSettings settings_;
  Samples device_samples_;
  Samples end_to_end_samples_;
  std::vector<std::vector<double>> step_samples_;
  Clocks clocks_;
  bool very_slow_ = false;
};

}  // namespace twinbench::bench
