#include "io/ply.hpp"

#include <fmt/core.h>

#include <cstring>

#include "algorithms/common/errors.hpp"

namespace twinbench::io {
namespace {

constexpr std::size_t point_bytes = 15;

/// A comment pads it to one length, so it can be written again once the count is known.
std::string header_for(std::uint64_t count) {
  const std::string number = std::to_string(count);
  return fmt::format(
      "ply\nformat binary_little_endian 1.0\ncomment twinbench{:.<{}}\nelement vertex {}\n"
      "property float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
      "", 20 - number.size(), number);
}

}  // namespace

PlyWriter::PlyWriter(const std::filesystem::path& path) : file_(path) {
  file_.write(header_for(0));
}

void PlyWriter::add(std::span<const ColouredPoint> points) {
  std::vector<std::uint8_t> bytes(points.size() * point_bytes);
  for (std::size_t index = 0; index < points.size(); ++index) {
    std::memcpy(&bytes[index * point_bytes], &points[index], point_bytes);
  }
  file_.write(bytes);
  count_ += points.size();
}

void PlyWriter::commit() {
  file_.seek(0);
  file_.write(header_for(count_));
  file_.commit();
}

CloudSample sample_ply(const std::filesystem::path& path, std::size_t most) {
  InputFile file(path);
  std::string header = header_for(0);
  file.read({reinterpret_cast<std::uint8_t*>(header.data()), header.size()});
  CloudSample sample{(file.size().value_or(0) - header.size()) / point_bytes};
  if (header != header_for(sample.total)) {
    throw BadInput(
        fmt::format("{} has been changed; remove it to have it made again", file.name()));
  }
  for (std::uint64_t index = 0; index < sample.total && sample.points.size() < most; ++index) {
    ColouredPoint point;
    file.read({reinterpret_cast<std::uint8_t*>(&point), point_bytes});
    if ((index + 1) * most / sample.total > sample.points.size()) {
      sample.points.push_back(point);
    }
  }
  return sample;
}

}  // namespace twinbench::io
