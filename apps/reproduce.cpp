#include <fmt/format.h>

#include <map>

#include "apps/commands.hpp"
#include "apps/timed_run.hpp"
#include "bench/datasets.hpp"
#include "bench/report/report.hpp"
#include "bench/report/text.hpp"

namespace twinbench::apps {
namespace {

namespace fs = std::filesystem;

/// The shipped experiments, experiments/published/ALGORITHM/*.json, of the algorithms at hand.
std::map<std::string, std::vector<std::string>> published_files(const bench::Suites& suites) {
  std::map<std::string, std::vector<std::string>> files;
  for (const auto& suite : suites) {
    const std::string& name = suite->description().name;
    std::error_code absent;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(bench::project_folder() / "experiments/published" / name, absent)) {
      if (entry.path().extension() == ".json") {
        files[name].push_back(entry.path());
      }
    }
  }
  for (auto& [name, paths] : files) {
    std::ranges::sort(paths);
  }
  return files;
}

std::vector<std::string> files_for(std::vector<std::string> wanted, const bench::Suites& suites) {
  const auto published = published_files(suites);
  const auto names = published | std::views::keys;
  if (wanted.empty()) {
    wanted.assign(names.begin(), names.end());
  }
  if (wanted.empty()) {
    throw BadInput(fmt::format("{} has no claims for this program; name an experiment file",
                               (bench::project_folder() / "experiments/published").string()));
  }
  std::vector<std::string> files;
  for (const std::string& word : wanted) {
    if (published.contains(word)) {
      std::ranges::copy(published.at(word), std::back_inserter(files));
    } else if (!fs::exists(word)) {
      throw BadInput(
          fmt::format("'{}' is neither a file nor an algorithm with published claims ({})", word,
                      fmt::join(names, ", ")));
    } else if (bench::load_experiments(std::array{fs::path(word)}, suites)[0]
                   .header.claims.empty()) {
      throw BadInput(fmt::format(R"({} has no "claims")", word));
    } else {
      files.push_back(word);
    }
  }
  return files;
}

struct ReproduceArguments {
  std::vector<std::string> wanted;
  TimedRun timed;
};

}  // namespace

Command add_reproduce(CLI::App& app, const bench::Suites& suites) {
  const auto arguments = std::make_shared<ReproduceArguments>();
  CLI::App* const command =
      app.add_subcommand("reproduce", "Measure published tables anew, and judge their claims");
  command->add_option("ALGORITHM", arguments->wanted,
                      "Algorithms, or experiment files with claims (default: all five)");
  arguments->timed.add_options(*command);
  return {command, [arguments, &suites] {
            return arguments->timed.run(Selection(files_for(arguments->wanted, suites)), suites,
                                        [](const bench::Results& results) {
                                          return bench::render_claims(results) +
                                                 "Cases: " + bench::count_statuses({&results, 1}) +
                                                 "\n";
                                        });
          }};
}

}  // namespace twinbench::apps
