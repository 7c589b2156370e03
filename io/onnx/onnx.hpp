#pragma once

#include <filesystem>
#include <optional>

#include "algorithms/common/frame_format.hpp"
#include "algorithms/common/network.hpp"

namespace twinbench::io {

/// The size of a model's input, whose shape must be batch, channels, height, width.
struct InputSize {
  FrameSize if_open;                ///< Where the model leaves it open.
  std::optional<FrameSize> forced;  ///< Whatever the model says.
};

/// Bytes enter as b / 255. Throws BadInput, which names every operator that is not supported.
Network read_onnx(const std::filesystem::path& path, const InputSize& size);

}  // namespace twinbench::io
