#include "bench/profile/capture.hpp"

#include <fmt/core.h>

#include "bench/run_point.hpp"
#include "bench/sampler.hpp"
#include "bench/verify.hpp"

namespace twinbench::bench {

std::optional<std::string> run_captured(const Experiment& experiment, const Point& point,
                                        const VariantSpec& variant,
                                        std::optional<std::size_t> step) {
  gpu::require();
  const std::unique_ptr<Workload> workload = load_workload(experiment, point);
  const std::unique_ptr<Trial> trial = workload->make_trial(variant);
  const std::size_t chosen = step.value_or(trial->steps() / 2);
  if (chosen >= trial->steps()) {
    throw BadInput(fmt::format("the case has the steps 0 to {}", trial->steps() - 1));
  }
  if (Verdict verdict = verify(*trial, variant.device, variant.check); verdict.fault) {
    return verdict.fault;
  }
  Sampler sampler(*trial, variant.device);
  const WallClock warming;
  do {
    sampler.device_steps();
  } while (warming.seconds() < experiment.timing.warmup_seconds);

  const OwnedStream stream(variant.device);
  trial->reset(stream.view());
  for (std::size_t earlier = 0; earlier < chosen; ++earlier) {
    trial->upload(stream.view(), earlier);
    trial->run(stream.view(), earlier);
  }
  trial->upload(stream.view(), chosen);
  gpu::synchronize_device();

  // Nsight Systems shows only the ranges that begin within the capture.
  gpu::start_capture();
  {
    const Range of_experiment(experiment.header.name.c_str());
    const Range of_case(point.label.c_str());
    const Range of_variant(variant.name.c_str());
    trial->run(stream.view(), chosen);
    stream.synchronize();
  }
  gpu::stop_capture();
  return std::nullopt;
}

}  // namespace twinbench::bench
