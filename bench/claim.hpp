#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/suite.hpp"

/// What a publication says, as data. docs/reproduce.md describes how it is written.
namespace twinbench::bench {

enum class Figure : std::uint8_t {
  microseconds_per_item,
  speedup,
  share_of_copy,
  share_of_link,
  metric,
  end_to_end_microseconds_per_item,
  end_to_end_speedup,
  stage_microseconds_per_item,
  items_per_second,
  gigabytes_per_second,
  items,
};

/// One figure of one case.
struct Quantity {
  std::string variant;
  std::string input;            ///< Empty if the experiment has only one.
  Json where = Json::object();  ///< The point's parameters.
  Figure figure = Figure::microseconds_per_item;
  std::string against;  ///< For a speed-up: a variant, or empty for the best peer.
  std::string metric;
  std::string stage;
  std::size_t from_step =
      0;  ///< A sequence's device time is then that of the steps from this one on.

  /// Whether a point of this input, with these parameters, is meant.
  [[nodiscard]] bool is_at(const std::string& point_input, const Json& parameters) const;
};

enum class ClaimKind : std::uint8_t { value, ratio, trend, equality };
enum class Reading : std::uint8_t { about, at_least, at_most };
enum class Trend : std::uint8_t { rises, falls, levels_off };

/// One of the places at which a claim is measured.
struct ClaimCell {
  std::string label;
  Quantity own;
  std::optional<Quantity> other;  ///< What `own` is divided by, or is to equal.
  std::optional<double> published;
};

struct Claim {
  std::string title;
  std::string table;
  std::string note;
  ClaimKind kind = ClaimKind::value;
  Reading read_as = Reading::about;
  Trend trend = Trend::rises;
  double tolerance = 0;  ///< Relative.
  double scale = 1;      ///< From the figure's unit to `unit`.
  std::string unit;
  std::string hardware;    ///< On which the published figure was measured.
  std::string counted_on;  ///< Data that the published figure depends on, and that is not at hand.
  std::string tuned;       ///< A variant whose figure is shown as well.
  std::vector<ClaimCell> cells;
};

struct Source {
  std::string title;
  std::string substitute;  ///< How the data or method here differ from the publication's.
};

}  // namespace twinbench::bench
