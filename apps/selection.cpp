#include "apps/selection.hpp"

#include <set>

#include "apps/progress.hpp"

namespace twinbench::apps {

void Selection::add_options(CLI::App& command) {
  command.add_option("EXPERIMENT", files_, "Experiment files (JSON)")->required();
  command
      .add_option("--filter", filter_,
                  "Only cases whose id (experiment/input/parameter=value/variant) matches")
      ->type_name("REGEX");
}

std::vector<bench::Experiment> Selection::load(const bench::Suites& suites) const {
  const std::vector<std::filesystem::path> paths(files_.begin(), files_.end());
  std::vector<bench::Experiment> experiments = bench::load_experiments(paths, suites);
  bench::filter_cases(experiments, filter_);
  return experiments;
}

std::vector<std::string> Selection::arguments() const {
  std::vector<std::string> words{"--filter", filter_};
  for (const std::string& file : files_) {
    words.push_back(std::filesystem::absolute(file));
  }
  return words;
}

bench::Results run_with_progress(const std::vector<bench::Experiment>& experiments,
                                 bench::RunOptions options) {
  Progress progress;
  options.progress = [&](const std::string& activity, std::size_t finished, std::size_t total) {
    progress.show(fmt::format("[{}/{}] {}", finished, total, activity));
  };
  return bench::run_experiments(experiments, options);
}

Exit exit_status_of(const bench::Results& results) {
  using bench::Status;
  std::set<Status> seen;
  for (const bench::CaseResult* const result : cases_of(results)) {
    seen.insert(result->status);
  }
  if (results.interrupted) {
    return Exit::interrupted;
  }
  if (seen.contains(Status::wrong) || seen.contains(Status::failed)) {
    return Exit::wrong;
  }
  if (seen.contains(Status::bad_input)) {
    return Exit::bad_input;
  }
  return seen.contains(Status::missing) ? Exit::missing : Exit::fine;
}

}  // namespace twinbench::apps
