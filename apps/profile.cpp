#include <fmt/core.h>

#include <cmath>

#include "apps/commands.hpp"
#include "apps/timed_run.hpp"
#include "bench/profile/capture.hpp"
#include "bench/profile/nsight.hpp"
#include "bench/report/columns.hpp"
#include "bench/report/text.hpp"
#include "io/printable.hpp"
#include "io/process.hpp"

namespace twinbench::apps {
namespace {

namespace fs = std::filesystem;

struct ProfileArguments {
  Selection selection;
  OutputFolder out;
  bench::Profiler profiler = bench::Profiler::ncu;
  std::optional<std::size_t> step;
  int most_launches = 100;
  bool captured = false;
};

struct GpuCase {
  const bench::Experiment* experiment;
  const bench::Point* point;
  const bench::VariantSpec* variant;

  [[nodiscard]] std::string id() const { return case_id(*experiment, *point, *variant); }
};

GpuCase first_gpu_case(const std::vector<bench::Experiment>& experiments) {
  std::vector<GpuCase> cases;
  for (const bench::Experiment& experiment : experiments) {
    for (const bench::Point& point : experiment.points) {
      for (const bench::VariantSpec& variant : point.variants) {
        if (variant.device == Device::gpu) {
          cases.push_back({&experiment, &point, &variant});
        }
      }
    }
  }
  if (cases.empty()) {
    throw BadInput("none of the chosen cases runs on the GPU, so there is no kernel to profile");
  }
  if (cases.size() > 1) {
    fmt::print(stderr, "{} GPU cases match; taking the first, {}\n", cases.size(),
               io::printable(cases.front().id()));
  }
  return cases.front();
}

void print_kernels(const std::vector<bench::KernelProfile>& kernels) {
  const auto percent = [](double value) { return bench::format_share(value / 100); };
  std::vector<bench::TextRow> rows{
      {"kernel", "launches", "time", "memory", "DRAM", "compute", "occupancy", "NVTX ranges"}};
  for (const bench::KernelProfile& kernel : kernels) {
    rows.push_back({io::printable(kernel.name), fmt::format("{}", kernel.launches),
                    bench::format_time(kernel.seconds), percent(kernel.memory_percent),
                    bench::format_rate(kernel.memory_bytes_per_second),
                    percent(kernel.compute_percent), percent(kernel.occupancy_percent),
                    io::printable(kernel.ranges)});
  }
  fmt::print("{}", bench::align_columns(rows));
}

std::vector<std::string> command_for(const ProfileArguments& arguments, const fs::path& tool,
                                     const fs::path& report, const GpuCase& chosen) {
  std::vector<std::string> command{tool};
  const auto add = [&](const std::vector<std::string>& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  add(capture_arguments(arguments.profiler, report, arguments.most_launches));
  add({io::this_program(), "profile", "--captured"});
  if (arguments.step) {
    add({"--step", std::to_string(*arguments.step)});
  }
  add(arguments.selection.narrowed_to(bench::pattern_for(std::array{chosen.id()})).arguments());
  return command;
}

Exit profile(const ProfileArguments& arguments, const GpuCase& chosen) {
  const std::string name = name_of(arguments.profiler);
  const std::string file = fmt::format("profile.{}-rep", name);
  const std::optional<fs::path> tool = io::find_program(name, {{"/usr/local/cuda/bin"}});
  if (!tool) {
    fmt::print("{}\n", io::shell_words(command_for(arguments, name, file, chosen)));
    return complain(
        fmt::format(
            "{} ({}) is not on the PATH; the line printed is what would have run", name,
            arguments.profiler == bench::Profiler::ncu ? "Nsight Compute" : "Nsight Systems"),
        Exit::missing);
  }
  // An earlier report in the folder stays until there is a new one.
  const fs::path report = arguments.out.make() / file;
  const fs::path unfinished = report.parent_path() / ("unfinished-" + file);
  fs::remove(unfinished);
  const int status = io::run_program(
      {.arguments = command_for(arguments, *tool, unfinished, chosen),
       .on_line = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }});
  if (status != 0 || !fs::exists(unfinished)) {
    fs::remove(unfinished);
    const auto passed_on = static_cast<Exit>(status);
    return complain(
        fmt::format("{} made no profile (status {}); its messages are above", name, status),
        passed_on == Exit::wrong || passed_on == Exit::bad_input ? passed_on : Exit::missing);
  }
  fs::rename(unfinished, report);
  const std::vector<bench::KernelProfile> kernels = read_profile(arguments.profiler, *tool, report);
  fmt::print("{}\n", io::printable(chosen.id()));
  print_kernels(kernels);
  double launches = 0;
  for (const bench::KernelProfile& kernel : kernels) {
    launches += kernel.launches;
  }
  if (arguments.profiler == bench::Profiler::ncu && launches >= arguments.most_launches) {
    fmt::print("These are the first {} launches; see --launches.\n", launches);
  }
  fmt::print("Report: {}\n", report.string());
  return Exit::fine;
}

Exit run(const ProfileArguments& arguments, const bench::Suites& suites) {
  const std::vector<bench::Experiment> experiments = arguments.selection.load(suites);
  const GpuCase chosen = first_gpu_case(experiments);
  if (!arguments.captured) {
    return profile(arguments, chosen);
  }
  try {
    const auto fault =
        run_captured(*chosen.experiment, *chosen.point, *chosen.variant, arguments.step);
    return fault ? complain(chosen.id() + " is wrong: " + *fault, Exit::wrong) : Exit::fine;
  } catch (const bench::NotApplicable& error) {
    throw BadInput(error.what());
  }
}

}  // namespace

Command add_profile(CLI::App& app, const bench::Suites& suites) {
  const auto arguments = std::make_shared<ProfileArguments>();
  CLI::App& command =
      *app.add_subcommand("profile", "Run one case under Nsight Compute or Nsight Systems");
  arguments->selection.add_options(command);
  add_choice(command, "--tool", arguments->profiler,
             {{"ncu", bench::Profiler::ncu}, {"nsys", bench::Profiler::nsys}}, "Default: ncu");
  arguments->out.add_option(command);
  command.add_option("--step", arguments->step, "Of a sequence, from 0 (default: the middle one)")
      ->check(CLI::NonNegativeNumber);
  command.add_option("--launches", arguments->most_launches, "ncu profiles at most so many")
      ->check(CLI::Range(1, 1000000))
      ->capture_default_str();
  command.add_flag("--captured", arguments->captured,
                   "Only warm up and run the case, for a profiler that you start yourself");
  return {&command, [arguments, &suites] { return run(*arguments, suites); }};
}

}  // namespace twinbench::apps
