#include "bench/report/report.hpp"

#include <fmt/core.h>

#include "apps/commands.hpp"
#include "bench/join.hpp"
#include "io/file.hpp"

namespace twinbench::apps {
namespace {

struct ReportArguments {
  std::vector<std::string> files;
  std::string out;
};

Exit report(const ReportArguments& arguments) {
  std::vector<bench::Results> runs;
  runs.reserve(arguments.files.size());
  for (const std::string& file : arguments.files) {
    runs.push_back(bench::load_results(file));
  }
  runs = bench::join_shards(std::move(runs));
  fmt::print("{}", bench::render_terminal(runs));
  // A joint report must not take the place of one run's own.
  if (arguments.out.empty() && arguments.files.size() > 1) {
    fmt::print(stderr, "Give --out DIR to write a joint report.\n");
    return Exit::fine;
  }
  const std::filesystem::path folder =
      arguments.out.empty() ? std::filesystem::absolute(arguments.files.front()).parent_path()
                            : std::filesystem::path(arguments.out);
  io::make_folder(folder);
  if (runs.size() == 1 && arguments.files.size() > 1) {
    io::require_separate({arguments.files.begin(), arguments.files.end()},
                         {folder / "results.json"});
    bench::save_results(runs.front(), folder / "results.json");
  }
  bench::write_reports(runs, folder);
  fmt::print("Report: {}\n", (folder / "report.html").string());
  return Exit::fine;
}

}  // namespace

Command add_report(CLI::App& app) {
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App* const command =
      app.add_subcommand("report", "Make the reports from saved results, joining shards");
  command->add_option("RESULTS", arguments->files, "results.json files")->required();
  command
      ->add_option("--out", arguments->out,
                   "Folder for the reports (default: beside a single results file)")
      ->type_name("DIR");
  return {command, [arguments] { return report(*arguments); }};
}

}  // namespace twinbench::apps
