#include "bench/fresh_process.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "bench/interruption.hpp"
#include "io/file.hpp"
#include "io/process.hpp"

namespace twinbench::bench {
namespace {

// Not an option, because the gate also runs builds that would refuse one that they do not know.
constexpr const char* samples_only_variable = "TWINBENCH_SAMPLES_ONLY";

}  // namespace

std::optional<Results> run_in_fresh_process(const std::filesystem::path& program,
                                            const std::vector<std::string>& arguments,
                                            bool samples_only) {
  const io::TemporaryFolder folder;
  std::string last_line;
  io::Launch launch{.arguments = {program, "run", "--out", folder.path()},
                    .on_line = [&](const std::string& line) { last_line = line; }};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  if (samples_only) {
    launch.environment.push_back(std::string(samples_only_variable) + "=1");
  }
  const int status = io::run_program(launch);
  if (std::filesystem::exists(folder / "results.json")) {
    return load_results(folder / "results.json");
  }
  if (Interruption::requested()) {
    return std::nullopt;
  }
  throw BadInput(
      fmt::format("{} gave no results (status {}): {}", program.string(), status, last_line));
}

bool wants_samples_only() { return std::getenv(samples_only_variable) != nullptr; }

}  // namespace twinbench::bench
