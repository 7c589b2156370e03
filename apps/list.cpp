#include <fmt/format.h>

#include "apps/commands.hpp"
#include "bench/datasets.hpp"
#include "bench/results.hpp"
#include "io/json_file.hpp"

namespace twinbench::apps {
namespace {

void print_suite(const bench::Suite::Description& suite) {
  fmt::print("{}: {}\n  variants\n", suite.name, suite.summary);
  for (const bench::VariantSpec& variant : suite.variants) {
    fmt::print("    {:<22} {:<10} {}\n", variant.name, name_of(variant.kind), variant.summary);
  }
  fmt::print("  parameters, with their defaults\n");
  const bench::Json schema = bench::Json::parse(suite.parameter_schema);
  for (const auto& [name, parameter] : schema.at("properties").items()) {
    fmt::print("    {:<22} {:<10} {}\n", name,
               io::plain_text(parameter.value("default", bench::Json(""))),
               parameter.value("description", ""));
  }
  fmt::print("  generators: {}\n\n", fmt::join(suite.generators, ", "));
}

}  // namespace

Command add_list(CLI::App& app, const bench::Suites& suites) {
  return {app.add_subcommand("list", "List algorithms, variants, parameters and data sets"),
          [&suites] {
            for (const auto& suite : suites) {
              print_suite(suite->description());
            }
            fmt::print("data sets: {}\n", fmt::join(bench::dataset_names(), ", "));
            fmt::print("{}\n", gpu::available() ? "GPU: " + gpu::properties().name
                                                : gpu::why_unavailable().value_or(""));
            return Exit::fine;
          }};
}

}  // namespace twinbench::apps
