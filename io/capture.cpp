#include "io/capture.hpp"

#include <fmt/core.h>

#include <array>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>
#include <regex>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"

namespace twinbench::io {
namespace {

class RawCapture final : public Capture {
 public:
  explicit RawCapture(const std::filesystem::path& path) : file_(path) {
    std::array<std::int32_t, 4> header{};
    if (file_.read({reinterpret_cast<std::uint8_t*>(header.data()), sizeof header}) !=
        sizeof header) {
      throw BadInput(fmt::format("{} is too short for a header", file_.name()));
    }
    const auto [frames, height, width, channels] = header;
    const double bytes = sizeof header + 1.0 * frames * height * width * channels;
    const std::optional<std::uint64_t> size = file_.size();
    if (std::min({frames, height, width}) < 1 ||
        (channels != 1 && channels != 3 && channels != 4) ||
        (size && static_cast<double>(*size) != bytes)) {
      throw BadInput(fmt::format(
          "{}: its header ({} frames of {}x{}, {} channels) does not fit the file of {} bytes",
          file_.name(), frames, width, height, channels, size.value_or(0)));
    }
    validate_size(width, height);
    frames_ = frames;
    frame_.create(height, width, CV_8UC(channels));
  }

  cv::Mat read() override {
    if (read_ == frames_) {
      return {};
    }
    const std::span bytes(frame_.data, frame_.total() * frame_.channels());
    if (file_.read(bytes) != bytes.size()) {
      throw BadInput(fmt::format("{} ends in frame {} of {}", file_.name(), read_ + 1, frames_));
    }
    ++read_;
    cv::Mat bgr;
    cv::cvtColor(frame_, bgr, frame_.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_RGBA2BGR);
    return bgr;
  }

  [[nodiscard]] std::optional<std::uint64_t> frame_count() const override { return frames_; }

 private:
  InputFile file_;
  std::uint64_t frames_ = 0;
  std::uint64_t read_ = 0;
  cv::Mat frame_;
};

class OpenCvCapture final : public Capture {
 public:
  OpenCvCapture() {
    // Or each back end that is tried would print why it failed.
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  }

  void open_camera(const std::string& source, std::optional<FrameSize> size) {
    const bool opened = source.starts_with('/') ? capture_.open(source, cv::CAP_V4L2)
                                                : capture_.open(std::stoi(source));
    if (!opened) {
      throw Missing(fmt::format("the camera {} cannot be opened", source));
    }
    if (size) {
      capture_.set(cv::CAP_PROP_FRAME_WIDTH, size->width);
      capture_.set(cv::CAP_PROP_FRAME_HEIGHT, size->height);
    }
  }

  void open_pipeline(const std::string& description) {
    const bool has_sink = description.find("appsink") != std::string::npos;
    const char* const sink =
        " ! videoconvert ! video/x-raw,format=BGR ! appsink drop=true max-buffers=1";
    if (!capture_.open(description + (has_sink ? "" : sink), cv::CAP_GSTREAMER)) {
      throw Missing("the GStreamer pipeline does not start; gst-launch-1.0 will tell why");
    }
  }

  void open_file(const std::string& source) {
    if (source.find('%') == std::string::npos) {
      const InputFile readable(source);  // Says why not.
    }
    // An absolute path cannot be taken for a URL. The other back ends would search USB for it.
    const std::string path = std::filesystem::absolute(source);
    if (!capture_.open(path, cv::CAP_FFMPEG) && !capture_.open(path, cv::CAP_IMAGES)) {
      throw BadInput(fmt::format("{} is not a video that OpenCV can read", source));
    }
  }

  cv::Mat read() override {
    cv::Mat frame;
    capture_.read(frame);
    // A sequence of pictures comes as it was saved.
    if (frame.depth() == CV_16U) {
      frame.convertTo(frame, CV_8U, 1.0 / 257);
    }
    if (!frame.empty() && frame.channels() != 3) {
      cv::cvtColor(frame, frame, frame.channels() == 1 ? cv::COLOR_GRAY2BGR : cv::COLOR_BGRA2BGR);
    }
    return frame;
  }

  [[nodiscard]] std::optional<std::uint64_t> frame_count() const override {
    const double count = capture_.get(cv::CAP_PROP_FRAME_COUNT);
    return count >= 1 && count < 1e12 ? std::optional(static_cast<std::uint64_t>(count))
                                      : std::nullopt;
  }

  [[nodiscard]] std::optional<double> frames_per_second() const override {
    const double rate = capture_.get(cv::CAP_PROP_FPS);
    return rate > 0 && rate < 1e6 ? std::optional(rate) : std::nullopt;
  }

 private:
  cv::VideoCapture capture_;
};

}  // namespace

bool is_camera_name(const std::string& source) {
  return source.starts_with("/dev/v4l/") ||
         (source.size() < 20 && !std::filesystem::is_regular_file(source) &&
          std::regex_match(source, std::regex(R"((/dev/video)?\d{1,2})")));
}

std::unique_ptr<Capture> open_capture(const std::string& source, std::optional<FrameSize> size) {
  if (extension_of(source) == ".bin") {
    return std::make_unique<RawCapture>(source);
  }
  auto capture = std::make_unique<OpenCvCapture>();
  if (is_camera_name(source)) {
    capture->open_camera(source, size);
  } else {
    capture->open_file(source);
  }
  return capture;
}

std::unique_ptr<Capture> open_pipeline(const std::string& description) {
  auto capture = std::make_unique<OpenCvCapture>();
  capture->open_pipeline(description);
  return capture;
}

}  // namespace twinbench::io
