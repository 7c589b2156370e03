#include "apps/timed_run.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <regex>

#include "apps/progress.hpp"
#include "bench/fresh_process.hpp"
#include "bench/interruption.hpp"
#include "bench/join.hpp"
#include "bench/report/report.hpp"
#include "io/file.hpp"
#include "io/process.hpp"

namespace twinbench::apps {
namespace {

namespace fs = std::filesystem;

bench::Shards keep_shard(std::vector<bench::Experiment>& experiments, const std::string& text) {
  std::smatch numbers;
  if (text.size() > 15 || !std::regex_match(text, numbers, std::regex(R"((\d{1,7})/(\d{1,7}))")) ||
      std::stoi(numbers[1]) < 1 || std::stoi(numbers[1]) > std::stoi(numbers[2])) {
    throw BadInput(fmt::format("--shard is I/N, with I from 1 to N, not '{:.20}'", text));
  }
  return bench::keep_shard(experiments, std::stoi(numbers[1]), std::stoi(numbers[2]));
}

bench::Results run_processes(int count, const std::vector<std::string>& arguments,
                             const std::function<void(const bench::Results&)>& save) {
  const bench::Interruption interruption;
  Progress progress;
  bench::Results all;
  int done = 0;
  for (; done < count && !bench::Interruption::requested() && !all.interrupted; ++done) {
    progress.show(fmt::format("process {} of {}", done + 1, count));
    if (const auto one = bench::run_in_fresh_process(io::this_program(), arguments, done > 0)) {
      add_process(all, *one);
      const bool interrupted = std::exchange(all.interrupted, true);
      save(all);
      all.interrupted = interrupted;
    }
  }
  all.interrupted = all.interrupted || bench::Interruption::requested();
  return all;
}

}  // namespace

void OutputFolder::add_option(CLI::App& command) {
  add_path(command, "--out", given_, "Folder for the files (default: a new one under results/)")
      ->type_name("DIR");
}

fs::path OutputFolder::make() const {
  io::make_folder(given_.empty() ? "results" : given_);
  if (!given_.empty()) {
    return given_;
  }
  const std::string stem =
      fmt::format("results/{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
  fs::path folder = stem;
  for (int attempt = 2; !fs::create_directory(folder); ++attempt) {
    folder = fmt::format("{}-{}", stem, attempt);
  }
  return folder;
}

void TimedRun::add_options(CLI::App& command) {
  out_.add_option(command);
  command.add_option("--processes", processes_, "Run it all N times, each in a new process")
      ->check(CLI::Range(1, 1000))
      ->type_name("N");
  command.add_option("--shard", shard_, "Run only part I of N, from 1; 'report' joins the parts")
      ->type_name("I/N");
}

Exit TimedRun::run(const Selection& selection, const bench::Suites& suites,
                   const Summary& summary) const {
  std::vector<bench::Experiment> experiments = selection.load(suites);
  std::vector<std::string> arguments = selection.arguments();
  bench::RunOptions options{.measure_copies = !bench::wants_samples_only()};
  if (!shard_.empty()) {
    options.shards = keep_shard(experiments, shard_);
    arguments.insert(arguments.begin(), {"--shard", shard_});
  }
  const fs::path folder = out_.make();
  options.checkpoint = [&](const bench::Results& results) {
    bench::save_results(results, folder / "results.json");
  };
  const bench::Results results = processes_ > 1
                                     ? run_processes(processes_, arguments, options.checkpoint)
                                     : run_with_progress(experiments, options);

  // With nothing finished, an earlier run's files in the folder are worth more than empty ones.
  if (!results.interrupted || !results.experiments.empty()) {
    options.checkpoint(results);
    if (!bench::wants_samples_only()) {
      bench::write_reports({&results, 1}, folder);
      fmt::print("{}Report: {}\n", summary(results), (folder / "report.html").string());
    }
  }
  return exit_status_of(results);
}

}  // namespace twinbench::apps
