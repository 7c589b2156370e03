#include "pipelines/station/source.hpp"

#include <fmt/core.h>

#include <chrono>
#include <thread>

#include "algorithms/alignment/pictures.hpp"
#include "io/capture.hpp"
#include "io/photo_folder.hpp"
#include "io/picture.hpp"

namespace twinbench::station {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

NextFrame frames_of(const std::shared_ptr<io::Capture>& capture) {
  return [capture] {
    const cv::Mat frame = capture->read();
    return frame.empty() ? throw Missing("it has stopped giving pictures")
                         : alignment::to_grey(frame);
  };
}

class Pace {
 public:
  void wait(double seconds) {
    due_ = std::max(
        due_ + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds)),
        Clock::now());
    std::this_thread::sleep_until(due_);
  }

 private:
  Clock::time_point due_;
};

struct Video {
  std::string name;
  std::shared_ptr<io::Capture> capture = io::open_capture(name);
  Pace pace;

  cv::Mat operator()() {
    pace.wait(1 / std::clamp(capture->frames_per_second().value_or(25), 5.0, 120.0));
    if (const cv::Mat frame = capture->read(); !frame.empty()) {
      return alignment::to_grey(frame);
    }
    capture = io::open_capture(name);
    return frames_of(capture)();
  }
};

/// Shows each picture for a second. The folder is listed anew in each round.
struct Slides {
  fs::path folder;
  std::vector<fs::path> left;
  cv::Mat shown;
  int ticks = 0;
  Pace pace;

  cv::Mat operator()() {
    pace.wait(0.1);
    if (ticks++ % 10 == 0) {
      advance();
    }
    return shown;
  }

  /// Passes over what cannot be read, such as a file that is still being written, unless all is so.
  void advance() {
    for (bool whole_round = false;;) {
      if (left.empty()) {
        left = io::pictures_in(folder);
        std::ranges::reverse(left);
        whole_round = true;
      }
      const fs::path next = std::move(left.back());
      left.pop_back();
      try {
        shown =
            alignment::to_grey(io::read_picture(next, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR));
        return;
      } catch (const BadInput&) {
        if (whole_round && left.empty()) {
          throw;
        }
      }
    }
  }
};

}  // namespace

Source source_for(const std::string& name, std::optional<FrameSize> camera_size) {
  std::error_code not_a_path;
  if (fs::is_directory(name, not_a_path)) {
    Slides{name}.advance();
    return [name] { return Slides{name}; };
  }
  if (io::is_camera_name(name)) {
    return [=] { return frames_of(io::open_capture(name, camera_size)); };
  }
  if (!fs::exists(name, not_a_path) && name.find('!') != std::string::npos) {
    return [name] { return frames_of(io::open_pipeline(name)); };
  }
  if (io::open_capture(name)->read().empty()) {
    throw BadInput(fmt::format("{} has no frame that can be read", name));
  }
  return [name] { return Video{name}; };
}

}  // namespace twinbench::station
