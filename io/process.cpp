#include "io/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <system_error>

namespace twinbench::io {
namespace {

namespace fs = std::filesystem;

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::vector<std::string> all = settings;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view own = *entry;
    const std::string_view name = own.substr(0, own.find('=') + 1);
    if (std::ranges::none_of(settings,
                             [&](const auto& given) { return given.starts_with(name); })) {
      all.emplace_back(own);
    }
  }
  return all;
}

class Child {
 public:
  explicit Child(const Launch& launch) {
    // After a fork in a process with threads, nothing may allocate.
    const std::vector<std::string> environment = environment_with(launch.environment);
    const std::vector<char*> variables = pointers_to(environment);
    const std::vector<char*> arguments = pointers_to(launch.arguments);
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    }
    pid_ = fork();
    if (pid_ < 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot start " + launch.arguments[0]);
    }
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(ends[1], STDOUT_FILENO);
      dup2(ends[1], STDERR_FILENO);
      execve(arguments[0], arguments.data(), variables.data());
      constexpr int cannot_execute = 126;
      _exit(cannot_execute);
    }
    close(ends[1]);
    output_ = ends[0];
  }

  ~Child() {
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      wait();
    }
    close(output_);
  }

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// False at the end of its output.
  bool read_more(std::string& text) const {
    std::array<char, 1 << 16> block{};
    const ssize_t count = read(output_, block.data(), block.size());
    text.append(block.data(), std::max<ssize_t>(count, 0));
    return count > 0 || (count < 0 && errno == EINTR);
  }

  int wait() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }

 private:
  pid_t pid_ = -1;
  int output_ = -1;
};

bool is_program(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

int run_program(const Launch& launch) {
  Child child(launch);
  std::string text;
  while (child.read_more(text)) {
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos;
         start = end + 1) {
      launch.on_line(text.substr(start, end - start));
    }
    text.erase(0, start);
  }
  if (!text.empty()) {
    launch.on_line(text);
  }
  return child.wait();
}

std::optional<fs::path> find_program(const std::string& name,
                                     std::span<const fs::path> more_folders) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional<fs::path>(name) : std::nullopt;
  }
  std::vector<fs::path> folders = folders_in("PATH");
  folders.insert(folders.end(), more_folders.begin(), more_folders.end());
  const auto found = std::ranges::find_if(
      folders, [&](const fs::path& folder) { return is_program(folder / name); });
  return found == folders.end() ? std::nullopt : std::optional(*found / name);
}

std::vector<fs::path> folders_in(const char* variable) {
  const char* const value = std::getenv(variable);
  std::istringstream list(value == nullptr ? "" : value);
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    folders.emplace_back(folder);
  }
  return folders;
}

std::string shell_words(std::span<const std::string> arguments) {
  constexpr const char* harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,/=:+@%";
  std::string line;
  for (const std::string& word : arguments) {
    line += line.empty() ? "" : " ";
    if (!word.empty() && word.find_first_not_of(harmless) == std::string::npos) {
      line += word;
      continue;
    }
    line += '\'';
    for (const char letter : word) {
      line += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    }
    line += '\'';
  }
  return line;
}

}  // namespace twinbench::io
