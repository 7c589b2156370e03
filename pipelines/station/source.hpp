#pragma once

#include <functional>
#include <memory>
#include <opencv2/core.hpp>
#include <optional>
#include <string>

#include "algorithms/common/frame_format.hpp"

namespace twinbench::station {

/// Waits for the next frame, which is grey. Throws if the source has dropped out.
using NextFrame = std::function<cv::Mat()>;

/// Connects, as often as is needed. Throws if it cannot.
using Source = std::function<NextFrame()>;

/// A camera's number or device, a GStreamer pipeline, a video or a folder of pictures. Videos and
/// folders go round and round. Throws BadInput for a file or folder that cannot be used.
Source source_for(const std::string& name, std::optional<FrameSize> camera_size);

}  // namespace twinbench::station
