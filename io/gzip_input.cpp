#include "io/gzip_input.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "algorithms/common/errors.hpp"

namespace twinbench::io {

GzipInput::GzipInput(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose) {
  if (!file_) {
    throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  gzbuffer(file_.get(), 1 << 17);
}

bool GzipInput::append_to(std::string& text, unsigned bytes) {
  const std::size_t before = text.size();
  text.resize(before + bytes);
  const int count = gzread(file_.get(), &text[before], bytes);
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) {
    throw BadInput(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  if (status != Z_OK) {
    throw BadInput(fmt::format("{}: its compressed data is damaged or cut short", name_));
  }
  text.resize(before + count);
  return text.size() == before + bytes;
}

}  // namespace twinbench::io
