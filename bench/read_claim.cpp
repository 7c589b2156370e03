#include "bench/read_claim.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

void require(bool condition, const char* rule) {
  if (!condition) {
    throw BadInput(rule);
  }
}

void require_one_case(const Quantity& quantity, const Experiment& experiment) {
  const auto points = std::ranges::count_if(experiment.points, [&](const Point& point) {
    return quantity.is_at(point.input, point.job.parameters);
  });
  if (points != 1) {
    throw BadInput(
        fmt::format(R"("input" and "where" must leave one point, but they leave {})", points));
  }
  for (const std::string& name : {quantity.variant, quantity.against}) {
    if (!name.empty() &&
        std::ranges::count(experiment.points.front().variants, name, &VariantSpec::name) == 0) {
      throw BadInput(fmt::format(R"(the variant {} is not among the "variants")", name));
    }
  }
}

Quantity read_quantity(const Json& written, const Experiment& experiment) {
  Quantity quantity{.variant = written.at("variant").get<std::string>(),
                    .input = written.value("input", ""),
                    .where = written.value("where", Json::object()),
                    .figure = written.at("figure").get<Figure>(),
                    .against = written.value("against", ""),
                    .metric = written.value("metric", ""),
                    .stage = written.value("stage", ""),
                    .from_step = written.value("from_step", std::size_t{0})};
  require(quantity.figure != Figure::metric || !quantity.metric.empty(),
          R"(the figure "metric" needs a "metric")");
  require(quantity.figure != Figure::stage_microseconds_per_item || !quantity.stage.empty(),
          R"(a stage's time needs a "stage")");
  require_one_case(quantity, experiment);
  return quantity;
}

ClaimCell read_cell(Json written, const Experiment& experiment) {
  ClaimCell cell{.own = read_quantity(written, experiment)};
  if (written.contains("other")) {
    written.merge_patch(Json(written.at("other")));
    cell.other = read_quantity(written, experiment);
  }
  return cell;
}

std::vector<ClaimCell> read_cells(Json written, const Json& sweep, const Experiment& experiment) {
  if (!written.contains("along")) {
    return {read_cell(written, experiment)};
  }
  const auto along = written.at("along").get<std::string>();
  require(sweep.contains(along), R"("along" must name a parameter of the "sweep")");
  std::vector<ClaimCell> cells;
  for (const Json& value : sweep.at(along)) {
    written["where"][along] = value;
    cells.push_back(read_cell(written, experiment));
    cells.back().label = along + " " + io::plain_text(value);
  }
  return cells;
}

/// The list under `key`, which may be written as its one value; or an empty one.
Json one_for_each_cell(const Json& written, const char* key, std::size_t cells) {
  if (!written.contains(key)) {
    return Json::array();
  }
  const Json& given = written.at(key);
  if (!given.is_array()) {
    return Json::array_t(cells, given);
  }
  if (given.size() != cells) {
    throw BadInput(fmt::format(R"("{}" has {} values for {} points)", key, given.size(), cells));
  }
  return given;
}

void check_kind(const Claim& claim, const Json& written) {
  const ClaimCell& first = claim.cells.front();
  const bool is_speedup =
      first.own.figure == Figure::speedup || first.own.figure == Figure::end_to_end_speedup;
  require((claim.kind == ClaimKind::trend) == written.contains("trend"),
          R"("trend" is given with the kind "trend", and only with it)");
  require(claim.kind == ClaimKind::value || claim.counted_on.empty(),
          R"(only a value can be "counted_on" other data; the other kinds always get a verdict)");
  switch (claim.kind) {
    case ClaimKind::value:
      require(!first.other, R"(a value has no "other"; is it a ratio?)");
      break;
    case ClaimKind::ratio:
      require(first.other || is_speedup, R"(a ratio needs an "other" figure, or is a speed-up)");
      require(first.published.has_value(), R"(a ratio needs its "published" figure)");
      break;
    case ClaimKind::trend:
      require(claim.cells.size() >= (claim.trend == Trend::levels_off ? 3 : 2),
              R"(a trend runs "along" a parameter with two values, or three to level off)");
      break;
    case ClaimKind::equality:
      require(first.other.has_value(), R"(an equality needs an "other" figure)");
      break;
  }
}

}  // namespace

Claim read_claim(const Json& written, const Json& file, const Experiment& experiment) {
  require(file.contains("source"), R"(a claim needs the experiment's "source")");
  Claim claim{.title = written.at("title").get<std::string>(),
              .table = written.value("table", "Claims"),
              .note = written.value("note", ""),
              .kind = written.at("kind").get<ClaimKind>(),
              .read_as = written.value("read_as", Reading::about),
              .trend = written.value("trend", Trend::rises),
              .tolerance = written.value("tolerance", 0.0),
              .scale = written.value("scale", 1.0),
              .unit = written.value("unit", ""),
              .hardware = written.value("hardware", file.at("source").value("hardware", "")),
              .counted_on = written.value("counted_on", ""),
              .tuned = written.value("tuned", ""),
              .cells = read_cells(written, file.at("sweep"), experiment)};
  const Json published = one_for_each_cell(written, "published", claim.cells.size());
  for (std::size_t index = 0; index < published.size(); ++index) {
    claim.cells[index].published = published[index].get<double>();
  }
  const Json labels = one_for_each_cell(written, "labels", claim.cells.size());
  for (std::size_t index = 0; index < labels.size(); ++index) {
    labels[index].get_to(claim.cells[index].label);
  }
  Quantity tuned = claim.cells.front().own;
  tuned.variant = claim.tuned;
  require_one_case(tuned, experiment);
  check_kind(claim, written);
  return claim;
}

}  // namespace twinbench::bench
