#include "io/colmap_model.hpp"

#include <fmt/core.h>

#include <map>
#include <opencv2/core/quaternion.hpp>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/frame_format.hpp"
#include "io/file.hpp"

namespace twinbench::io {
namespace {

/// Little-endian values, one after another. Nothing is allocated on the word of a count, so a
/// damaged one only runs into the end of the file.
class Values {
 public:
  explicit Values(const std::filesystem::path& path) : file_(path) {}

  template <typename T>
  T next() {
    T value{};
    require(file_.read({reinterpret_cast<std::uint8_t*>(&value), sizeof value}) == sizeof value,
            "it is cut short");
    return value;
  }

  template <int Count>
  cv::Vec<double, Count> numbers() {
    const cv::Vec<double, Count> values(next<std::array<double, Count>>().data());
    require(std::isfinite(values.dot(values)), "a number is not finite");
    return values;
  }

  std::string text() {
    std::string letters;
    while (const char letter = next<char>()) {
      letters += letter;
    }
    return letters;
  }

  void require(bool condition, const char* otherwise) const {
    if (!condition) {
      throw BadInput(fmt::format("{} cannot be read: {}", file_.name(), otherwise));
    }
  }

 private:
  InputFile file_;
};

std::map<std::uint32_t, PlacedPhoto> read_cameras(Values file) {
  std::map<std::uint32_t, PlacedPhoto> cameras;
  for (auto left = file.next<std::uint64_t>(); left > 0; --left) {
    PlacedPhoto& camera = cameras[file.next<std::uint32_t>()];
    constexpr int simple_radial = 2;
    file.require(file.next<std::int32_t>() == simple_radial, "a camera is not SIMPLE_RADIAL");
    const auto [width, height] = file.next<std::array<std::uint64_t, 2>>();
    file.require(std::min(width, height) > 0 && std::max(width, height) <= longest_side,
                 "a camera's size makes no sense");
    const cv::Vec4d parameters = file.numbers<4>();
    camera = {.size = {static_cast<int>(width), static_cast<int>(height)},
              .focal = parameters[0],
              .principal = {parameters[1], parameters[2]},
              .radial = parameters[3]};
  }
  return cameras;
}

struct Image {
  PlacedPhoto photo;
  std::vector<cv::Vec2d> keypoints;
  int place = 0;
};

std::map<std::uint32_t, Image> read_images(Values file,
                                           const std::map<std::uint32_t, PlacedPhoto>& cameras) {
  std::map<std::uint32_t, Image> images;
  for (auto left = file.next<std::uint64_t>(); left > 0; --left) {
    Image& image = images[file.next<std::uint32_t>()];
    const cv::Quatd turn(file.numbers<4>());
    const cv::Vec3d translation = file.numbers<3>();
    const auto camera = cameras.find(file.next<std::uint32_t>());
    file.require(camera != cameras.end() && turn.norm() > 0.5, "an image has no camera or pose");
    image.photo = camera->second;
    image.photo.rotation = turn.toRotMat3x3();
    image.photo.translation = translation;
    image.photo.name = file.text();
    for (auto keypoints = file.next<std::uint64_t>(); keypoints > 0; --keypoints) {
      image.keypoints.push_back(file.numbers<2>());
      file.next<std::uint64_t>();  // Its point's id.
    }
  }
  return images;
}

}  // namespace

cv::Vec2d PlacedPhoto::project(const cv::Vec3d& point) const {
  const cv::Vec3d seen = rotation * point + translation;
  const cv::Vec2d ideal{seen[0] / seen[2], seen[1] / seen[2]};
  return focal * (1 + radial * ideal.dot(ideal)) * ideal + principal;
}

double SparseModel::mean_reprojection_error() const {
  double sum = 0;
  double count = 0;
  for (const ScenePoint& point : points) {
    for (const auto& [photo, pixel] : point.sightings) {
      sum += cv::norm(photos[photo].project(point.place) - pixel);
      ++count;
    }
  }
  return count == 0 ? 0 : sum / count;
}

SparseModel read_colmap_model(const std::filesystem::path& folder) {
  std::map<std::uint32_t, Image> images =
      read_images(Values(folder / "images.bin"), read_cameras(Values(folder / "cameras.bin")));
  SparseModel model;
  for (auto& [id, image] : images) {
    image.place = static_cast<int>(model.photos.size());
    model.photos.push_back(image.photo);
  }
  Values file(folder / "points3D.bin");
  for (auto left = file.next<std::uint64_t>(); left > 0; --left) {
    file.next<std::uint64_t>();  // Its id.
    ScenePoint& point = model.points.emplace_back(
        ScenePoint{file.numbers<3>(), file.next<std::array<std::uint8_t, 3>>()});
    file.next<double>();  // Its error, which COLMAP does not always bring up to date.
    for (auto sightings = file.next<std::uint64_t>(); sightings > 0; --sightings) {
      const auto [id, keypoint] = file.next<std::array<std::uint32_t, 2>>();
      const auto image = images.find(id);
      file.require(image != images.end() && keypoint < image->second.keypoints.size(),
                   "a point is seen in an image or at a keypoint that is not there");
      point.sightings.push_back({image->second.place, image->second.keypoints[keypoint]});
    }
  }
  return model;
}

}  // namespace twinbench::io
