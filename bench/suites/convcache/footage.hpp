#pragma once

#include <memory>
#include <vector>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/frame_format.hpp"
#include "algorithms/common/network.hpp"
#include "bench/suite.hpp"

namespace twinbench::suites {

/// A clip as a network takes it, pinned if there is a GPU.
struct Footage {
  FrameSize source;
  std::vector<Bytes> storage;
  std::vector<const std::uint8_t*> frames;
  std::string hash;
};

/// Of the file's frames, or of a generator's by default.
FrameSize source_size(const bench::Job& job);

/// The last one is kept, since the points of a sweep often share it.
std::shared_ptr<const Footage> load_footage(const bench::Job& job, Shape input);

}  // namespace twinbench::suites
