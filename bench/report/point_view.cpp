#include "bench/report/point_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "bench/report/text.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

/// A length for CSS, in percent.
std::string bar(double share) {
  return fmt::format("{:.1f}", std::isnan(share) ? 0 : 100 * std::clamp(share, 0.0, 1.0));
}

Json speedup_view(const Speedup& speedup) {
  const Spread& ratio = speedup.ratio;
  if (std::isnan(ratio.middle)) {
    return false;
  }
  return {{"ratio", format_ratio(ratio.middle)},
          {"spread", format_number(ratio.low) + "–" + format_number(ratio.high)},
          {"over", speedup.over}};
}

Json stages_view(const CaseResult& result, std::vector<std::string>& known_names) {
  double total = 0;
  for (const StageTime& stage : result.stages) {
    total += stage.seconds;
  }
  Json stages = Json::array();
  for (const StageTime& stage : result.stages) {
    auto known = std::ranges::find(known_names, stage.name);
    if (known == known_names.end()) {
      known = known_names.insert(known, stage.name);
    }
    constexpr int colours = 8;
    stages.push_back({{"name", stage.name},
                      {"time", format_time(stage.seconds / result.work.items)},
                      {"width", bar(stage.seconds / total)},
                      {"colour", std::to_string((known - known_names.begin()) % colours)}});
  }
  return stages;
}

Json notes_view(PointCases point) {
  std::map<std::string, std::vector<std::string>> variants_by_note;
  for (const CaseResult& result : point) {
    for (const std::string& note : result.notes) {
      variants_by_note[note].push_back(result.variant);
    }
    if (!result.clocks.throttling.empty()) {
      variants_by_note[fmt::format("throttled by {}", fmt::join(result.clocks.throttling, ", "))]
          .push_back(result.variant);
    }
  }
  Json notes = Json::array();
  for (const auto& [note, variants] : variants_by_note) {
    const auto ran = std::ranges::count_if(
        point, [](const CaseResult& result) { return !result.metrics.empty(); });
    notes.push_back(std::ssize(variants) >= ran && ran > 1
                        ? note
                        : fmt::format("{}: {}", fmt::join(variants, ", "), note));
  }
  return notes;
}

/// Variants whose pictures are the same share one row.
Json galleries_view(PointCases point, const PictureStore& store) {
  std::vector<Json> galleries;
  for (const CaseResult& result : point) {
    Json pictures = Json::array();
    for (const PictureRef& picture : result.pictures) {
      if (const auto found = store.find(picture.key); found != store.end()) {
        pictures.push_back({{"caption", picture.caption}, {"png", found->second}});
      }
    }
    const auto same = std::ranges::find_if(
        galleries, [&](const Json& gallery) { return gallery.at("pictures") == pictures; });
    if (same != galleries.end()) {
      (*same)["variants"] = same->at("variants").get<std::string>() + ", " + result.variant;
    } else if (!pictures.empty()) {
      galleries.push_back({{"variants", result.variant}, {"pictures", pictures}});
    }
  }
  return galleries;
}

std::string parameters_text(const Json& parameters) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : parameters.items()) {
    parts.push_back(name + " " + io::plain_text(value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string point_label(const CaseResult& result) {
  std::string label = result.input;
  for (const char letter : result.point.substr(std::min(label.size(), result.point.size()))) {
    label += letter == '/' ? ", " : std::string(1, letter == '=' ? ' ' : letter);
  }
  return label;
}

Json case_view(const CaseResult& result, PointCases point, const Bandwidth& bandwidth) {
  const Figures figures = figures_of(result, point, bandwidth);
  const Spread& time = figures.device;
  const bool timed = was_timed(result);
  return {
      {"variant", result.variant},
      {"kind", name_of(result.kind)},
      {"device", result.device == Device::gpu ? "GPU" : "CPU"},
      {"status", format_status(result.status)},
      {"problem", is_problem(result.status)},
      {"message", result.message},
      {"timed", timed},
      {"item", result.work.item},
      {"time", format_time(time.middle)},
      {"time_spread", timed ? "±" + format_share((time.high - time.low) / (2 * time.middle)) : ""},
      {"samples", std::to_string(result.device_seconds.size())},
      {"end_to_end", format_time(figures.end_to_end.middle)},
      {"link_share", format_share(figures.share_of_link)},
      {"reference", speedup_view(figures.reference)},
      {"cpu", speedup_view(figures.cpu)},
      {"peer", speedup_view(figures.peer)},
      {"bandwidth", format_rate(figures.bytes_per_second)},
      {"copy_share", format_share(figures.share_of_copy)},
      {"copy_bar", bar(figures.share_of_copy)},
      {"limits", format_limits(result)}};
}

Json point_view(PointCases point, const Results& run) {
  Json rows = Json::array();
  Json staged = Json::array();
  std::vector<std::string> stage_names;
  std::string item = "item";
  for (const CaseResult& result : point) {
    rows.push_back(case_view(result, point, run.bandwidth));
    if (!result.stages.empty()) {
      staged.push_back({{"variant", result.variant}, {"stages", stages_view(result, stage_names)}});
    }
    item = result.work.item.empty() ? item : result.work.item;
  }
  std::string best;
  for (const Device device : {Device::cpu, Device::gpu}) {
    if (const CaseResult* const fastest = fastest_own(point, device)) {
      best = fastest->variant + " " +
             format_time(figures_of(*fastest, point, run.bandwidth).device.middle);
    }
  }
  return {{"label", point_label(point.front())},
          {"parameters", parameters_text(point.front().parameters)},
          {"item", item},
          {"best", best},
          {"rows", rows},
          {"staged", staged},
          {"notes", notes_view(point)},
          {"galleries", galleries_view(point, run.pictures)}};
}

}  // namespace twinbench::bench
