#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "io/file.hpp"

namespace twinbench::io {

struct ColouredPoint {
  std::array<float, 3> place{};
  std::array<std::uint8_t, 3> rgb{};
};

/// A binary PLY file of points, written as they come, and whole or not at all.
class PlyWriter {
 public:
  explicit PlyWriter(const std::filesystem::path& path);

  void add(std::span<const ColouredPoint> points);
  void commit();

 private:
  OutputFile file_;
  std::uint64_t count_ = 0;
};

struct CloudSample {
  std::uint64_t total = 0;
  std::vector<ColouredPoint> points;
};

/// At most `most` points, evenly spaced, of a file that PlyWriter made. Throws BadInput.
CloudSample sample_ply(const std::filesystem::path& path, std::size_t most);

}  // namespace twinbench::io
