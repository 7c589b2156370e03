#pragma once

#include <cstdint>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>

#include "algorithms/common/frame_format.hpp"

namespace twinbench::io {

/// Frames as OpenCV delivers them. Errors are BadInput and name the source.
class Capture {
 public:
  Capture() = default;
  virtual ~Capture() = default;
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// In BGR. Empty at the end.
  virtual cv::Mat read() = 0;

  /// What a video's header promises, if it does.
  [[nodiscard]] virtual std::optional<std::uint64_t> frame_count() const = 0;
  [[nodiscard]] virtual std::optional<double> frames_per_second() const { return std::nullopt; }
};

/// A camera's number or device.
bool is_camera_name(const std::string& source);

/// A camera, which is asked for frames of `size`; a .bin file, or else any video or frame%04d.png
/// that OpenCV reads. A .bin file holds frames, height, width and channels as little-endian int32,
/// and then RGB or grey bytes.
std::unique_ptr<Capture> open_capture(const std::string& source,
                                      std::optional<FrameSize> size = std::nullopt);

/// A GStreamer pipeline, to which a sink is added if it has none. Throws Missing if it does not
/// start.
std::unique_ptr<Capture> open_pipeline(const std::string& description);

}  // namespace twinbench::io
