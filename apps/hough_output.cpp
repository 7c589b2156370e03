#include "apps/hough_output.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "algorithms/common/host_device.hpp"
#include "algorithms/common/parallel.hpp"
#include "bench/report/text.hpp"
#include "io/file.hpp"
#include "io/json_file.hpp"
#include "io/printable.hpp"

namespace twinbench::apps {
namespace {

using bench::Json;
using Options = HoughPrinter::Options;
using Rows = std::vector<std::int64_t>;

// Events are formatted directly, because there may be millions: building JSON values for them would
// take several times as long as finding their tracks.
void add_json(std::string& text, const hough::Track& track, const Rows& rows,
              const Options& options) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, FMT_COMPILE(R"({{"phi":{},"curvature":{},)"), track.phi, track.curvature);
  const auto shortest = [](double value) {
    return static_cast<float>(std::clamp(value, -3e38, 3e38));
  };
  if (track.straight()) {
    text += R"("center":null,"radius":null,"charge":0)";
    text += options.momentum_of_unit_radius ? R"(,"pt":null)" : "";
  } else {
    const auto [x, y] = track.centre();
    fmt::format_to(out, FMT_COMPILE(R"("center":[{},{}],"radius":{},"charge":{})"), shortest(x),
                   shortest(y), shortest(track.radius()), track.charge(options.tesla));
    if (options.momentum_of_unit_radius) {
      fmt::format_to(out, FMT_COMPILE(R"(,"pt":{})"),
                     shortest(*options.momentum_of_unit_radius * track.radius()));
    }
  }
  if (!std::isnan(track.z0)) {
    fmt::format_to(out, FMT_COMPILE(R"(,"z0":{},"dz_ds":{})"), shortest(track.z0),
                   shortest(track.dz_ds));
  }
  text += R"(,"hits":[)";
  for (const std::int64_t row : rows) {
    text += text.back() == '[' ? "" : ",";
    text += fmt::format_int(row).c_str();
  }
  text += "]}";
}

void add_text(std::string& text, const hough::Track& track, const Rows& rows,
              const Options& options) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "  {} hits, phi {:.4f}", rows.size(), track.phi);
  if (track.straight()) {
    text += ", straight";
  } else {
    const auto [x, y] = track.centre();
    fmt::format_to(out, ", centre ({:.5g}, {:.5g}), radius {:.5g}, charge {:+}", x, y,
                   track.radius(), track.charge(options.tesla));
    if (options.momentum_of_unit_radius) {
      fmt::format_to(out, ", pT {:.4g} GeV", *options.momentum_of_unit_radius * track.radius());
    }
  }
  if (!std::isnan(track.z0)) {
    fmt::format_to(out, ", z0 {:.4g}, dz/ds {:.4g}", track.z0, track.dz_ds);
  }
  text += '\n';
}

void add_event(std::string& text, const io::HitBatch& batch, const hough::Tracks& all, int event,
               const Options& options) {
  const std::span<const hough::Track> tracks = all.of_event(event);
  const std::span starts = std::span(batch.events.starts).subspan(event, 2);
  std::vector<Rows> rows(tracks.size());
  for (int hit = starts[0]; hit < starts[1]; ++hit) {
    if (all.track_of_hit[hit] >= 0) {
      rows[all.track_of_hit[hit]].push_back(batch.rows[hit]);
    }
  }
  const std::string& name = batch.names[event];
  if (!options.json) {
    fmt::format_to(std::back_inserter(text), "event {}: {} hits, {} track{}\n", io::printable(name),
                   starts[1] - starts[0], tracks.size(), tracks.size() == 1 ? "" : "s");
    for (std::size_t track = 0; track < tracks.size(); ++track) {
      add_text(text, tracks[track], rows[track], options);
    }
    return;
  }
  const bool is_number =
      name.size() < 16 && name.find_first_not_of("0123456789") == std::string::npos;
  text += ",\n{\"event\":" + (is_number ? name : io::dump_json(name)) + ",\"tracks\":[";
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    text += track == 0 ? "" : ",";
    add_json(text, tracks[track], rows[track], options);
  }
  text += "]}";
}

Json json_of(const pipelines::HoughSummary& summary, bool timings) {
  Json json{{"variant", summary.variant}};
  if (const auto& histogram = summary.histogram) {
    const hough::Binning& binning = histogram->binning;
    Json peaks = Json::array();
    for (const hough::Peak& peak : histogram->peaks) {
      peaks.push_back({{"angle", binning.angle(peak.angle)},
                       {"r", binning.r(peak.bin)},
                       {"votes", peak.votes}});
    }
    json["histogram"] = {{"angles", binning.angles},
                         {"r_bins", binning.r_bins},
                         {"r_range", {binning.r_min, binning.r_max}},
                         {"below", histogram->below},
                         {"above", histogram->above},
                         {"hits_at_origin", histogram->hits_at_origin},
                         {"peaks", peaks}};
  }
  if (const auto& quality = summary.quality) {
    json["quality"] = {{"particles", quality->particles},
                       {"tracks", quality->tracks},
                       {"efficiency", quality->efficiency()},
                       {"fake_rate", quality->fake_rate()},
                       {"duplicate_rate", quality->duplicate_rate()}};
  }
  for (const StageTime& stage : timings ? summary.stages : std::vector<StageTime>()) {
    json["seconds"][stage.name] = stage.seconds;
  }
  return json;
}

std::string text_of(const pipelines::HoughSummary& summary, bool timings) {
  std::string text;
  if (const auto& histogram = summary.histogram) {
    const hough::Binning& binning = histogram->binning;
    text += fmt::format(
        "histogram: {} angles by {} bins of r from {:.5g} to {:.5g}; {} votes below, {} above\n",
        binning.angles, binning.r_bins, binning.r_min, binning.r_max, histogram->below,
        histogram->above);
    if (histogram->hits_at_origin > 0) {
      text += fmt::format("  {} hits at the origin have no vote\n", histogram->hits_at_origin);
    }
    for (const hough::Peak& peak : histogram->peaks) {
      text += fmt::format("  peak of {:.6g} at {:.6g}°, r {:.5g}\n", peak.votes,
                          binning.angle(peak.angle), binning.r(peak.bin));
    }
  }
  if (const auto& quality = summary.quality) {
    text += fmt::format(
        "efficiency {:.1f}% of {} particles; fakes {:.1f}% and duplicates {:.1f}% of {} tracks\n",
        100 * quality->efficiency(), quality->particles, 100 * quality->fake_rate(),
        100 * quality->duplicate_rate(), quality->tracks);
  }
  for (const StageTime& stage : timings ? summary.stages : std::vector<StageTime>()) {
    text += fmt::format("{:<14}{}\n", stage.name, bench::format_time(stage.seconds));
  }
  return text;
}

constexpr std::string_view json_start = R"({"events":[)";

}  // namespace

void HoughPrinter::print(const io::HitBatch& batch, const hough::Tracks& tracks) {
  constexpr int events_in_part = 64;
  const auto events = static_cast<int>(batch.names.size());
  std::vector<std::string> parts(divide_up(events, events_in_part));
  parallel_for_each(parts.size(), [&](std::size_t part) {
    const int first = static_cast<int>(part) * events_in_part;
    for (int event = first; event < std::min(first + events_in_part, events); ++event) {
      add_event(parts[part], batch, tracks, event, options_);
    }
  });
  if (options_.json && !std::exchange(started_, true)) {
    parts.front().replace(0, 1, json_start);  // In place of the first comma.
  }
  io::OutputFile output("-");
  for (const std::string& part : parts) {
    output.write(part);
  }
  output.commit();
}

void HoughPrinter::finish(const pipelines::HoughSummary& summary) const {
  io::write_file("-", options_.json
                          ? fmt::format("{}\n],{}\n", started_ ? "" : json_start,
                                        io::dump_json(json_of(summary, options_.timings)).substr(1))
                          : text_of(summary, options_.timings));
}

}  // namespace twinbench::apps
