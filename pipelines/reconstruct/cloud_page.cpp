#include "pipelines/reconstruct/cloud_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/base64.hpp"
#include "io/template.hpp"

namespace twinbench::embedded {
std::string_view cloud_html();
std::string_view cloud_js();
}  // namespace twinbench::embedded

namespace twinbench::pipelines {
namespace {

using io::Json;

/// The page's coordinates: the cloud's middle is the origin, the cameras are 1 away from it, x is
/// to their right and y is their down.
class Stage {
 public:
  explicit Stage(const io::SparseModel& model) {
    std::vector<double> values(model.points.size());
    const auto median = [&] {
      std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
      return values.empty() ? 0 : values[values.size() / 2];
    };
    for (int axis = 0; axis < 3; ++axis) {
      std::ranges::transform(model.points, values.begin(),
                             [&](const io::ScenePoint& point) { return point.place[axis]; });
      middle_[axis] = median();
    }
    values.clear();
    cv::Matx33d sum = cv::Matx33d::zeros();
    for (const io::PlacedPhoto& photo : model.photos) {
      values.push_back(cv::norm(photo.centre() - middle_));
      sum += photo.rotation;
    }
    // The rotation nearest to the cameras' mean one.
    const cv::SVD parts(sum);
    const cv::Matx33d left = parts.u;
    const cv::Matx33d right = parts.vt;
    turn_ =
        left * cv::Matx33d::diag({1, 1, cv::determinant(left * right)}) * right * (1 / median());
  }

  cv::Vec3d operator()(const cv::Vec3d& point) const { return turn_ * (point - middle_); }

 private:
  cv::Vec3d middle_;
  cv::Matx33d turn_;
};

/// Ten bytes a point: x, y and z as 16-bit steps of 1/8192, then R, G, B and a spare one.
Json cloud_view(const char* name, const std::filesystem::path& file, const Stage& stage) {
  constexpr std::size_t most_points = 1'500'000;
  struct Packed {
    cv::Vec3s place;
    std::array<std::uint8_t, 4> colour;
  };
  const io::CloudSample sample = io::sample_ply(file, most_points);
  std::vector<Packed> packed;
  for (const auto& [place, rgb] : sample.points) {
    const cv::Vec3d steps = 8192 * stage({place[0], place[1], place[2]});
    if (cv::norm(steps, cv::NORM_INF) < INT16_MAX) {
      packed.push_back({steps, {rgb[0], rgb[1], rgb[2], 0}});
    }
  }
  return {{"name", name},
          {"count", packed.size() == sample.total
                        ? fmt::format("{} points", sample.total)
                        : fmt::format("{} of {} points", packed.size(), sample.total)},
          {"points", io::to_base64({reinterpret_cast<const std::uint8_t*>(packed.data()),
                                    packed.size() * sizeof(Packed)})}};
}

/// Its centre, and the corners of its picture a little way in front.
Json camera_view(const io::PlacedPhoto& photo, const Stage& stage) {
  const cv::Vec3d centre = stage(photo.centre());
  Json places = Json::array({centre.val});
  for (const auto& [x, y] : {std::pair(0, 0), {1, 0}, {1, 1}, {0, 1}}) {
    const cv::Vec3d ray(x * photo.size.width - photo.principal[0],
                        y * photo.size.height - photo.principal[1], photo.focal);
    places.push_back(
        (centre + 0.07 * cv::normalize(stage(photo.centre() + photo.rotation.t() * ray) - centre))
            .val);
  }
  return {{"name", photo.name}, {"places", places}};
}

}  // namespace

void write_cloud_page(const io::SparseModel& model, const ReconstructSummary& summary,
                      const std::filesystem::path& folder) {
  const Stage stage(model);
  Json cameras = Json::array();
  for (const io::PlacedPhoto& photo : model.photos) {
    cameras.push_back(camera_view(photo, stage));
  }
  Json clouds = Json::array();
  if (summary.dense_points) {
    clouds.push_back(cloud_view("Dense", folder / "dense.ply", stage));
  }
  clouds.push_back(cloud_view("Sparse", folder / "sparse.ply", stage));
  const Json view{
      {"placed", fmt::format("{} of {} photos placed", model.photos.size(), summary.photos)},
      {"error", fmt::format("{:.2f}", summary.reprojection_error)},
      {"unplaced", summary.unplaced},
      {"cameras", io::dump_json(cameras)},
      {"clouds", clouds},
      {"script", embedded::cloud_js()}};
  io::write_file(folder / "cloud.html", io::render(embedded::cloud_html(), view, io::Markup::html));
}

}  // namespace twinbench::pipelines
