#pragma once

#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace twinbench::io {

/// A file or pipe that may be gzipped; "-" is standard input. Errors are BadInput and name it.
class GzipInput {
 public:
  explicit GzipInput(const std::filesystem::path& path);

  /// Adds `bytes` more to `text`, unless the input ends first. Returns whether it did not.
  bool append_to(std::string& text, unsigned bytes);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace twinbench::io
