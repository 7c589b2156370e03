#include <fmt/core.h>

#include <complex>
#include <numbers>

#include "algorithms/common/random.hpp"
#include "algorithms/hough/event_copy.hpp"
#include "algorithms/hough/pictures.hpp"
#include "bench/array_error.hpp"
#include "bench/suites/hough/inputs.hpp"
#include "bench/suites/hough/peers.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "io/picture.hpp"
#include "reference_cpu/hough.hpp"

namespace twinbench::embedded {
std::string_view hough_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using bench::Kind;
using hough::Binning;
using hough::Variant;

/// The highest peak in each half of the angles. Over a full turn, they are one line twice.
bench::Metrics peak_metrics(const hough::Histogram& histogram) {
  const Binning& binning = histogram.binning;
  bench::Metrics metrics;
  for (const bool mirror : {false, true}) {
    hough::Histogram half = histogram;
    for (std::size_t cell = 0; cell < half.cells.size(); ++cell) {
      if ((2 * (cell % binning.angles) >= static_cast<std::size_t>(binning.angles)) != mirror) {
        half.cells[cell] = 0;
      }
    }
    for (const hough::Peak& peak : find_peaks(half, 1)) {
      const std::string name = mirror ? "mirror" : "peak";
      const double angle = binning.angle(peak.angle);
      const double r = binning.r(peak.bin);
      metrics.insert(metrics.end(), {{name + "_angle_deg", angle}, {name + "_r", r}});
      if (!mirror) {
        const std::complex centre = std::polar(1.0, -angle * std::numbers::pi / 180) / (2 * r);
        metrics.insert(metrics.end(), {{"peak_votes", peak.votes},
                                       {"centre_x", centre.real()},
                                       {"centre_y", centre.imag()},
                                       {"radius", std::abs(centre)}});
      }
    }
  }
  return metrics;
}

/// With `hits` set, the input's hits are taken in turn, and again if need be, for events of that
/// size.
EventList events_of(const bench::Job& job) {
  const int hits = job.parameters.at("hits").get<int>();
  const int events = job.parameters.at("events").get<int>();
  if (std::int64_t{std::max(hits, 100)} * events > most_hits_in_call) {
    throw BadInput(fmt::format("the events may have {} hits in all", most_hits_in_call));
  }
  EventList source =
      load_events(job, {.seed = job.seed,
                        .events = hits == 0 ? events : std::min(hits * events / 50, 20000) + 1})
          .events;
  source.z.clear();
  if (!job.parameters.at("drift").get<bool>()) {
    source.drift_radius.clear();
  }
  if (!job.parameters.at("weights").get<bool>()) {
    source.weight.clear();
  } else if (source.weight.empty()) {
    Random random(job.seed);
    std::generate_n(std::back_inserter(source.weight), source.x.size(),
                    [&] { return static_cast<float>(random.uniform(0, 2)); });
  }
  if (hits == 0 || source.x.empty()) {
    return source;
  }
  EventList cut;
  for (int hit = 0; hit < hits * events; ++hit) {
    cut.add_hit(source.view(), hit % source.x.size());
    if ((hit + 1) % hits == 0) {
      cut.end_event();
    }
  }
  return cut;
}

class HistogramTrial final : public bench::Trial {
 public:
  HistogramTrial(const Variant& variant, const EventList& events, const Binning& binning,
                 const Bytes& expected, bool show_peak)
      : show_peak_(show_peak),
        variant_(variant),
        binning_(binning),
        expected_(expected),
        host_(host_memory_for(variant.device)),
        cells_(memory_of(variant.device), expected.size()),
        histogrammer_(make_variant(variant, binning, events.starts)) {
    host_.assign({}, events.view());
    if (on_gpu()) {
      downloaded_ = {Memory::pinned, expected.size()};
    }
  }

  /// Voting is bound by the rate of increments, so it gives no bytes and gets no bandwidth.
  [[nodiscard]] bench::Work work() const override { return {"event", 1.0 * host_.view().size()}; }

  void upload(Stream stream, std::size_t /*step*/) override {
    if (on_gpu()) {
      device_.assign(stream, host_.view());
    }
  }
  void run(Stream stream, std::size_t /*step*/) override {
    histogrammer_->run(stream, input().view(), cells_.data());
  }
  void download(Stream stream, std::size_t /*step*/) override {
    if (on_gpu()) {
      copy(stream, downloaded_.region(), cells_.region());
    }
  }

  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return input().regions();
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {cells_.region()}; }
  [[nodiscard]] std::vector<Region> downloads() const override { return {downloaded_.region()}; }

  [[nodiscard]] bench::Metrics assess(std::size_t /*step*/) const override {
    const auto words = [](const Bytes& bytes) {
      return std::span(reinterpret_cast<const unsigned*>(bytes.data()),
                       bytes.size() / sizeof(unsigned));
    };
    if (gives_peak_only()) {
      double worst = 0;
      for (std::size_t first = 0; first < words(expected_).size(); first += binning_.cells()) {
        const double peak = std::ranges::max(words(expected_).subspan(first, binning_.cells()));
        worst = std::max(worst, std::abs(words(result())[first] - peak) / std::max(peak, 20.0));
      }
      return {{"peak_error", worst}};
    }
    bench::ArrayError error;
    error.add(words(result()), words(expected_));
    bench::Metrics metrics =
        show_peak_ ? peak_metrics(to_histogram(binning_, result().data())) : bench::Metrics();
    metrics.insert(metrics.begin(),
                   {"differing_share", value_of(error.metrics(), "differing_share")});
    return metrics;
  }

  [[nodiscard]] std::vector<bench::Picture> pictures() const override {
    if (gives_peak_only()) {
      return {};
    }
    return {{"The first event's Hough space",
             io::encode_picture(draw_histogram(to_histogram(binning_, result().data()), {520, 320}),
                                ".png")}};
  }

 private:
  [[nodiscard]] bool on_gpu() const { return variant_.device == Device::gpu; }
  [[nodiscard]] bool gives_peak_only() const { return variant_.make == make_opencv_histogrammer; }
  [[nodiscard]] const hough::EventCopy& input() const { return on_gpu() ? device_ : host_; }
  [[nodiscard]] const Bytes& result() const { return on_gpu() ? downloaded_ : cells_; }

  bool show_peak_;
  const Variant& variant_;
  const Binning& binning_;
  const Bytes& expected_;
  hough::EventCopy host_;
  hough::EventCopy device_{Memory::device};
  Bytes cells_;
  Bytes downloaded_;
  std::unique_ptr<hough::Histogrammer> histogrammer_;
};

class HistogramWorkload final : public bench::Workload {
 public:
  HistogramWorkload(const bench::Job& job, std::span<const Variant> rows)
      : rows_(rows),
        show_peak_(job.parameters.value("show_peak", false)),
        events_(events_of(job)),
        binning_(hough::binning_for({.angles = {0, job.parameters.at("angle_range").get<double>()},
                                     .angle_step = job.parameters.at("angle_step").get<double>(),
                                     .r_bins = job.parameters.at("r_bins").get<int>()},
                                    events_.view())) {
    const std::size_t bytes = events_.view().size() * binning_.bytes();
    if (bytes > std::size_t{4} << 30) {
      throw BadInput("the events' histograms may take 4 GiB in all");
    }
    expected_ = {Memory::host, bytes};
    reference::make_histogrammer(binning_, events_.starts)
        ->run({}, events_.view(), expected_.data());
  }

  [[nodiscard]] std::string input_hash() const override { return hash_of(events_); }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& spec) override {
    if (spec.kind == Kind::peer && binning_.weight_unit) {
      throw bench::NotApplicable("this peer takes no weights");
    }
    if (spec.name == "opencv" && (!events_.drift_radius.empty() || binning_.r_bins < 2)) {
      throw bench::NotApplicable("this peer takes no drift radii, and needs two bins of r");
    }
    return std::make_unique<HistogramTrial>(find_variant(rows_, spec.name), events_, binning_,
                                            expected_, show_peak_);
  }

 private:
  std::span<const Variant> rows_;
  bool show_peak_;
  EventList events_;
  Binning binning_;
  Bytes expected_;
};

}  // namespace

std::unique_ptr<bench::Suite> make_hough(std::span<const Variant> extra) {
  bench::Suite::Description description{
      .name = "hough",
      .summary = "The Hough transform of hits after a conformal map: one histogram an event",
      .generators = {"straws", "barrel"},
      .metrics = {"differing_share", "peak_error", "peak_angle_deg", "peak_r", "peak_votes",
                  "mirror_angle_deg", "mirror_r", "centre_x", "centre_y", "radius"},
      .parameter_schema = std::string(embedded::hough_schema())};
  // OpenCV rounds its angles otherwise, which moves some votes to a neighbouring bin.
  const bench::Check same_peak{
      bench::CheckKind::tolerance, "reference", {{"peak_error", bench::Bound::at_most, 0.1}}};
  std::vector<Variant> rows;
  const auto add = [&](const Variant& row, Kind kind) {
    rows.push_back(row);
    description.variants.push_back(
        spec_of(row, kind, row.name == "opencv" ? same_peak : bench::identical_to("reference")));
  };
  add({"reference", Device::cpu, "the definition, on one thread", reference::make_histogrammer},
      Kind::reference);
  for (const Variant& row : own_variants(hough::variants(), extra)) {
    add(row, bench::own_kind(row.device));
  }
  add({"opencv", Device::cpu, "HoughLinesPointSet, a few angles a call, on all cores",
       make_opencv_histogrammer},
      Kind::peer);
  add({"cub", Device::gpu, "cub::DeviceHistogram on votes that are never stored",
       TWINBENCH_IF_CUDA(make_cub_histogrammer)},
      Kind::peer);
  return std::make_unique<TableSuite<Variant>>(std::move(description), std::move(rows),
                                               construct_workload<HistogramWorkload, Variant>);
}

}  // namespace twinbench::suites
