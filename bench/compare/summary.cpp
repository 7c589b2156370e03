#include "bench/compare/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "bench/embedded.hpp"
#include "bench/report/columns.hpp"
#include "bench/report/text.hpp"
#include "io/file.hpp"
#include "io/printable.hpp"
#include "io/template.hpp"

namespace twinbench::bench {
namespace {

Json view_of(Comparison comparison, bool strict) {
  std::ranges::stable_sort(comparison.cases, {}, &CaseChange::change);
  Json cases = Json::array();
  std::map<Change, int> counts;
  int failures = 0;
  for (const CaseChange& one : comparison.cases) {
    const bool timed = !std::isnan(one.ratio);
    const bool undecided = one.change == Change::inconclusive;
    const bool failed = fails(one.change) || (strict && undecided);
    ++counts[one.change];
    failures += failed ? 1 : 0;
    cases.push_back({{"id", io::printable(one.id)},
                     {"experiment", io::printable(one.id.substr(0, one.id.find('/')))},
                     {"verdict", name_of(one.change)},
                     {"failed", failed},
                     {"skipped", undecided && !failed},
                     {"base", format_time(one.base_seconds)},
                     {"new", format_time(one.new_seconds)},
                     {"change", timed ? fmt::format("{:+.1f}%", 100 * (one.ratio - 1)) : ""},
                     {"p", timed ? fmt::format("{:.2g}", one.probability) : ""},
                     {"reason", io::printable(one.reason)}});
  }
  std::vector<std::string> tally;
  tally.reserve(counts.size());
  for (const auto& [change, count] : counts) {
    tally.push_back(fmt::format("{} {}", count, name_of(change)));
  }
  return {{"passed", failures == 0 && !cases.empty()},
          {"tally", tally.empty() ? "no case ran" : fmt::format("{}", fmt::join(tally, ", "))},
          {"base_build", io::printable(comparison.base_build)},
          {"new_build", io::printable(comparison.new_build)},
          {"tests", std::to_string(cases.size())},
          {"failures", std::to_string(failures)},
          {"skips", std::to_string(strict ? 0 : counts[Change::inconclusive])},
          {"notes", comparison.notes},
          {"cases", cases}};
}

}  // namespace

std::string render_terminal(const Comparison& comparison) {
  const Json view = view_of(comparison, false);
  const TextRow keys{"verdict", "id", "base", "new", "change", "p", "reason"};
  std::vector<TextRow> rows{{"verdict", "case", "base", "new", "change", "p", ""}};
  for (const Json& one : view.at("cases")) {
    TextRow& row = rows.emplace_back();
    for (const std::string& key : keys) {
      row.push_back(one.at(key).get<std::string>());
    }
  }
  std::string text = fmt::format("Base: {}\nNew:  {}\n{}", io::printable(comparison.base_build),
                                 io::printable(comparison.new_build), align_columns(rows));
  for (const std::string& note : comparison.notes) {
    text += note + "\n";
  }
  return text + view.at("tally").get<std::string>() + "\n";
}

void write_summaries(const Comparison& comparison, bool strict,
                     const std::filesystem::path& folder) {
  const Json view = view_of(comparison, strict);
  io::make_folder(folder);
  io::write_file(folder / "summary.md",
                 io::render(embedded::summary_markdown(), view, io::Markup::markdown));
  io::write_file(folder / "junit.xml",
                 io::render(embedded::summary_junit(), view, io::Markup::html));
}

}  // namespace twinbench::bench
