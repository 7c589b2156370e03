// HoughLinesPointSet runs on one thread, and its inner loop goes from angle to angle. So each call
// gets a few angles, whose rows then stay in the cache, and the calls are dealt out to all cores.

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "algorithms/common/host_device.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"
#include "bench/suites/hough/peers.hpp"

namespace twinbench::suites {
namespace {

class OpenCvHistogrammer final : public hough::Histogrammer {
 public:
  explicit OpenCvHistogrammer(const hough::Binning& binning) : binning_(binning) {}

  void run(Stream stream, const Events& events, void* cells) override {
    run_stage(stream, "vote", [&] {
      for (int event = 0; event < events.size(); ++event) {
        static_cast<unsigned*>(cells)[event * binning_.cells()] = highest_count(events, event);
      }
    });
  }

 private:
  unsigned highest_count(const Events& events, int event) {
    points_.clear();
    for (int hit = events.starts[event]; hit < events.starts[event + 1]; ++hit) {
      const cv::Point2f point(events.x[hit], -events.y[hit]);
      if (point != cv::Point2f()) {
        points_.push_back(point / point.dot(point));
      }
    }
    constexpr int angles_a_call = 8;  // The fastest of 2 to 32.
    std::vector<unsigned> highest(divide_up(binning_.angles, angles_a_call));
    parallel_for_each(points_.empty() ? 0 : highest.size(), [&](std::size_t call) {
      const int first = static_cast<int>(call) * angles_a_call;
      const int end = std::min(first + angles_a_call, binning_.angles);
      constexpr double radian = std::numbers::pi / 180;
      std::vector<cv::Vec3d> lines;
      // OpenCV rounds to the nearest bin, so its range starts at the middle of our first.
      cv::HoughLinesPointSet(points_, lines, 1, 0, binning_.r(0), binning_.r(binning_.r_bins - 1),
                             binning_.r_width(), binning_.angle(first) * radian,
                             binning_.angle(end) * radian, binning_.angle_step * radian);
      highest[call] = lines.empty() ? 0 : static_cast<unsigned>(lines.front()[0]);
    });
    return std::ranges::max(highest);
  }

  hough::Binning binning_;
  std::vector<cv::Point2f> points_;
};

}  // namespace

std::unique_ptr<hough::Histogrammer> make_opencv_histogrammer(const hough::Binning& binning,
                                                              const std::vector<int>& /*starts*/) {
  return std::make_unique<OpenCvHistogrammer>(binning);
}

}  // namespace twinbench::suites
