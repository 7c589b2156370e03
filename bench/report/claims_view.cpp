#include "bench/report/claims_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/report/chart.hpp"
#include "bench/report/claim_verdict.hpp"

namespace twinbench::bench {
namespace {

constexpr std::array verdict_names{"holds", "does not hold here", "not comparable", "not run"};
constexpr std::array verdict_styles{"met", "missed", "apart", "apart"};

std::string published_text(const Claim& claim, const ClaimCell& cell) {
  if (cell.published) {
    constexpr std::array signs{"", "≥ ", "≤ "};
    // A floor on a ratio is our reading; the publication gives the plain figure.
    const bool bounded = claim.kind == ClaimKind::value || *cell.published == 1;
    return (bounded ? signs.at(static_cast<std::size_t>(claim.read_as)) : "") +
           format_claimed(*cell.published, claim, 7);
  }
  if (claim.kind == ClaimKind::trend) {
    return std::array{"rises", "falls", "levels off"}.at(static_cast<std::size_t>(claim.trend));
  }
  return claim.kind == ClaimKind::equality ? "equal" : "none";
}

Json claim_view(const Claim& claim, const JudgedClaim& judged) {
  // Enough to see a difference as small as the tolerance.
  const int digits = claim.tolerance > 0 && claim.tolerance < 0.005 ? 7 : 3;
  Json rows = Json::array();
  for (std::size_t index = 0; index < claim.cells.size(); ++index) {
    const MeasuredCell& measured = judged.cells[index];
    const std::string equal = format_claimed(measured.equal, claim, digits);
    rows.push_back({{"first", index == 0},
                    {"label", claim.cells[index].label},
                    {"published", published_text(claim, claim.cells[index])},
                    {"measured", format_claimed(measured.own, claim, digits) +
                                     (equal.empty() ? "" : " and " + equal)},
                    {"ours", format_claimed(measured.tuned, claim, digits)}});
  }
  std::vector<std::string> notes = judged.notes;
  if (!claim.note.empty()) {
    notes.insert(notes.begin(), claim.note);
  }
  const auto verdict = static_cast<std::size_t>(judged.verdict);
  return {{"title", claim.title},
          {"variant", claim.cells.front().own.variant},
          {"tuned", claim.tuned},
          {"verdict", verdict_names.at(verdict)},
          {"tone", verdict_styles.at(verdict)},
          {"reason", judged.reason},
          {"notes", notes},
          {"span", std::to_string(rows.size())},
          {"rows", rows}};
}

/// Published and measured figures as bars side by side.
void add_bars(Chart& chart, const std::string& label, const ClaimCell& cell,
              const MeasuredCell& measured) {
  // The axis is logarithmic.
  if (measured.own > 0 && cell.published.value_or(1) > 0) {
    chart.add_label(label);
    for (const auto& [series, value] : {std::pair("published", cell.published.value_or(no_figure)),
                                        {"measured", measured.own},
                                        {"compared with", measured.equal},
                                        {"tuned", measured.tuned}}) {
      if (value > 0) {
        chart.set(series, value);
      }
    }
  }
}

void add_if_several(Json& charts, const Chart& bars, const std::string& title) {
  if (bars.labels() > 1) {
    bars.add_to(charts, title, "");
  }
}

struct Table {
  std::string title;
  Json claims = Json::array();
  Json charts = Json::array();
  std::map<std::string, Chart> single_figures;  // By unit.

  void add(const Claim& claim, const JudgedClaim& judged) {
    claims.push_back(claim_view(claim, judged));
    if (claim.cells.size() == 1) {
      if (!claim.unit.empty()) {
        add_bars(single_figures.try_emplace(claim.unit, "bars", claim.unit).first->second,
                 claim.title, claim.cells.front(), judged.cells.front());
      }
      return;
    }
    Chart bars("bars", claim.unit);
    for (std::size_t index = 0; index < claim.cells.size(); ++index) {
      add_bars(bars, claim.cells[index].label, claim.cells[index], judged.cells[index]);
    }
    add_if_several(charts, bars, claim.title);
  }

  [[nodiscard]] Json view() const {
    Json all = charts;
    for (const auto& [unit, bars] : single_figures) {
      add_if_several(all, bars, title);
    }
    return {{"title", title}, {"claims", claims}, {"charts", all}};
  }
};

struct Publication {
  std::string title;
  std::vector<std::string> substitutes;
  std::vector<Table> tables;
};

template <typename Titled>
Titled& entry_for(std::vector<Titled>& entries, const std::string& title) {
  const auto found = std::ranges::find(entries, title, &Titled::title);
  return found == entries.end() ? entries.emplace_back(Titled{title}) : *found;
}

}  // namespace

Json claims_view(const Results& run) {
  std::vector<Publication> publications;
  std::array<int, verdict_names.size()> counts{};
  for (const ExperimentResult& experiment : run.experiments) {
    for (const Claim& claim : experiment.claims) {
      Publication& publication = entry_for(publications, experiment.source.title);
      const std::string& substitute = experiment.source.substitute;
      if (!substitute.empty() && std::ranges::count(publication.substitutes, substitute) == 0) {
        publication.substitutes.push_back(substitute);
      }
      const JudgedClaim judged = judge_claim(claim, experiment, run);
      entry_for(publication.tables, claim.table).add(claim, judged);
      ++counts.at(static_cast<std::size_t>(judged.verdict));
    }
  }
  if (publications.empty()) {
    return false;
  }
  Json sources = Json::array();
  for (const Publication& publication : publications) {
    Json tables = Json::array();
    std::ranges::transform(publication.tables, std::back_inserter(tables), &Table::view);
    sources.push_back({{"title", publication.title},
                       {"substitutes", publication.substitutes},
                       {"tables", tables}});
  }
  return {{"tally", fmt::format("{} hold, {} do not hold here, {} not comparable, {} not run",
                                counts[0], counts[1], counts[2], counts[3])},
          {"sources", sources}};
}

}  // namespace twinbench::bench
