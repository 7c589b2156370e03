#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinbench::io {

/// The lower-case extension, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// A file or pipe to read; "-" is standard input. Errors are BadInput and name the file.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  /// Fills `bytes` unless the input ends first. Returns how many it read.
  std::size_t read(std::span<std::uint8_t> bytes);

  /// The next line without its line feed, cut off after `longest` bytes. Empty at the end.
  std::optional<std::string> read_line(std::size_t longest);

  /// Empty for a pipe.
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void check() const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// Refuses a file of more than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

/// A file that is written whole or not at all: it takes its name, and replaces an earlier file,
/// only in `commit`. Pipes, devices and "-" (standard output) are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::span<const std::uint8_t> bytes);
  void write(std::string_view text);
  /// Moves the place of the next write. Fails on a pipe.
  void seek(std::uint64_t offset);
  /// Waits until what is written is on the disk, so that the file also outlasts a power cut.
  void sync();
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;  // Empty when writing directly.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

void write_file(const std::filesystem::path& path, std::string_view content);

/// Throws BadInput if an output would replace an input or another output. Empty paths do not count.
void require_separate(const std::vector<std::filesystem::path>& inputs,
                      const std::vector<std::filesystem::path>& outputs);

/// With its parents. Throws BadInput.
void make_folder(const std::filesystem::path& path);

/// A new, private folder for temporary files, which is removed with them.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Makes a folder, and keeps other runs out of it. Throws BadInput if one is there already.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& path);

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> folder_{nullptr, std::fclose};
};

}  // namespace twinbench::io
