#include "bench/timing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/clocks.hpp"
#include "bench/statistics.hpp"

namespace twinbench::bench {
namespace {

constexpr double very_slow_seconds = 1;

/// No clock here resolves less, and the digits would only lengthen the results file.
double to_nanoseconds(double seconds) { return std::max(std::round(seconds * 1e9), 1.0) / 1e9; }

}  // namespace

CaseTiming::CaseTiming(Trial& trial, Device device, const TimingSettings& settings)
    : sampler_(trial, device), device_(device), settings_(settings), step_samples_(trial.steps()) {}

double CaseTiming::sample_device() {
  const std::vector<double> steps = sampler_.device_steps();
  for (std::size_t step = 0; step < steps.size(); ++step) {
    step_samples_[step].push_back(steps[step]);
  }
  return std::accumulate(steps.begin(), steps.end(), 0.0);
}

Series CaseTiming::make_series(const std::string& name, const Guard& guard,
                               const std::function<double()>& sample, Samples& samples) {
  const double budget = settings_.max_seconds / (sampler_.has_transfers() ? 2 : 1);
  const WallClock warming;
  double wall_per_sample = 0;
  double warm_sample = 0;
  do {
    const WallClock clock;
    warm_sample = sample();
    wall_per_sample = clock.seconds();
  } while (warming.seconds() < std::min(settings_.warmup_seconds, budget));

  // Verification has warmed it, and there is no time for a second sample to be interleaved with.
  if (wall_per_sample > std::max(settings_.max_seconds, very_slow_seconds)) {
    samples = {{to_nanoseconds(warm_sample)}, wall_per_sample};
    very_slow_ = true;
  }

  const double affordable = budget / (wall_per_sample * settings_.repetitions);
  const auto timed_sample = [guard, sample, budget, &samples] {
    double seconds = 0;
    if (samples.wall_seconds < budget) {
      const WallClock clock;
      guard([&] { seconds = samples.seconds.emplace_back(to_nanoseconds(sample())); });
      samples.wall_seconds += clock.seconds();
    }
    return seconds;
  };
  // Another case ran in between, so threads are asleep and code is out of the caches. That shows
  // only in a quick case.
  const auto rewarm = [guard, sample, quick = wall_per_sample < settings_.warmup_seconds] {
    if (quick) {
      guard([&] { sample(); });
    }
  };
  return {.name = name,
          .samples_per_repetition =
              static_cast<int>(std::clamp<double>(affordable, 1, settings_.samples)),
          .begin_repetition = rewarm,
          .sample = timed_sample,
          .end_repetition = [this, guard] { guard([this] { observe_clocks(device_, clocks_); }); }};
}

std::vector<Series> CaseTiming::warm_up(const std::string& name, const Guard& guard) {
  std::vector<Series> series{
      make_series(name, guard, [this] { return sample_device(); }, device_samples_)};
  if (sampler_.has_transfers()) {
    series.push_back(make_series(
        name + "/end-to-end", guard, [this] { return sampler_.end_to_end(); },
        end_to_end_samples_));
  }
  return series;
}

std::vector<StageTime> CaseTiming::time_stages() {
  constexpr std::size_t most_stage_passes = 5;
  std::vector<std::vector<StageTime>> passes;
  const WallClock clock;
  do {
    passes.push_back(sampler_.stages());
  } while (passes.size() < most_stage_passes && clock.seconds() < settings_.max_seconds / 10);
  std::vector<StageTime> stages = passes.back();
  for (StageTime& stage : stages) {
    std::vector<double> seconds;
    for (const std::vector<StageTime>& pass : passes) {
      const auto found = std::ranges::find(pass, stage.name, &StageTime::name);
      seconds.push_back(found == pass.end() ? 0 : found->seconds);
    }
    stage.seconds = to_nanoseconds(median(seconds));
  }
  return stages;
}

void CaseTiming::finish(CaseResult& result) {
  if (!very_slow_) {
    result.stages = time_stages();
  }
  result.device_seconds = device_samples_.seconds;
  result.end_to_end_seconds =
      (sampler_.has_transfers() ? end_to_end_samples_ : device_samples_).seconds;
  if (step_samples_.size() > 1) {
    for (const std::vector<double>& samples : step_samples_) {
      result.step_seconds.push_back(to_nanoseconds(median(samples)));
    }
  }
  result.clocks = clocks_;
}

}  // namespace twinbench::bench
