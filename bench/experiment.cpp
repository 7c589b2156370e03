#include "bench/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <set>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/variant.hpp"
#include "bench/datasets.hpp"
#include "bench/experiment_schema.hpp"
#include "bench/read_claim.hpp"
#include "io/json_file.hpp"

namespace twinbench::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_file_bytes = std::size_t{1} << 20;
constexpr std::size_t most_points = 10000;

std::vector<VariantSpec> chosen_variants(const Json& file, const Suite& suite) {
  std::vector<VariantSpec> variants;
  for (const Json& name : file.at("variants")) {
    VariantSpec variant = find_variant(suite.description().variants, name.get<std::string>());
    if (variant.check.kind != CheckKind::identical) {
      for (Limit& limit : variant.check.limits) {
        limit.value = file.at("tolerances").value(limit.metric, limit.value);
      }
    }
    variants.push_back(std::move(variant));
  }
  return variants;
}

Point read_input(const Json& input, const fs::path& folder) {
  if (input.count("file") + input.count("dataset") + input.count("generator") != 1 ||
      (input.contains("path") && !input.contains("dataset"))) {
    throw BadInput(R"(give one of "file", "dataset" (with "path") and "generator")");
  }
  Point point;
  if (input.contains("generator")) {
    point.input = point.job.generator = input.at("generator").get<std::string>();
  } else if (input.contains("dataset")) {
    point.dataset = input.at("dataset").get<std::string>();
    point.job.path = input.value("path", "");
    point.input = point.job.path.empty() ? point.dataset : point.job.path.string();
  } else {
    point.input = input.at("file").get<std::string>();
    point.job.path = folder / point.input;
    if (!fs::exists(point.job.path)) {
      throw BadInput(fmt::format("{} does not exist", point.job.path.string()));
    }
  }
  point.label = point.input = input.value("name", point.input);
  return point;
}

/// The first key of the sweep varies slowest.
std::vector<Point> expand(const Point& start, const Json& sweep) {
  std::vector<Point> points{start};
  for (const auto& [name, values] : sweep.items()) {
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const Json& value : values) {
        Point& next = longer.emplace_back(point);
        next.label += fmt::format("/{}={}", name, io::plain_text(value));
        next.job.parameters[name] = value;
      }
    }
    points = std::move(longer);
  }
  return points;
}

void add_input(Experiment& experiment, const Json& file, const Json& input,
               const fs::path& folder) {
  Point start = read_input(input, folder);
  if (std::ranges::count(experiment.points, start.input, &Point::input) != 0) {
    throw BadInput(fmt::format(R"(two inputs are called "{}"; give one a "name")", start.input));
  }
  start.job.parameters = file.at("parameters");
  start.job.seed = experiment.header.seed;
  start.job.folder = folder;
  if (file.contains("verify_sample")) {
    start.job.sample = file.at("verify_sample").get<std::size_t>();
  }
  start.variants = chosen_variants(file, *experiment.suite);
  if (!start.dataset.empty()) {
    const std::string credit = dataset_credit(start.dataset);
    if (std::ranges::count(experiment.header.credits, credit) == 0) {
      experiment.header.credits.push_back(credit);
    }
  }
  std::vector<Point> points = expand(start, file.at("sweep"));
  points.front().first_of_input = true;
  experiment.points.insert(experiment.points.end(), points.begin(), points.end());
}

Target read_target(const Json& target) {
  if (target.count("at_most") + target.count("at_least") != 1) {
    throw BadInput(R"(give one of "at_most" and "at_least")");
  }
  if ((target.at("figure") == "metric") != target.contains("metric")) {
    throw BadInput(R"("metric" is given with the figure "metric", and only with it)");
  }
  const bool ceiling = target.contains("at_most");
  return {.title = target.at("title").get<std::string>(),
          .variant = target.at("variant").get<std::string>(),
          .where = target.value("where", Json::object()),
          .relative_to = target.value("relative_to", Json::object()),
          .figure = target.at("figure").get<Figure>(),
          .against = target.value("against", ""),
          .metric = target.value("metric", ""),
          .bound = ceiling ? Bound::at_most : Bound::at_least,
          .value = target.at(ceiling ? "at_most" : "at_least").get<double>()};
}

Experiment load_experiment(const fs::path& path, const Suites& suites) {
  const auto at = [&](const std::string& place, const auto& step) {
    try {
      step();
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("{}: at {}: {}", path.string(), place, error.what()));
    }
  };
  Json file = io::read_json(path, most_file_bytes);
  Experiment experiment;
  experiment.suite = &check_and_complete(file, suites, path.string());

  ExperimentResult& header = experiment.header;
  header.name = file.value("name", path.stem().string());
  header.title = file.value("title", header.name);
  header.description = file.value("description", "");
  header.tradeoff = file.value("tradeoff", "");
  header.algorithm = experiment.suite->description().name;
  header.seed = file.at("seed").get<std::uint64_t>();
  experiment.pictures = file.at("pictures").get<bool>();
  const Json& timing = file.at("timing");
  experiment.timing = {.repetitions = timing.at("repetitions").get<int>(),
                       .samples = timing.at("samples").get<int>(),
                       .warmup_seconds = timing.at("warmup_seconds").get<double>(),
                       .max_seconds = timing.at("max_seconds").get<double>(),
                       .timeout_seconds = timing.at("timeout_seconds").get<double>()};

  std::size_t point_count = file.at("inputs").size();
  for (const auto& [name, values] : file.at("sweep").items()) {
    header.swept.push_back(name);
    point_count = std::min(point_count * values.size(), most_points + 1);
  }
  if (point_count > most_points) {
    throw BadInput(fmt::format("{}: at /sweep: more than {} points", path.string(), most_points));
  }
  for (const auto& input : file.at("inputs").items()) {
    at("/inputs/" + input.key(),
       [&] { add_input(experiment, file, input.value(), path.parent_path()); });
  }
  for (const Point& point : experiment.points) {
    at("the point " + point.label, [&] { experiment.suite->validate(point.job); });
  }
  for (const auto& target : file.at("targets").items()) {
    at("/targets/" + target.key(), [&] { header.targets.push_back(read_target(target.value())); });
  }
  if (file.contains("source")) {
    header.source = {file.at("source").at("title").get<std::string>(),
                     file.at("source").value("substitute", "")};
  }
  for (const auto& claim : file.at("claims").items()) {
    at("/claims/" + claim.key(),
       [&] { header.claims.push_back(read_claim(claim.value(), file, experiment)); });
  }
  return experiment;
}

void drop_empty(std::vector<Experiment>& experiments) {
  for (Experiment& experiment : experiments) {
    std::erase_if(experiment.points, [](const Point& point) { return point.variants.empty(); });
  }
  std::erase_if(experiments,
                [](const Experiment& experiment) { return experiment.points.empty(); });
}

}  // namespace

std::vector<Experiment> load_experiments(std::span<const fs::path> files, const Suites& suites) {
  std::vector<Experiment> experiments;
  std::set<std::string> names;
  for (const fs::path& file : files) {
    experiments.push_back(load_experiment(file, suites));
    if (const std::string& name = experiments.back().header.name; !names.insert(name).second) {
      throw BadInput(fmt::format(R"({}: another experiment is also called "{}"; give one a "name")",
                                 file.string(), name));
    }
  }
  return experiments;
}

std::string case_id(const Experiment& experiment, const Point& point, const VariantSpec& variant) {
  return fmt::format("{}/{}/{}", experiment.header.name, point.label, variant.name);
}

void filter_cases(std::vector<Experiment>& experiments, const std::string& pattern) {
  std::regex expression;
  try {
    expression.assign(pattern);
  } catch (const std::regex_error& error) {
    throw BadInput(fmt::format("'{}' is not a regular expression: {}", pattern, error.what()));
  }
  std::string example;
  for (Experiment& experiment : experiments) {
    for (Point& point : experiment.points) {
      std::erase_if(point.variants, [&](const VariantSpec& variant) {
        example = case_id(experiment, point, variant);
        return !std::regex_search(example, expression);
      });
    }
  }
  drop_empty(experiments);
  if (experiments.empty()) {
    throw BadInput(fmt::format("no case matches '{}'; cases are named like {}", pattern, example));
  }
}

std::string pattern_for(std::span<const std::string> ids) {
  const std::regex special(R"([\^$\\.*+?()[\]{}|])");
  std::string pattern;
  for (const std::string& id : ids) {
    pattern += (pattern.empty() ? "^" : "|^") + std::regex_replace(id, special, "\\$&") + "$";
  }
  return pattern;
}

Shards keep_shard(std::vector<Experiment>& experiments, int part, int count) {
  Hasher plan;
  std::size_t place = 0;
  for (Experiment& experiment : experiments) {
    for (Point& point : experiment.points) {
      for (const VariantSpec& variant : point.variants) {
        plan.add(case_id(experiment, point, variant) + io::dump_json(point.job.parameters));
      }
      point.place = ++place;
      if (static_cast<int>((place - 1) % count) + 1 != part) {
        point.variants.clear();
      }
    }
  }
  drop_empty(experiments);
  return {count, {part}, plan.hex()};
}

}  // namespace twinbench::bench
