#include <fmt/format.h>

#include <algorithm>

#include "bench/report/claims_view.hpp"
#include "bench/report/columns.hpp"
#include "bench/report/report.hpp"
#include "bench/report/view.hpp"
#include "io/printable.hpp"

namespace twinbench::bench {
namespace {

std::string text_of(const Json& view, const char* key) {
  return io::printable(view.at(key).get<std::string>());
}

std::string ratio_of(const Json& speedup) {
  return speedup.is_object() ? text_of(speedup, "ratio") : "";
}

std::string point_table(const Json& point) {
  std::vector<TextRow> rows;
  bool any_timed = false;
  for (const Json& row : point.at("rows")) {
    const auto limits = row.at("limits").get<std::vector<std::string>>();
    const std::string precision = io::printable(fmt::format("{}", fmt::join(limits, ", ")));
    if (row.at("timed").get<bool>()) {
      any_timed = true;
      rows.push_back({text_of(row, "variant"), text_of(row, "time"), text_of(row, "end_to_end"),
                      ratio_of(row.at("reference")), ratio_of(row.at("cpu")),
                      ratio_of(row.at("peer")), text_of(row, "bandwidth"),
                      text_of(row, "copy_share"),
                      limits.empty() ? "" : io::printable(limits.front())});
    } else {
      const std::string message = text_of(row, "message");
      rows.push_back({text_of(row, "variant"),
                      text_of(row, "status") + ": " + (message.empty() ? precision : message)});
    }
  }
  if (any_timed) {
    rows.insert(rows.begin(), {"variant", "per " + text_of(point, "item"), "end to end", "vs ref.",
                               "vs cpu", "vs peer", "bandwidth", "of copy", "precision"});
  }
  std::string text = align_columns(rows);
  for (const Json& note : point.at("notes")) {
    text += "  note: " + io::printable(note.get<std::string>()) + "\n";
  }
  return text;
}

std::string claims_table(const Json& table) {
  std::vector<TextRow> rows{{text_of(table, "title"), "published", "measured", "tuned", ""}};
  for (const Json& claim : table.at("claims")) {
    const std::string verdict = text_of(claim, "verdict") + ": " + text_of(claim, "reason");
    const bool single = claim.at("rows").size() == 1;
    if (!single) {
      rows.push_back({"  " + text_of(claim, "title"), "", "", "", verdict});
    }
    for (const Json& row : claim.at("rows")) {
      rows.push_back({single ? "  " + text_of(claim, "title") : "    " + text_of(row, "label"),
                      text_of(row, "published"), text_of(row, "measured"), text_of(row, "ours"),
                      single ? verdict : ""});
    }
  }
  return align_columns(rows);
}

std::string claims_text(const Json& claims) {
  if (!claims.is_object()) {
    return "";
  }
  std::string text;
  for (const Json& source : claims.at("sources")) {
    text += text_of(source, "title") + "\n";
    for (const Json& table : source.at("tables")) {
      text += claims_table(table) + "\n";
    }
  }
  return text + "Claims: " + text_of(claims, "tally") + "\n";
}

}  // namespace

std::string render_claims(const Results& run) { return claims_text(claims_view(run)); }

std::string render_terminal(std::span<const Results> runs) {
  const Json view = make_view(runs);
  std::string text;
  for (const Json& run : view.at("runs")) {
    for (const Json& experiment : run.at("experiments")) {
      for (const Json& point : experiment.at("points")) {
        text += fmt::format("{}: {}\n{}\n", text_of(experiment, "title"), text_of(point, "label"),
                            point_table(point));
      }
    }
    std::vector<TextRow> targets;
    for (const Json& target : run.at("targets")) {
      if (!text_of(target, "measured").empty()) {
        targets.push_back({text_of(target, "verdict"), text_of(target, "measured"),
                           text_of(target, "target"), text_of(target, "title")});
      }
    }
    if (!targets.empty()) {
      text += fmt::format("Targets, on {}\n{}\n", text_of(run, "machine"), align_columns(targets));
    }
    text += claims_text(run.at("reproduction"));
  }
  for (const Json& notice : view.at("partial")) {
    text += notice.get<std::string>() + "\n";
  }
  return text + text_of(view, "counts") +
         (view.at("interrupted").get<bool>() ? " (interrupted)\n" : "\n");
}

}  // namespace twinbench::bench
