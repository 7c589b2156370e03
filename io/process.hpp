#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace twinbench::io {

struct Launch {
  std::vector<std::string> arguments;    ///< The first is the program's path. No shell reads them.
  std::vector<std::string> environment;  ///< NAME=value, over this process's own.
  /// Given each line of its standard output and standard error, as it comes.
  std::function<void(const std::string& line)> on_line;
};

/// Runs a program, which dies with this process. Returns its exit status, or 128 plus the signal
/// that ended it.
int run_program(const Launch& launch);

/// As a shell would find it, or else in one of `more_folders`.
std::optional<std::filesystem::path> find_program(
    const std::string& name, std::span<const std::filesystem::path> more_folders = {});

/// The folders in an environment variable such as PATH.
std::vector<std::filesystem::path> folders_in(const char* variable);

/// The command as one would type it.
std::string shell_words(std::span<const std::string> arguments);

inline std::filesystem::path this_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace twinbench::io
