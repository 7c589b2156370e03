#include "pipelines/reconstruct/views.hpp"

#include <algorithm>
#include <map>
#include <numbers>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>

#include "io/picture.hpp"

namespace twinbench::pipelines {
namespace {

/// A narrow angle gives poor depths, and a wide one few matches.
double usefulness(const cv::Vec3d& one_ray, const cv::Vec3d& other_ray) {
  const double degrees = std::atan2(cv::norm(one_ray.cross(other_ray)), one_ray.dot(other_ray)) *
                         180 / std::numbers::pi;
  constexpr double best = 8;
  const double away = (degrees - best) / (degrees < best ? 3 : 12);
  return std::exp(-away * away / 2);
}

View pinhole_of(const io::PlacedPhoto& photo, int longest) {
  const double scale = std::min(1.0, 1.0 * longest / std::max(photo.size.width, photo.size.height));
  const cv::Size size{std::max(cvRound(scale * photo.size.width), 1),
                      std::max(cvRound(scale * photo.size.height), 1)};
  const double across = 1.0 * size.width / photo.size.width;
  const double down = 1.0 * size.height / photo.size.height;
  return {size,
          {across * photo.focal, 0, across * photo.principal[0] - 0.5, 0, down * photo.focal,
           down * photo.principal[1] - 0.5, 0, 0, 1},
          photo.rotation,
          photo.centre()};
}

}  // namespace

std::vector<View> views_of(const io::SparseModel& model, int longest) {
  std::vector<View> views;
  views.reserve(model.photos.size());
  for (const io::PlacedPhoto& photo : model.photos) {
    views.push_back(pinhole_of(photo, longest));
  }
  std::vector<std::map<int, double>> scores(views.size());
  for (const io::ScenePoint& point : model.points) {
    for (const io::ScenePoint::Sighting& one : point.sightings) {
      views[one.photo].points.push_back(point.place);
      for (const io::ScenePoint::Sighting& other : point.sightings) {
        if (other.photo != one.photo) {
          scores[one.photo][other.photo] += usefulness(point.place - views[one.photo].centre,
                                                       point.place - views[other.photo].centre);
        }
      }
    }
  }
  constexpr std::size_t most_neighbours = 8;
  for (std::size_t index = 0; index < views.size(); ++index) {
    std::vector<int>& neighbours = views[index].neighbours;
    for (const auto& [other, score] : scores[index]) {
      neighbours.push_back(other);
    }
    std::ranges::stable_sort(neighbours, std::greater(),
                             [&](int other) { return scores[index][other]; });
    neighbours.resize(std::min(neighbours.size(), most_neighbours));
  }
  return views;
}

cv::Mat picture_of(const View& view, const io::PlacedPhoto& photo,
                   const std::filesystem::path& folder) {
  cv::Mat picture =
      io::read_picture(folder / photo.name, cv::IMREAD_COLOR | cv::IMREAD_IGNORE_ORIENTATION);
  cv::resize(picture, picture, view.size, 0, 0, cv::INTER_AREA);
  cv::Mat straight;
  cv::undistort(picture, straight, view.intrinsics, cv::Vec4d(photo.radial, 0, 0, 0));
  return straight;
}

}  // namespace twinbench::pipelines
