#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <map>
#include <random>
#include <utility>

#include "algorithms/common/errors.hpp"

namespace twinbench::io {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return extension;
}

InputFile::InputFile(const fs::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"),
            std::fclose) {
  if (!file_) {
    throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  if (path != "-" && fs::is_directory(path)) {
    throw BadInput(fmt::format("cannot read {}: it is a folder", name_));
  }
}

void InputFile::check() const {
  if (std::ferror(file_.get()) != 0) {
    throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
}

std::size_t InputFile::read(std::span<std::uint8_t> bytes) {
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
  check();
  return count;
}

std::optional<std::string> InputFile::read_line(std::size_t longest) {
  std::string line;
  int letter = 0;
  while (line.size() < longest && (letter = std::fgetc(file_.get())) != EOF && letter != '\n') {
    line += static_cast<char>(letter);
  }
  check();
  return letter == EOF && line.empty() ? std::nullopt : std::optional(line);
}

std::optional<std::uint64_t> InputFile::size() const {
  struct stat status{};
  if (fstat(fileno(file_.get()), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return status.st_size;
}

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  InputFile file(path);
  std::string content;
  std::array<std::uint8_t, 1 << 16> block{};
  const std::uint64_t known_size = file.size().value_or(0);
  while (const std::size_t count = file.read(block)) {
    content.append(reinterpret_cast<const char*>(block.data()), count);
    if (std::max<std::uint64_t>(content.size(), known_size) > most_bytes) {
      throw BadInput(
          fmt::format("{} is larger than the limit of {} MiB", file.name(), most_bytes >> 20));
    }
  }
  return content;
}

OutputFile::OutputFile(const fs::path& path)
    : name_(path == "-" ? "standard output" : path.string()) {
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  if (path == "-") {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Writing through a link replaces the file that it points to, not the link.
    target_ = exists ? fs::canonical(path) : fs::absolute(path);
    constexpr mode_t everyone = 0666;
    // A file without a name leaves nothing behind if the process is killed. Not all file systems
    // have them.
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, everyone);
    temporary_ =
        target_.parent_path() / fmt::format(".twinbench-{:08x}.part", std::random_device()());
    if (descriptor_ < 0) {
      descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, everyone);
    }
    if (descriptor_ >= 0 && exists) {
      fchmod(descriptor_, existing.st_mode);
    }
  }
  if (descriptor_ < 0) {
    fail();
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
  if (!temporary_.empty()) {
    unlink(temporary_.c_str());
  }
}

void OutputFile::fail() const {
  throw BadInput(fmt::format("cannot write {}: {}", name_, std::strerror(errno)));
}

void OutputFile::write(std::span<const std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      fail();
    }
    bytes = bytes.subspan(std::max<ssize_t>(count, 0));
  }
}

void OutputFile::write(std::string_view text) {
  write({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()});
}

void OutputFile::seek(std::uint64_t offset) {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) {
    fail();
  }
}

void OutputFile::sync() {
  if (fsync(descriptor_) != 0) {
    fail();
  }
}

void OutputFile::commit() {
  if (!target_.empty() && !fs::exists(temporary_)) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", descriptor_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail();
    }
  }
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      (!target_.empty() && rename(temporary_.c_str(), target_.c_str()) != 0)) {
    fail();
  }
  temporary_.clear();
}

void write_file(const fs::path& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

void require_separate(const std::vector<fs::path>& inputs, const std::vector<fs::path>& outputs) {
  std::map<fs::path, const char*> uses;
  const auto claim = [&](const fs::path& path, const char* use) -> const char* {
    std::error_code unresolved;
    const fs::path identity = fs::weakly_canonical(fs::absolute(path, unresolved), unresolved);
    if (path.empty() || path == "-" || unresolved || fs::is_other(identity, unresolved)) {
      return nullptr;  // Pipes and devices lose nothing.
    }
    const auto [earlier, fresh] = uses.emplace(identity, use);
    return fresh ? nullptr : earlier->second;
  };
  for (const fs::path& input : inputs) {
    claim(input, "an input");
  }
  for (const fs::path& output : outputs) {
    if (const char* const earlier = claim(output, "another output")) {
      throw BadInput(fmt::format("writing {} would replace {}", output.string(), earlier));
    }
  }
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    throw BadInput(fmt::format("cannot make the folder {}: {}", path.string(), error.message()));
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "twinbench-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw BadInput(fmt::format("cannot make the folder {}: {}", pattern, std::strerror(errno)));
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FolderLock::FolderLock(const fs::path& path) {
  make_folder(path);
  folder_.reset(std::fopen(path.c_str(), "re"));
  if (folder_ && flock(fileno(folder_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw BadInput(fmt::format("another run is writing to {}", path.string()));
  }
}

}  // namespace twinbench::io
