#include "bench/suites/laplacian/workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/common/hash.hpp"
#include "algorithms/laplacian/stencil.hpp"
#include "bench/suites/laplacian/expected.hpp"

namespace twinbench::suites {
namespace {

/// What the trials of one workload share.
struct Batch {
  explicit Batch(const bench::Job& job)
      : frames(load_frames(job)),
        expected(frames, job),
        show_taps(job.parameters.value("show_taps", false)) {}

  Frames frames;
  Expected expected;
  bool show_taps;
  // Pinning memory is slow, so the GPU trials share these. They are made for the first of them.
  Bytes pinned_input;
  Bytes pinned_output;
};

/// Each trial filters its own copy of the input, so that one which damages it cannot fail the
/// others.
class FilterTrial final : public bench::Trial {
 public:
  FilterTrial(const Batch& batch, const laplacian::Variant& variant, bool is_reference)
      : batch_(batch), parameters_(batch.frames.parameters), is_reference_(is_reference) {
    if (is_reference) {
      constexpr std::size_t affordable_pixels = std::size_t{1} << 22;
      const std::size_t frames =
          std::max<std::size_t>(affordable_pixels / parameters_.input.pixels(), 1);
      first_ = batch.expected.checked().front();
      parameters_.max_frames = static_cast<int>(std::min(frames, parameters_.max_frames - first_));
    }
    filter_ = make_variant(variant, parameters_);
    input_ = Bytes(memory_of(variant.device), parameters_.max_frames * parameters_.input.bytes());
    output_ = Bytes(memory_of(variant.device), parameters_.max_frames * parameters_.output_bytes());
    if (variant.device == Device::gpu) {
      host_filter_ = laplacian::make_for_host(variant, parameters_);
    } else {
      std::copy_n(batch.frames.frame(first_), input_.size(), input_.data());
    }
  }

  [[nodiscard]] bench::Work work() const override {
    return {"frame", static_cast<double>(parameters_.max_frames),
            static_cast<double>(input_.size()), static_cast<double>(output_.size())};
  }

  void upload(Stream stream, std::size_t /*step*/) override {
    if (host_filter_) {
      copy(stream, input_.region(), batch_.pinned_input.region());
    }
  }

  void run(Stream stream, std::size_t /*step*/) override {
    filter_->run(stream, input_.data(), output_.data(), parameters_.max_frames);
  }

  void download(Stream stream, std::size_t /*step*/) override {
    if (host_filter_) {
      copy(stream, batch_.pinned_output.region(), output_.region());
    }
  }

  void run_end_to_end(Stream stream, std::size_t step) override {
    if (host_filter_) {
      host_filter_->run(stream, batch_.pinned_input.data(), batch_.pinned_output.data(),
                        parameters_.max_frames);
    } else {
      run(stream, step);
    }
  }

  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return {input_.region()};
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {output_.region()}; }
  [[nodiscard]] std::vector<Region> downloads() const override {
    return {host_filter_ ? batch_.pinned_output.region() : Region()};
  }

  [[nodiscard]] bench::Metrics assess(std::size_t /*step*/) const override {
    bench::Metrics metrics = batch_.expected.assess(host_output(), first_, parameters_.max_frames);
    if (batch_.show_taps) {
      const auto [near, far] = laplacian::weights_for(parameters_.sigma);
      metrics.insert(metrics.end(),
                     {{"tap_0", -2.0 * (near + far)}, {"tap_1", near}, {"tap_2", far}});
    }
    return metrics;
  }

  [[nodiscard]] std::vector<bench::Picture> pictures() const override {
    return is_reference_ ? std::vector<bench::Picture>() : batch_.expected.pictures(host_output());
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    const int all = batch_.frames.parameters.max_frames;
    if (parameters_.max_frames < all) {
      return {fmt::format("timed on {} of the {} frames", parameters_.max_frames, all)};
    }
    if (const auto checked = std::ssize(batch_.expected.checked()); checked < all) {
      return {fmt::format("checked on a seeded sample of {} of the {} frames", checked, all)};
    }
    return {};
  }

 private:
  [[nodiscard]] const std::uint8_t* host_output() const {
    return (host_filter_ ? batch_.pinned_output : output_).data();
  }

  const Batch& batch_;
  laplacian::Parameters parameters_;
  bool is_reference_;
  std::size_t first_ = 0;
  std::unique_ptr<laplacian::Filter> filter_;
  std::unique_ptr<laplacian::Filter> host_filter_;  // On the GPU only.
  Bytes input_;
  Bytes output_;
};

class FilterWorkload final : public bench::Workload {
 public:
  FilterWorkload(const bench::Job& job, std::span<const laplacian::Variant> variants)
      : batch_(job), variants_(variants) {}

  [[nodiscard]] std::string input_hash() const override {
    return Hasher().add(batch_.frames.bytes.span()).hex();
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    const laplacian::Parameters& parameters = batch_.frames.parameters;
    if (variant.name == "gpu-fused" && !parameters.input.is_yuv()) {
      throw bench::NotApplicable("RGB input has no conversion to fuse");
    }
    if (variant.device == Device::gpu && batch_.pinned_output.size() == 0) {
      batch_.pinned_input = Bytes(Memory::pinned, batch_.frames.bytes.size());
      copy({}, batch_.pinned_input.region(), batch_.frames.bytes.region());
      batch_.pinned_output =
          Bytes(Memory::pinned, parameters.max_frames * parameters.output_bytes());
    }
    return std::make_unique<FilterTrial>(batch_, find_variant(variants_, variant.name),
                                         variant.kind == bench::Kind::reference);
  }

 private:
  Batch batch_;
  std::span<const laplacian::Variant> variants_;
};

}  // namespace

std::unique_ptr<bench::Workload> load_laplacian_workload(
    const bench::Job& job, std::span<const laplacian::Variant> variants) {
  return std::make_unique<FilterWorkload>(job, variants);
}

}  // namespace twinbench::suites
