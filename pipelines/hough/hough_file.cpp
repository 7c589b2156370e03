#include "pipelines/hough/hough_file.hpp"

#include <fmt/core.h>

#include <deque>
#include <future>

#include "algorithms/hough/pictures.hpp"
#include "io/file.hpp"
#include "io/picture.hpp"
#include "io/trackml.hpp"
#include "pipelines/hough/histogram_files.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;
using io::HitBatch;

constexpr int most_hits_in_histogram = 1 << 25;

HitBatch only_event(const HitBatch& batch, std::size_t event) {
  HitBatch one{.names = {batch.names[event]}};
  for (int hit = batch.events.starts[event]; hit < batch.events.starts[event + 1]; ++hit) {
    one.events.add_hit(batch.events.view(), hit);
    one.rows.push_back(batch.rows[hit]);
    if (!batch.hit_ids.empty()) {
      one.hit_ids.push_back(batch.hit_ids[hit]);
    }
    if (!batch.particles.empty()) {
      one.particles.push_back(batch.particles[hit]);
    }
  }
  one.events.end_event();
  return one;
}

void check_outputs(const HoughOptions& options) {
  const HistogramOptions histogram = options.histogram.value_or(HistogramOptions());
  for (const fs::path& picture : {options.drawing, histogram.picture}) {
    if (!picture.empty()) {
      io::require_picture_name(picture);
    }
  }
  io::require_separate(
      {options.hits, options.truth, options.particles},
      {options.drawing, histogram.sparse, histogram.dense, histogram.uhi, histogram.picture});
}

class HoughRun {
 public:
  explicit HoughRun(const HoughOptions& options)
      : options_(options),
        file_(options.hits, {.most_hits_in_event = options.find_tracks ? hough::most_hits_in_event
                                                                       : most_hits_in_histogram,
                             .hit_ids = !options.truth.empty()}),
        variant_(select_variant(hough::variants(), options.variant, options.device, hough::choose,
                                cpu_seconds())),
        owner_(variant_.device),
        timer_(variant_.device),
        summary_{.variant = std::string(variant_.name)} {
    if (!options.truth.empty()) {
      truth_.emplace(options.truth);
    }
    if (!options.particles.empty()) {
      selection_ = hough::trackml_selection(
          io::read_primary_particles(options.particles, options.truth_pt), options.truth_pt);
    }
  }

  HoughSummary run(const TrackSink& sink) {
    if (options_.histogram) {
      summary_.histogram = make_histogram(*options_.histogram);
      note_stages();
    }
    if (options_.find_tracks) {
      find_tracks(sink);
    }
    return summary_;
  }

 private:
  /// Reads ahead to see whether the file is short. One core takes about 1 µs for each hit and 2 ns
  /// for each pair of hits in an event, or half a nanosecond for a vote.
  double cpu_seconds() {
    first_ = file_.next();
    if (first_ && 2 * first_->rows.size() > io::HitFileOptions().rows_in_batch) {
      return HUGE_VAL;
    }
    const double angles = options_.histogram ? 360 / options_.histogram->binning.angle_step : 0;
    double seconds = 0;
    for (std::size_t event = 0; first_ && event < first_->names.size(); ++event) {
      const double hits = first_->events.starts[event + 1] - first_->events.starts[event];
      seconds += hits * (0.5e-9 * angles + (options_.find_tracks ? 1e-6 + 2e-9 * hits : 0));
    }
    return seconds / cv::getNumThreads();
  }

  std::optional<HitBatch> read_any() {
    return first_ ? std::exchange(first_, std::nullopt) : file_.next();
  }

  std::optional<HitBatch> read() {
    if (!options_.event) {
      return read_any();
    }
    // The whole file is read even so, or rows of the event further down would go unnoticed.
    while (const std::optional<HitBatch> batch = read_any()) {
      if (const auto name = std::ranges::find(batch->names, *options_.event);
          name != batch->names.end()) {
        event_seen_ = true;
        return only_event(*batch, name - batch->names.begin());
      }
    }
    if (!event_seen_) {
      throw BadInput(fmt::format("{} has no event {}", options_.hits.string(), *options_.event));
    }
    return std::nullopt;
  }

  std::optional<HitBatch> next() {
    if (held_.empty()) {
      return read();
    }
    HitBatch batch = std::move(held_.front());
    held_.pop_front();
    return batch;
  }

  HistogramSummary make_histogram(const HistogramOptions& wanted) {
    EventList all;
    HistogramSummary summary;
    while (std::optional<HitBatch> batch = read()) {
      const Events events = batch->events.view();
      if (std::ssize(all.x) + events.hits() > most_hits_in_histogram) {
        throw BadInput(
            fmt::format("a histogram takes {} hits; choose an event", most_hits_in_histogram));
      }
      for (int hit = 0; hit < events.hits(); ++hit) {
        all.add_hit(events, hit);
        summary.hits_at_origin += events.x[hit] == 0 && events.y[hit] == 0 ? 1 : 0;
      }
      if (options_.find_tracks) {
        held_.push_back(std::move(*batch));
      }
    }
    summary.binning = hough::binning_for(wanted.binning, all.view());
    const hough::Histogram histogram =
        histogram_of(owner_.view(&timer_), variant_, summary.binning, all.view());
    summary.below = histogram.total(-1);
    summary.above = histogram.total(summary.binning.r_bins);
    if (wanted.strict_range && (summary.below != 0 || summary.above != 0)) {
      throw BadInput(fmt::format("{} votes lie below the range of r, and {} above it",
                                 summary.below, summary.above));
    }
    summary.peaks = find_peaks(histogram, wanted.peaks);
    for (const auto& [path, write] :
         {std::pair(wanted.sparse, &write_sparse), std::pair(wanted.dense, &write_dense),
          std::pair(wanted.uhi, &write_uhi)}) {
      if (!path.empty()) {
        write(path, histogram);
      }
    }
    if (!wanted.picture.empty()) {
      io::write_picture(wanted.picture, draw_histogram(histogram, {1000, 640}));
    }
    return summary;
  }

  void find_tracks(const TrackSink& sink) {
    const std::unique_ptr<hough::Finder> finder = make_finder(variant_.device, options_.tracks);
    bool drawn = options_.drawing.empty();
    for (std::optional<HitBatch> batch = next(); batch;) {
      std::future following = std::async(std::launch::async, [this] { return next(); });
      Events events = batch->events.view();
      if (options_.ignore_z) {
        events.z = {};
      }
      const hough::Tracks tracks = finder->find(owner_.view(&timer_), events);
      note_stages();
      if (truth_) {
        batch->particles = truth_->particles_of(batch->hit_ids);
      }
      if (!batch->particles.empty()) {
        hough::Quality quality = summary_.quality.value_or(hough::Quality());
        add_quality(events, tracks, batch->particles, selection_, quality);
        summary_.quality = quality;
      }
      if (!std::exchange(drawn, true)) {
        io::write_picture(options_.drawing, hough::draw_event(events, tracks, 0, 1000));
      }
      sink(*batch, tracks);
      batch = following.get();
    }
  }

  void note_stages() {
    for (const StageTime& stage : timer_.collect()) {
      add_stage(summary_.stages, stage.name, stage.seconds);
    }
  }

  const HoughOptions& options_;
  io::HitFile file_;
  std::optional<HitBatch> first_;
  const hough::Variant& variant_;
  OwnedStream owner_;
  StageTimer timer_;
  std::optional<io::Truth> truth_;
  hough::Selection selection_;
  std::deque<HitBatch> held_;  // Read for the histogram, and still to be searched.
  bool event_seen_ = false;
  HoughSummary summary_;
};

}  // namespace

HoughSummary hough_file(const HoughOptions& options, const TrackSink& sink) {
  hough::validate(options.tracks);
  check_outputs(options);
  return HoughRun(options).run(sink);
}

}  // namespace twinbench::pipelines
