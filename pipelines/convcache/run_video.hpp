#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/common/frame_format.hpp"
#include "algorithms/convcache/audit.hpp"

namespace twinbench::pipelines {

/// Paths that are empty are not used.
struct VideoOptions {
  std::string video;
  std::filesystem::path model;  ///< By default the published one.
  std::optional<FrameSize> size;
  // One value, or one for each channel: a byte b enters as (b - mean) / deviation.
  std::vector<double> mean;
  std::vector<double> deviation;
  /// By default fp64 for the published model, and else fp32.
  std::optional<convcache::Precision> precision;
  std::uint64_t frames = UINT64_MAX;
  float threshold = 0;
  double error_budget = 0;  ///< If above 0, the threshold is chosen to keep to it.
  std::filesystem::path output;
  std::filesystem::path picture;
  std::optional<Device> device;
  std::string variant;
  /// Is told the frames so far, and returns whether to go on.
  std::function<bool(std::uint64_t)> progress = [](std::uint64_t /*frames*/) { return true; };
};

struct VideoSummary {
  std::string variant;
  convcache::Precision precision = convcache::Precision::fp64;
  Shape input;
  std::uint64_t frames = 0;
  std::optional<std::uint64_t>
      promised_frames;  ///< If the video ended well before its header said.
  double network_seconds = 0;
  double total_seconds = 0;
  double recomputed_share = 0;
  float threshold = 0;  ///< The last one used.
  std::uint64_t audited_frames = 0;
  convcache::Error error;
  double worst_error = 0;
};

/// Memory does not depend on the length of the video. Throws BadInput.
VideoSummary run_video(const VideoOptions& options);

}  // namespace twinbench::pipelines
