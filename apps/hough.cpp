#include <fmt/core.h>

#include "apps/commands.hpp"
#include "apps/hough_output.hpp"
#include "apps/progress.hpp"

namespace twinbench::apps {
namespace {

struct HoughArguments {
  pipelines::HoughOptions options;
  pipelines::HistogramOptions histogram;
  HoughPrinter::Options printing;
  const CLI::App* histogram_group = nullptr;
  std::optional<double> tesla;
  double metres_in_unit = 0;
  double min_pt = 0;
  bool no_tracks = false;
};

Exit run(HoughArguments arguments) {
  pipelines::HoughOptions& options = arguments.options;
  if (arguments.histogram_group->count_all() > 0) {
    options.histogram = arguments.histogram;
  }
  options.find_tracks = !arguments.no_tracks;
  if (const std::optional<double> tesla = arguments.tesla) {
    if (!std::isnormal(*tesla)) {
      throw BadInput(fmt::format("the field cannot be {}", *tesla));
    }
    const double momentum = hough::momentum_of_unit_radius(*tesla, arguments.metres_in_unit);
    arguments.printing.tesla = *tesla;
    arguments.printing.momentum_of_unit_radius = momentum;
    options.tracks.min_radius += static_cast<float>(arguments.min_pt / momentum);
  }

  HoughPrinter printer(arguments.printing);
  const pipelines::HoughSummary summary = [&] {
    Progress progress;
    std::size_t events = 0;
    return hough_file(options, [&](const io::HitBatch& batch, const hough::Tracks& tracks) {
      printer.print(batch, tracks);
      events += batch.names.size();
      if (isatty(STDOUT_FILENO) == 0) {
        progress.show(fmt::format("{} events", events));
      }
    });
  }();
  printer.finish(summary);
  if (const auto& histogram = summary.histogram;
      histogram && (histogram->below != 0 || histogram->above != 0)) {
    fmt::print(stderr, "twinbench: warning: {} votes lie outside the range of r\n",
               histogram->below + histogram->above);
  }
  return Exit::fine;
}

void add_track_options(CLI::App& group, HoughArguments& arguments) {
  pipelines::HoughOptions& options = arguments.options;
  CLI::Option* const unit =
      add_choice(group, "--unit", arguments.metres_in_unit, {{"mm", 0.001}, {"cm", 0.01}, {"m", 1}},
                 "The hits' unit of length");
  CLI::Option* const field =
      group.add_option("--field", arguments.tesla, "Tesla along +z, for momenta")->needs(unit);
  CLI::Option* const radius =
      group.add_option("--min-radius", options.tracks.min_radius, "The least radius of a track");
  group.add_option("--min-pt", arguments.min_pt, "The least transverse momentum, in GeV")
      ->needs(field)
      ->excludes(radius);
  group.add_option("--min-hits", options.tracks.min_hits, "The least hits on a track")
      ->capture_default_str();
  group.add_option("--max-z0", options.tracks.max_z0, "How far from z = 0 a track may start");
  group.add_flag("--ignore-z", options.ignore_z, "Search in x and y alone");
  add_path(group, "--draw", options.drawing, "A picture of the first event");
  CLI::Option* const truth =
      add_path(group, "--truth", options.truth, "A file with hit_id and particle_id");
  CLI::Option* const particles =
      add_path(group, "--particles", options.particles,
               "TrackML's particles: count only those from the beam line")
          ->needs(truth);
  group
      .add_option("--truth-pt", options.truth_pt,
                  "With --particles: count only above this many GeV")
      ->capture_default_str()
      ->needs(particles);
}

void add_histogram_options(CLI::App& group, HoughArguments& arguments) {
  pipelines::HistogramOptions& histogram = arguments.histogram;
  const auto add_interval = [&](const std::string& name, auto& target, const std::string& help) {
    return group
        .add_option_function<std::array<double, 2>>(
            name,
            [&target](const std::array<double, 2>& ends) {
              target = hough::Interval{ends[0], ends[1]};
            },
            help)
        ->delimiter(',')
        ->type_name("LOW,HIGH");
  };
  group.add_option("--angle-step", histogram.binning.angle_step, "Degrees")->capture_default_str();
  add_interval("--angle-range", histogram.binning.angles,
               "Degrees, without the end (default: 0,360)");
  group.add_option("--r-bins", histogram.binning.r_bins, "Bins of r")->capture_default_str();
  add_interval("--r-range", histogram.binning.r, "Default: wide enough for every vote");
  group.add_flag("--strict-range", histogram.strict_range, "Refuse votes outside the range of r");
  group.add_option("--peaks", histogram.peaks, "How many peaks to list")
      ->check(CLI::Range(0, 10000))
      ->capture_default_str();
  add_path(group, "--sparse", histogram.sparse, "CSV of the cells that have votes");
  add_path(group, "--dense", histogram.dense, "The whole matrix, as .npy or CSV");
  add_path(group, "--uhi", histogram.uhi, "UHI JSON, for boost-histogram and ROOT");
  add_path(group, "--picture", histogram.picture, "A picture of the Hough space");
  group.add_flag("--no-tracks", arguments.no_tracks, "Make only the histogram");
}

}  // namespace

Command add_hough(CLI::App& app) {
  const auto arguments = std::make_shared<HoughArguments>();
  CLI::App& command = *app.add_subcommand("hough", "Find particle tracks among hits");
  add_path(command, "HITS", arguments->options.hits,
           "CSV, also gzipped, or - for a pipe: x, y, and optionally event, z, drift_radius, "
           "weight, particle_id")
      ->required();
  command.add_flag("--json", arguments->printing.json, "Print JSON");
  command.add_option("--event", arguments->options.event, "Take only this event");
  command.add_flag("--timings", arguments->printing.timings, "Print the time of each stage");
  add_variant_options(command, arguments->options.device, arguments->options.variant);
  add_track_options(*command.add_option_group("Tracks"), *arguments);
  CLI::App& histogram =
      *command.add_option_group("Histogram", "Any of these makes one histogram of all hits");
  add_histogram_options(histogram, *arguments);
  arguments->histogram_group = &histogram;
  return {&command, [arguments] { return run(*arguments); }};
}

}  // namespace twinbench::apps
