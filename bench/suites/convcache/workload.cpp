#include "bench/suites/convcache/workload.hpp"

#include <fmt/core.h>

#include <numeric>
#include <opencv2/imgproc.hpp>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/convcache/audit.hpp"
#include "algorithms/convcache/pictures.hpp"
#include "bench/array_error.hpp"
#include "bench/suites/convcache/setting.hpp"
#include "io/picture.hpp"

namespace twinbench::suites {
namespace {

using convcache::Precision;

/// On the relative L2 error of each frame.
double tolerance_of(Precision precision) {
  constexpr std::array tolerances{1e-12, 1e-5, 5e-3};
  return tolerances.at(static_cast<std::size_t>(precision));
}

template <typename T>
bench::Metrics errors_of(const Bytes& actual, const std::vector<double>& expected) {
  constexpr std::size_t part = 1 << 15;
  std::vector<bench::ArrayError> parts(divide_up(expected.size(), part));
  parallel_for_each(parts.size(), [&](std::size_t index) {
    const std::span wanted =
        std::span(expected).subspan(index * part, std::min(part, expected.size() - index * part));
    const T* const first = reinterpret_cast<const T*>(actual.data()) + index * part;
    parts[index].add<double>(std::vector<double>(first, first + wanted.size()), wanted);
  });
  bench::ArrayError all;
  std::ranges::for_each(parts, [&](const bench::ArrayError& one) { all.add(one); });
  bench::Metrics metrics = all.metrics();
  metrics.pop_back();  // Rounding makes nearly all values differ.
  return metrics;
}

/// A step is a frame. The runner's outputs are its state, so only their copies are poisoned.
class RunnerTrial final : public bench::Trial {
 public:
  RunnerTrial(const RunnerRow& row, const Setting& setting)
      : setting_(setting),
        variant_(row.variant),
        clip_(std::span(setting.footage->frames)
                  .first(static_cast<std::size_t>(std::min(
                      std::max(row.affordable_work / setting.network.multiplications(), 2.0),
                      static_cast<double>(setting.footage->frames.size()))))),
        runner_(variant_, setting.network, setting.precision),
        frame_(memory_of(variant_.device), setting.network.input.size()),
        exported_(memory_of(variant_.device),
                  setting.expected.begin()->second.size() * output_value_bytes(setting.precision)),
        outputs_(host_memory_for(variant_.device), exported_.size()),
        shares_(clip_.size()) {
    if (variant_.caches && (setting.threshold > 0 || setting.error_budget > 0)) {
      const OwnedStream stream(variant_.device);
      convcache::Auditor auditor(variant_.device, setting.network, setting.precision);
      threshold_ = setting.threshold > 0 ? setting.threshold
                                         : choose_threshold(stream.view(), runner_, auditor, clip_,
                                                            setting.error_budget);
      threshold_error_ = error_on(stream.view(), runner_, auditor, clip_, threshold_, 1).relative();
    }
  }

  /// Bound by arithmetic, so it gives no bytes and gets no bandwidth.
  [[nodiscard]] bench::Work work() const override {
    return {"frame", static_cast<double>(clip_.size())};
  }
  [[nodiscard]] std::size_t steps() const override { return clip_.size(); }
  [[nodiscard]] bool checks(std::size_t step) const override {
    return setting_.expected.contains(step);
  }
  void reset(Stream /*stream*/) override { runner_.runner().reset(); }

  void upload(Stream stream, std::size_t step) override {
    copy(stream, frame_.region(), source_region<std::uint8_t>({clip_[step], frame_.size()}));
  }

  void run(Stream stream, std::size_t /*step*/) override {
    runner_.runner().run(stream, frame_.data(), threshold_);
  }

  void download(Stream stream, std::size_t step) override {
    if (checks(step)) {
      fetch_outputs(stream, 0);
    }
  }

  void run_end_to_end(Stream stream, std::size_t step) override {
    runner_.push(stream, clip_[step], threshold_,
                 setting_.copy_back || checks(step) ? outputs_.data() : nullptr);
    if (checks(step) || step + 1 == clip_.size()) {
      runner_.join(stream);
      fetch_outputs(stream, 1);
    }
  }

  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return {frame_.region()};
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {}; }
  [[nodiscard]] std::vector<Region> downloads() const override { return {outputs_.region()}; }

  [[nodiscard]] bench::Metrics assess(std::size_t step) const override {
    bench::Metrics metrics;
    if (checks(step)) {
      const auto errors =
          setting_.precision == Precision::fp64 ? errors_of<double> : errors_of<float>;
      metrics = errors(outputs_, setting_.expected.at(step));
      metrics.push_back(
          {"error_over_tolerance", value_of(metrics, "relative_l2_error") / allowed_error()});
    }
    if (variant_.caches) {
      const convcache::Activity activity = runner_.runner().activity({});
      shares_[step] = activity.share();
      metrics.push_back({"recomputed_share", shares_[step]});
      if (step == clip_.size() / 2) {
        shown_ = activity;
      }
    }
    if (step + 1 == clip_.size()) {
      metrics.push_back({"threshold_error", threshold_error_});
      if (variant_.caches) {
        metrics.push_back({"threshold", threshold_});
        metrics.push_back({"mean_recomputed_share", std::reduce(shares_.begin(), shares_.end()) /
                                                        static_cast<double>(shares_.size())});
      }
    }
    return metrics;
  }

  [[nodiscard]] std::vector<bench::Picture> pictures() const override {
    if (shown_.recomputed.size() == 1) {
      return {};
    }
    cv::Mat picture =
        convcache::draw_heat(clip_[clip_.size() / 2], setting_.network.input, heat_of(shown_));
    const double scale = std::min(426.0 / picture.cols, 1.0);
    cv::resize(picture, picture, {cvCeil(scale * picture.cols), cvCeil(scale * picture.rows)}, 0, 0,
               cv::INTER_AREA);
    return {{fmt::format("Frame {}: what was recomputed is red", clip_.size() / 2),
             io::encode_picture(picture, ".png")}};
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (clip_.size() < setting_.footage->frames.size()) {
      notes.push_back(fmt::format("run on the first {} frames", clip_.size()));
    }
    return notes;
  }

 private:
  /// With a threshold, single frames stray further than the clip does as a whole.
  [[nodiscard]] double allowed_error() const {
    return tolerance_of(setting_.precision) + std::min(5 * threshold_error_, 0.5);
  }

  void fetch_outputs(Stream stream, int first) {
    const Network& network = setting_.network;
    std::size_t start = 0;
    for (int output = 0; output < std::ssize(network.outputs); ++output) {
      const std::size_t bytes = network.shape_of(network.outputs[output].tensor).size() *
                                output_value_bytes(setting_.precision);
      if (output >= first) {
        runner_.runner().export_output(stream, output, exported_.data() + start);
        copy(stream, outputs_.region(start, bytes), exported_.region(start, bytes));
      }
      start += bytes;
    }
  }

  const Setting& setting_;
  const convcache::Variant& variant_;
  convcache::Clip clip_;
  convcache::HostRunner runner_;
  Bytes frame_;
  Bytes exported_;
  Bytes outputs_;
  float threshold_ = 0;
  double threshold_error_ = 0;
  mutable std::vector<double> shares_;
  mutable convcache::Activity shown_;
};

class ConvcacheWorkload final : public bench::Workload {
 public:
  ConvcacheWorkload(const bench::Job& job, std::span<const RunnerRow> rows)
      : rows_(rows), setting_(job) {}

  [[nodiscard]] std::string input_hash() const override {
    Hasher hasher;
    for (const Layer& layer : setting_.network.layers) {
      hasher.add(layer.weights).add(layer.bias);
    }
    return hasher.add(setting_.footage->hash).hex();
  }

  [[nodiscard]] std::string summary() const override {
    const Footage& footage = *setting_.footage;
    const Shape input = setting_.network.input;
    const bool scaled =
        footage.source.width != input.width || footage.source.height != input.height;
    return fmt::format(
        "{} frames of {}x{}{}; {} of them checked against {}", footage.frames.size(), input.width,
        input.height,
        scaled ? fmt::format(", scaled from {}x{}", footage.source.width, footage.source.height)
               : "",
        setting_.expected.size(),
        setting_.expected_by_reference
            ? "the reference"
            : "the dense variant in doubles, as the reference is too slow");
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    const RunnerRow& row = *std::ranges::find(
        rows_, variant.name, [](const RunnerRow& each) { return each.variant.name; });
    if (setting_.network.multiplications() > 10 * row.affordable_work) {
      throw bench::NotApplicable("it would take too long on this network");
    }
    try {
      return std::make_unique<RunnerTrial>(row, setting_);
    } catch (const BadInput& error) {
      throw bench::NotApplicable(error.what());
    }
  }

 private:
  std::span<const RunnerRow> rows_;
  Setting setting_;
};

}  // namespace

std::unique_ptr<bench::Workload> load_convcache_workload(const bench::Job& job,
                                                         std::span<const RunnerRow> rows) {
  return std::make_unique<ConvcacheWorkload>(job, rows);
}

}  // namespace twinbench::suites
