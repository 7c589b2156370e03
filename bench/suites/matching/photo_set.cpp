#include "bench/suites/matching/photo_set.hpp"

#include <fmt/core.h>

#include <fstream>
#include <opencv2/imgproc.hpp>
#include <regex>

#include "algorithms/common/parallel.hpp"
#include "algorithms/common/random.hpp"
#include "algorithms/matching/sift.hpp"
#include "io/json_file.hpp"
#include "io/photo_folder.hpp"
#include "io/picture.hpp"

namespace twinbench::suites {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> list_photos(const bench::Job& job) {
  if (!fs::is_directory(job.path)) {
    return {job.path};
  }
  const std::regex wanted(job.parameters.at("photos").get<std::string>());
  std::vector<fs::path> photos;
  for (const io::FolderImage& image : io::list_images(job.path)) {
    if (!image.photo.empty() && std::regex_search(image.name, wanted)) {
      photos.push_back(image.photo);
    }
  }
  if (photos.empty()) {
    throw BadInput(
        fmt::format(R"({} holds no photo that the parameter "photos" matches)", job.path.string()));
  }
  return photos;
}

/// Strecha's format: K, distortion, the camera-to-world rotation, and the centre.
std::optional<cv::Matx34d> read_camera(const fs::path& photo) {
  std::ifstream file(photo.parent_path().parent_path() / "cameras" /
                     (photo.filename().string() + ".camera"));
  cv::Matx33d intrinsics;
  cv::Vec3d distortion;
  cv::Matx33d to_world;
  cv::Vec3d centre;
  for (const std::span<double> values : std::initializer_list<std::span<double>>{
           intrinsics.val, distortion.val, to_world.val, centre.val}) {
    for (double& value : values) {
      file >> value;
    }
  }
  const cv::Matx34d to_centre(1, 0, 0, -centre[0], 0, 1, 0, -centre[1], 0, 0, 1, -centre[2]);
  return file ? std::optional(intrinsics * to_world.t() * to_centre) : std::nullopt;
}

/// OpenCV's graf1.png and graf3.png come with the homography between them.
std::optional<cv::Matx33d> read_homography(const fs::path& photo) {
  const fs::path truth = photo.parent_path() / "H1to3p.xml";
  if (!fs::exists(truth) || (photo.stem() != "graf1" && photo.stem() != "graf3")) {
    return std::nullopt;
  }
  return photo.stem() == "graf1"
             ? cv::Matx33d::eye()
             : cv::Matx33d(cv::FileStorage(truth, cv::FileStorage::READ)["H13"].mat());
}

View view_of(const cv::Mat& grey, const bench::Job& job) {
  constexpr double thumbnail_side = 320;
  View view{.features = matching::extract_sift(
                grey, {.max_features = job.parameters.at("features").get<int>()}),
            .thumbnail_scale = std::min(1.0, thumbnail_side / std::max(grey.cols, grey.rows))};
  cv::resize(grey, view.thumbnail,
             {std::max(1, cvRound(grey.cols * view.thumbnail_scale)),
              std::max(1, cvRound(grey.rows * view.thumbnail_scale))},
             0, 0, cv::INTER_AREA);
  return view;
}

/// A turned, slanted window on 55% to 85% of the photo's width, in other light and with noise.
View warped_view(const cv::Mat& photo, const bench::Job& job, std::uint64_t seed) {
  const cv::Size size(1024, 768);
  Random random(seed);
  const auto uniform = [&](double low, double high) {
    return static_cast<float>(random.uniform(low, high));
  };
  const float width =
      static_cast<float>(std::min(photo.cols, photo.rows * 4 / 3)) * uniform(0.55, 0.85);
  const cv::Point2f centre{uniform(width / 2, static_cast<float>(photo.cols) - width / 2),
                           uniform(width * 3 / 8, static_cast<float>(photo.rows) - width * 3 / 8)};
  std::array<cv::Point2f, 4> from;
  cv::RotatedRect(centre, {width, width * 3 / 4}, uniform(-20, 20)).points(from.data());
  for (cv::Point2f& corner : from) {
    corner += cv::Point2f{uniform(-0.1, 0.1), uniform(-0.1, 0.1)} * width;
  }
  std::array<cv::Point2f, 4> to;
  cv::RotatedRect(cv::Point2f(size / 2), size, 0).points(to.data());
  const cv::Matx33d homography(cv::getPerspectiveTransform(from.data(), to.data()));

  cv::Mat grey;
  cv::warpPerspective(photo, grey, homography, size, cv::INTER_CUBIC);
  cv::Mat noise(size, CV_8U);
  random.fill({noise.data, noise.total()});
  cv::addWeighted(grey, random.uniform(0.8, 1.1), noise, 1.0 / 16, -8, grey);
  View view = view_of(grey, job);
  view.from_plane = homography;
  return view;
}

PhotoSet build(const bench::Job& job) {
  const std::vector<fs::path> photos = list_photos(job);
  const auto copies = job.parameters.at("views").get<std::size_t>();
  std::vector<cv::Mat> greys(photos.size());
  PhotoSet set(copies == 0 ? photos.size() : copies);
  parallel_for_each(photos.size(), [&](std::size_t photo) {
    const cv::Mat grey =
        io::read_picture(photos[photo], cv::IMREAD_GRAYSCALE | cv::IMREAD_IGNORE_ORIENTATION);
    if (copies != 0) {
      greys[photo] = grey;
      return;
    }
    set[photo] = view_of(grey, job);
    set[photo].camera = read_camera(photos[photo]);
    set[photo].from_plane = read_homography(photos[photo]);
  });
  parallel_for_each(copies, [&](std::size_t copy) {
    const std::size_t photo = copy * photos.size() / copies;
    set[copy] = warped_view(greys[photo], job, job.seed * 1000003 + copy);
    set[copy].plane = static_cast<int>(photo);
  });
  return set;
}

cv::Vec3d place_of(const View& view, std::uint32_t feature) {
  const Keypoint& point = view.features.keypoints[feature];
  return {point.x - 0.5, point.y - 0.5, 1};
}

cv::Matx33d fundamental_between(const cv::Matx34d& first, const cv::Matx34d& second) {
  const cv::Matx33d transfer = second.get_minor<3, 3>(0, 0) * first.get_minor<3, 3>(0, 0).inv();
  const cv::Matx31d epipole = second.col(3) - transfer * first.col(3);
  return cv::Matx33d(0, -epipole(2), epipole(1), epipole(2), 0, -epipole(0), -epipole(1),
                     epipole(0), 0) *
         transfer;
}

}  // namespace

std::shared_ptr<const PhotoSet> load_photo_set(const bench::Job& job) {
  static std::string kept_for;
  static std::shared_ptr<const PhotoSet> kept;
  const bench::Json& given = job.parameters;
  const std::string key = io::dump_json(
      {job.path.string(), job.seed, given.at("photos"), given.at("views"), given.at("features")});
  if (key != kept_for) {
    kept = std::make_shared<const PhotoSet>(build(job));
    kept_for = key;
  }
  return kept;
}

std::optional<std::size_t> count_confirmed(const View& first, const View& second,
                                           std::span<const Match> matches) {
  if (first.camera && second.camera) {
    const cv::Matx33d fundamental = fundamental_between(*first.camera, *second.camera);
    return std::ranges::count_if(matches, [&](Match match) {
      const cv::Vec3d line = fundamental * place_of(first, match.first);
      return std::abs(line.dot(place_of(second, match.second))) < 2 * std::hypot(line[0], line[1]);
    });
  }
  if (first.from_plane && second.from_plane && first.plane == second.plane) {
    const cv::Matx33d homography = *second.from_plane * first.from_plane->inv();
    return std::ranges::count_if(matches, [&](Match match) {
      const cv::Vec3d mapped = homography * place_of(first, match.first);
      return cv::norm(mapped / mapped[2] - place_of(second, match.second)) < 3;
    });
  }
  return std::nullopt;
}

}  // namespace twinbench::suites
