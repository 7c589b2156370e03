#include "algorithms/convcache/audit.hpp"

#include <algorithm>

namespace twinbench::convcache {
namespace {

template <typename T>
Error error_on_cpu(const Bytes& actual, const Bytes& expected, int count) {
  Error sums;
  for (int index = 0; index < count; ++index) {
    const double wanted = reinterpret_cast<const T*>(expected.data())[index];
    const double error = reinterpret_cast<const T*>(actual.data())[index] - wanted;
    sums.add({error * error, wanted * wanted});
  }
  return sums;
}

}  // namespace

Auditor::Auditor(Device device, const Network& network, Precision precision)
    : device_(device),
      precision_(precision),
      dense_(make_variant(dense_on(device), network, precision)),
      sums_(memory_of(device), 1) {
  for (const Network::Output& output : network.outputs) {
    sizes_.push_back(network.shape_of(output.tensor).size());
  }
  const std::size_t bytes = std::ranges::max(sizes_) * output_value_bytes(precision);
  actual_ = {memory_of(device), bytes};
  expected_ = {memory_of(device), bytes};
}

Error Auditor::measure(Stream stream, const HostRunner& audited) {
  stream.stages = nullptr;
  dense_->run(stream, audited.frame(), 0);
  Error worst;
  for (int output = 0; output < std::ssize(sizes_); ++output) {
    audited.runner().export_output(stream, output, actual_.data());
    dense_->export_output(stream, output, expected_.data());
    Error sums;
    if (device_ == Device::cpu) {
      sums =
          (precision_ == Precision::fp64 ? error_on_cpu<double>
                                         : error_on_cpu<float>)(actual_, expected_, sizes_[output]);
    } else {
#ifdef TWINBENCH_HAS_CUDA
      fill(stream, sums_.region(), 0);
      add_error_on_gpu(stream, precision_, actual_.data(), expected_.data(), sizes_[output],
                       sums_.data());
      copy(stream, {&sums, sizeof sums}, sums_.region());
      gpu::synchronize(stream.handle);
#endif
    }
    worst = output == 0 || std::isnan(sums.relative()) || sums.relative() > worst.relative()
                ? sums
                : worst;
  }
  return worst;
}

Error error_on(Stream stream, HostRunner& runner, Auditor& auditor, Clip clip, float threshold,
               std::size_t stride) {
  runner.runner().reset();
  Error total;
  for (std::size_t index = 0; index < clip.size(); ++index) {
    runner.push(stream, clip[index], threshold, nullptr);
    // Counted from the end, because the first frame never has an error.
    if ((clip.size() - 1 - index) % stride == 0) {
      total.add(auditor.measure(stream, runner));
    }
  }
  runner.runner().reset();
  return total;
}

float choose_threshold(Stream stream, HostRunner& runner, Auditor& auditor, Clip clip,
                       double budget) {
  // An odd stride, so that audits do not keep step with a codec's key frames.
  const std::size_t stride = clip.size() / 100 / 2 * 2 + 1;
  // For the frames in between, which are not audited.
  const double aim = stride == 1 ? budget : 0.98 * budget;
  float best = 0;
  float low = 0.25;
  float high = 64;
  while (high > 1.02F * low) {
    const float middle = std::sqrt(low * high);
    const bool keeps = error_on(stream, runner, auditor, clip, middle, stride).relative() <= aim;
    (keeps ? low : high) = middle;
    best = keeps ? middle : best;
  }
  return best;
}

}  // namespace twinbench::convcache
