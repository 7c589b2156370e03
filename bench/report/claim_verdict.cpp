#include "bench/report/claim_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "bench/report/text.hpp"

namespace twinbench::bench {
namespace {

bool depends_on_hardware(Figure figure) {
  return figure == Figure::microseconds_per_item ||
         figure == Figure::end_to_end_microseconds_per_item ||
         figure == Figure::stage_microseconds_per_item || figure == Figure::items_per_second ||
         figure == Figure::gigabytes_per_second;
}

bool mentions(const std::string& text, const std::string& words) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return !std::ranges::search(text, words, {}, lower, lower).empty();
}

bool agrees(double measured, double wanted, Reading reading, double tolerance) {
  const double slack = tolerance * std::abs(wanted);
  return (reading == Reading::at_most || measured >= wanted - slack) &&
         (reading == Reading::at_least || measured <= wanted + slack);
}

class Judge {
 public:
  Judge(const Claim& claim, const ExperimentResult& experiment, const Results& run)
      : claim_(claim), points_(points_of(experiment)), run_(run) {}

  JudgedClaim run() {
    for (const ClaimCell& cell : claim_.cells) {
      judged_.cells.push_back(measure(cell));
    }
    if (!absence_.empty()) {
      judged_.reason = absence_;
    } else if (const std::string obstacle = why_not_comparable(); !obstacle.empty()) {
      judged_.verdict = ClaimVerdict::not_comparable;
      judged_.reason = obstacle;
    } else if (claim_.kind == ClaimKind::trend) {
      judge_trend();
    } else {
      judge_cells();
    }
    return judged_;
  }

 private:
  MeasuredCell measure(const ClaimCell& cell) {
    const double other = cell.other ? measure(*cell.other, true) : 1;
    const bool equality = claim_.kind == ClaimKind::equality;
    const double factor = claim_.scale / (equality ? 1 : other);
    MeasuredCell measured{.own = factor * measure(cell.own, true),
                          .equal = equality ? claim_.scale * other : no_figure};
    if (absence_.empty() && !std::isfinite(measured.own)) {
      absence_ = "the figure to divide by is zero";
    }
    if (!claim_.tuned.empty()) {
      Quantity tuned = cell.own;
      tuned.variant = claim_.tuned;
      measured.tuned = factor * measure(tuned, false);
    }
    return measured;
  }

  double measure(const Quantity& quantity, bool needed) {
    const auto point = std::ranges::find_if(points_, [&](PointCases cases) {
      return quantity.is_at(cases.front().input, cases.front().parameters);
    });
    const PointCases cases = point == points_.end() ? PointCases() : *point;
    const double value = figure_at(quantity, cases, run_.bandwidth);
    for (const std::string& variant : {quantity.variant, quantity.against}) {
      if (needed && !variant.empty()) {
        look_at(variant, cases);
      }
    }
    if (needed && std::isnan(value) && absence_.empty()) {
      absence_ = quantity.variant + " does not give this figure";
    }
    return value;
  }

  void look_at(const std::string& variant, PointCases cases) {
    const auto found = std::ranges::find(cases, variant, &CaseResult::variant);
    if (found == cases.end() || found->status != Status::passed) {
      if (absence_.empty()) {
        absence_ = found == cases.end() ? variant + " was left out of the run"
                                        : fmt::format("{} ({}): {}", variant,
                                                      format_status(found->status), found->message);
      }
      return;
    }
    ran_on_ = found->device == Device::gpu ? run_.machine.gpu : run_.machine.cpu;
    for (const std::string& note : found->notes) {
      const bool common =
          cases.size() > 1 && std::ranges::all_of(cases, [&](const CaseResult& one) {
            return one.metrics.empty() || std::ranges::count(one.notes, note) > 0;
          });
      const std::string text = common ? note : fmt::format("{}: {}", variant, note);
      if (std::ranges::count(judged_.notes, text) == 0) {
        judged_.notes.push_back(text);
      }
    }
  }

  [[nodiscard]] std::string why_not_comparable() const {
    if (claim_.kind != ClaimKind::value) {
      return "";
    }
    const ClaimCell& first = claim_.cells.front();
    if (!first.published) {
      return "no figure was published";
    }
    if (!claim_.counted_on.empty()) {
      return fmt::format("it was counted on {}, which is not at hand", claim_.counted_on);
    }
    if (depends_on_hardware(first.own.figure) && !mentions(ran_on_, claim_.hardware)) {
      return fmt::format("it was measured on {}; this is {}",
                         claim_.hardware.empty() ? "unnamed hardware" : claim_.hardware, ran_on_);
    }
    return "";
  }

  void judge_cells() {
    const bool equality = claim_.kind == ClaimKind::equality;
    const Reading reading = equality ? Reading::about : claim_.read_as;
    const std::string allowance =
        claim_.tolerance > 0 ? fmt::format("{:g}%", 100 * claim_.tolerance) : "";
    for (std::size_t index = 0; index < claim_.cells.size(); ++index) {
      const ClaimCell& cell = claim_.cells[index];
      const MeasuredCell& measured = judged_.cells[index];
      const double wanted = equality ? measured.equal : cell.published.value_or(no_figure);
      if (!agrees(measured.own, wanted, reading, claim_.tolerance)) {
        conclude(false,
                 fmt::format("{}{} is {} {}{}", cell.label.empty() ? "" : "at " + cell.label + ", ",
                             format_claimed(measured.own, claim_, 3),
                             measured.own < wanted ? "below" : "above",
                             format_claimed(wanted, claim_, 3),
                             allowance.empty() ? "" : " by more than " + allowance));
        return;
      }
    }
    constexpr std::array strict{"as published", "no less than published", "no more than published"};
    constexpr std::array tolerant{"within {} of the published figure",
                                  "not more than {} below the published figure",
                                  "not more than {} above the published figure"};
    const auto way = static_cast<std::size_t>(reading);
    if (equality) {
      conclude(true, allowance.empty() ? "equal" : "equal within " + allowance);
    } else {
      conclude(true, allowance.empty() ? strict.at(way)
                                       : fmt::format(fmt::runtime(tolerant.at(way)), allowance));
    }
  }

  /// A trend must go its way by more than the tolerance in all, and no step may go back by more.
  void judge_trend() {
    const double direction = claim_.trend == Trend::falls ? -1 : 1;
    const auto change = [&](std::size_t from, std::size_t to) {
      const double start = judged_.cells[from].own;
      return (judged_.cells[to].own - start) / std::abs(start);
    };
    const auto describe = [&](std::size_t from, std::size_t to) {
      return fmt::format("{:+.1f}% from {} to {}", 100 * change(from, to), claim_.cells[from].label,
                         claim_.cells[to].label);
    };
    const std::size_t last = claim_.cells.size() - 1;
    for (std::size_t step = 1; step <= last; ++step) {
      const bool must_be_flat = claim_.trend == Trend::levels_off && step == last;
      if (direction * change(step - 1, step) < -claim_.tolerance ||
          (must_be_flat && change(step - 1, step) > claim_.tolerance)) {
        conclude(false, describe(step - 1, step));
        return;
      }
    }
    const bool moves = direction * change(0, last) > claim_.tolerance;
    conclude(moves, describe(0, last) + (moves ? "" : ", which is no clear change its way"));
  }

  void conclude(bool holds, std::string reason) {
    judged_.verdict = holds ? ClaimVerdict::holds : ClaimVerdict::does_not_hold;
    judged_.reason = std::move(reason);
  }

  const Claim& claim_;
  std::vector<PointCases> points_;
  const Results& run_;
  JudgedClaim judged_;
  std::string absence_;  // Why the first figure that is lacking is.
  std::string ran_on_;
};

}  // namespace

JudgedClaim judge_claim(const Claim& claim, const ExperimentResult& experiment,
                        const Results& run) {
  return Judge(claim, experiment, run).run();
}

std::string format_claimed(double value, const Claim& claim, int digits) {
  if (!std::isfinite(value)) {
    return "";
  }
  const bool whole = std::abs(value) >= std::pow(10, digits) - 0.5;
  const std::string number =
      whole ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, digits);
  const bool attached =
      claim.unit.empty() || claim.unit == "×" || claim.unit == "%" || claim.unit == "°";
  return number + (attached ? "" : " ") + claim.unit;
}

}  // namespace twinbench::bench
