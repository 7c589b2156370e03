#include "pipelines/reconstruct/dense.hpp"

#include <fmt/core.h>

#include <mutex>
#include <opencv2/imgproc.hpp>

#include "algorithms/common/parallel.hpp"
#include "io/file.hpp"
#include "io/ply.hpp"
#include "pipelines/reconstruct/stereo.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;

bool agree(double depth, double other) { return std::abs(depth - other) < 0.004 * depth; }

std::span<std::uint8_t> bytes_of(const cv::Mat1f& depth) {
  return {depth.data, depth.total() * sizeof(float)};
}

/// A view's depths, and the way between its pixels and the world.
class DepthMap {
 public:
  DepthMap(const View& view, const fs::path& file)
      : depths(view.size),
        centre_(view.centre),
        to_pixel_(view.intrinsics * view.rotation),
        to_ray_(to_pixel_.inv()) {
    if (io::InputFile(file).read(bytes_of(depths)) != bytes_of(depths).size()) {
      throw BadInput(
          fmt::format("{} is cut short; remove it to have it made again", file.string()));
    }
  }

  [[nodiscard]] cv::Vec3d point_at(cv::Point pixel) const {
    return centre_ + depths(pixel) * (to_ray_ * cv::Vec3d(pixel.x, pixel.y, 1));
  }

  /// The pixel whose depth confirms the point, if one does.
  [[nodiscard]] std::optional<cv::Point> confirms(const cv::Vec3d& point) const {
    const cv::Vec3d seen = to_pixel_ * (point - centre_);
    const cv::Point2d place(seen[0] / seen[2] + 0.5, seen[1] / seen[2] + 0.5);
    if (!cv::Rect2d(0, 0, depths.cols, depths.rows).contains(place)) {
      return std::nullopt;
    }
    const cv::Point pixel(cvFloor(place.x), cvFloor(place.y));
    return agree(depths(pixel), seen[2]) ? std::optional(pixel) : std::nullopt;
  }

  cv::Mat1f depths;

 private:
  cv::Vec3d centre_;
  cv::Matx33d to_pixel_;
  cv::Matx33d to_ray_;
};

class DenseCloud {
 public:
  DenseCloud(const io::SparseModel& model, const ReconstructOptions& options)
      : model_(model), options_(options.match), views_(views_of(model, options.dense_size)) {}

  void write() {
    io::make_folder(options_.output / "depth");
    std::mutex telling;
    std::size_t finished = 0;
    parallel_for_each(views_.size(), [&](std::size_t index) {
      if (!fs::exists(depth_file(index))) {
        const cv::Mat1f depth = measure_depth(index);
        io::OutputFile file(depth_file(index));
        file.write(bytes_of(depth));
        file.commit();
      }
      const std::scoped_lock lock(telling);
      options_.progress(fmt::format("depths of {} of {} photos", ++finished, views_.size()));
    });

    io::PlyWriter cloud(options_.output / "dense.ply");
    const std::size_t at_once = cv::getNumThreads();
    for (std::size_t first = 0; first < views_.size(); first += at_once) {
      options_.progress(fmt::format("points of {} of {} photos", first, views_.size()));
      std::vector<std::vector<io::ColouredPoint>> points(std::min(at_once, views_.size() - first));
      parallel_for_each(points.size(),
                        [&](std::size_t place) { points[place] = fuse(first + place); });
      std::ranges::for_each(points, [&](const auto& some) { cloud.add(some); });
    }
    cloud.commit();
    fs::remove_all(options_.output / "depth");
  }

 private:
  [[nodiscard]] fs::path depth_file(std::size_t index) const {
    return options_.output / "depth" / fmt::format("{}.f32", index);
  }

  [[nodiscard]] cv::Mat picture(std::size_t index) const {
    return picture_of(views_[index], model_.photos[index], options_.input);
  }

  [[nodiscard]] cv::Mat grey(std::size_t index) const {
    cv::Mat converted;
    cv::cvtColor(picture(index), converted, cv::COLOR_BGR2GRAY);
    return converted;
  }

  /// From its two best neighbours, each of which sees some of what is hidden from the other.
  [[nodiscard]] cv::Mat1f measure_depth(std::size_t index) const {
    const View& view = views_[index];
    const cv::Mat own = grey(index);
    cv::Mat1f depth(view.size, 0);
    int partners = 0;
    for (auto other = view.neighbours.begin(); other != view.neighbours.end() && partners < 2;
         ++other) {
      const cv::Mat1f found = stereo_depth(view, own, views_[*other], grey(*other));
      partners += found.empty() ? 0 : 1;
      std::ranges::transform(std::span(reinterpret_cast<const float*>(found.data), found.total()),
                             std::span(depth.ptr<float>(), depth.total()), depth.ptr<float>(),
                             [](float later, float earlier) {
                               if (later == 0 || earlier == 0) {
                                 return later + earlier;
                               }
                               return agree(earlier, later) ? (earlier + later) / 2 : 0;
                             });
    }
    return depth;
  }

  /// A point comes from the first of the views that agree on it, so that it is not given again.
  [[nodiscard]] std::vector<io::ColouredPoint> fuse(std::size_t index) const {
    const View& view = views_[index];
    const DepthMap own(view, depth_file(index));
    std::vector<DepthMap> others;
    others.reserve(view.neighbours.size());
    for (const int other : view.neighbours) {
      others.emplace_back(views_[other], depth_file(other));
    }
    const cv::Mat3b colours = picture(index);
    const int needed = views_.size() > 2 ? 3 : 2;
    std::vector<io::ColouredPoint> points;
    for (int place = 0; place < view.size.area(); ++place) {
      const cv::Point pixel(place % view.size.width, place / view.size.width);
      const cv::Vec3d point = own.point_at(pixel);
      cv::Vec3d sum = point;
      int agreeing = own.depths(pixel) > 0 ? 1 : 0;
      for (std::size_t other = 0; other < others.size() && agreeing > 0; ++other) {
        if (const std::optional<cv::Point> there = others[other].confirms(point)) {
          sum += others[other].point_at(*there);
          agreeing = std::cmp_less(view.neighbours[other], index) ? 0 : agreeing + 1;
        }
      }
      if (agreeing >= needed) {
        const cv::Vec3f mean = sum / agreeing;
        const cv::Vec3b& bgr = colours(pixel);
        points.push_back({{mean[0], mean[1], mean[2]}, {bgr[2], bgr[1], bgr[0]}});
      }
    }
    return points;
  }

  const io::SparseModel& model_;
  const MatchOptions& options_;
  std::vector<View> views_;
};

}  // namespace

void write_dense_cloud(const io::SparseModel& model, const ReconstructOptions& options) {
  DenseCloud(model, options).write();
}

}  // namespace twinbench::pipelines
