#include <fmt/core.h>

#include <fstream>

#include "bench/datasets.hpp"
#include "io/colmap_model.hpp"
#include "io/picture.hpp"
#include "io/ply.hpp"
#include "io/process.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/room.hpp"

namespace twinbench::testing {
namespace {

/// The turn, scale and shift that take the first points nearest to the second.
class Similarity {
 public:
  Similarity(const std::vector<cv::Vec3d>& from, const std::vector<cv::Vec3d>& to)
      : from_(cv::mean(from).val), to_(cv::mean(to).val) {
    cv::Matx33d products = cv::Matx33d::zeros();
    double spread = 0;
    for (std::size_t index = 0; index < from.size(); ++index) {
      products += (to[index] - to_) * (from[index] - from_).t();
      spread += cv::norm(from[index] - from_, cv::NORM_L2SQR);
    }
    const cv::SVD parts(products);
    const cv::Matx33d left = parts.u;
    const cv::Matx33d right = parts.vt;
    const cv::Matx33d turn =
        left * cv::Matx33d::diag({1, 1, cv::determinant(left * right)}) * right;
    map_ = turn * (turn.dot(products) / spread);
  }

  cv::Vec3d operator()(const cv::Vec3d& point) const { return map_ * (point - from_) + to_; }

 private:
  cv::Vec3d from_;
  cv::Vec3d to_;
  cv::Matx33d map_;
};

class Reconstruct : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!io::find_program("colmap")) {
      GTEST_SKIP() << "COLMAP is not installed";
    }
  }

  /// Each photo's focal length is `zoom` more than the last one's.
  void photograph(int photos, double zoom = 0) {
    for (int photo = 0; photo < photos; ++photo) {
      const std::string name = fmt::format("room {}.png", photo);
      truth_[name] = {0.5 * photo - 1.2, photo % 2 == 0 ? -0.25 : 0.25, 0.2 * (photo % 3)};
      io::write_picture(folder_ / "photos" / name,
                        photograph_room(room_view(truth_[name], 500 + zoom * photo)).first);
    }
  }

  Outcome run(const std::string& options = "") {
    return shell(folder_, "twinbench reconstruct photos -o out " + options);
  }

  [[nodiscard]] Similarity expect_cameras_within(double distance) const {
    std::vector<cv::Vec3d> found;
    std::vector<cv::Vec3d> wanted;
    for (const io::PlacedPhoto& photo : io::read_colmap_model(folder_ / "out/sparse/0").photos) {
      found.push_back(photo.centre());
      wanted.push_back(truth_.at(photo.name));
    }
    EXPECT_EQ(found.size(), truth_.size());
    const Similarity fit(found, wanted);
    for (std::size_t index = 0; index < found.size(); ++index) {
      EXPECT_LT(cv::norm(fit(found[index]) - wanted[index]), distance);
    }
    return fit;
  }

  Scratch folder_;
  std::map<std::string, cv::Vec3d> truth_;
};

TEST_F(Reconstruct, PlacesThePhotosNamesTheStrayOneAndResumes) {
  photograph(6);
  io::write_picture(folder_ / "photos/<stray>.png", any_board(9));
  const Outcome sparse = run();
  ASSERT_EQ(sparse.status, 0) << sparse.err;
  EXPECT_THAT(sparse.out,
              AllOf(HasSubstr("6 of 7 photos placed"), HasSubstr("not placed: <stray>.png")));
  const std::string model = folder_.read("out/sparse/0/images.bin");

  const Outcome dense = run("--dense");
  EXPECT_THAT(dense.err, HasSubstr("Kept from an earlier run: matches, cameras\n"));
  EXPECT_TRUE(folder_.read("out/sparse/0/images.bin") == model);
  const Similarity fit = expect_cameras_within(0.02);
  const io::CloudSample cloud = io::sample_ply(folder_ / "out/dense.ply", 1000);
  EXPECT_GT(cloud.total, 80000);
  EXPECT_GT(std::ranges::count_if(cloud.points,
                                  [&](const io::ColouredPoint& point) {
                                    const cv::Vec3d place =
                                        fit({point.place[0], point.place[1], point.place[2]});
                                    return std::abs(place[2] + std::abs(place[0]) - 5) < 0.1;
                                  }),
            980);

  if (Browser::installed()) {
    const Browser browser(Browser::Kind::desktop);
    browser.open("file://" + (folder_ / "out/cloud.html").string());
    EXPECT_EQ(browser.evaluate("document.querySelector('li').textContent"), "<stray>.png");
    const cv::Mat before = browser.screenshot("cloud");
    browser.drag("canvas", {600, 400}, {700, 380});
    EXPECT_TRUE(eventually(
        [&] { return cv::countNonZero(browser.screenshot("cloud-turned") != before) > 20000; }));
  }

  // A dense cloud of other photos must not stay beside the new cameras.
  std::filesystem::remove(folder_ / "photos/<stray>.png");
  EXPECT_THAT(run().out, HasSubstr("6 of 6"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out/dense.ply"));
}

TEST_F(Reconstruct, PhotosOfOneSizeMayHaveDifferentLenses) {
  photograph(6, 50);
  ASSERT_EQ(run().status, 0);
  static_cast<void>(expect_cameras_within(0.05));
}

TEST_F(Reconstruct, SaysWhatIsWrongAndKeepsTheUsersOwnFiles) {
  io::write_picture(folder_ / "photos/a.png", any_board(1));
  EXPECT_THAT(run().err, HasSubstr("fewer than two"));
  io::write_picture(folder_ / "photos/b.png", any_board(2));
  const Outcome without = run("--colmap absent");
  EXPECT_EQ(without.status, 4);
  EXPECT_THAT(without.err, HasSubstr("apt install colmap"));
  folder_.write("out/sparse/0/cameras.bin", "mine");
  EXPECT_THAT(run().err, HasSubstr("would be replaced"));
  EXPECT_EQ(folder_.read("out/sparse/0/cameras.bin"), "mine");
  std::filesystem::remove_all(folder_ / "out/sparse");
  const Outcome unrelated = run();
  EXPECT_EQ(unrelated.status, 2);
  EXPECT_THAT(unrelated.err, HasSubstr("no two photos"));
}

TEST_F(Reconstruct, TheFountainsCamerasAreWithinACentimetre) {
  std::filesystem::path set;
  try {
    set = bench::find_in_dataset("fountain", "");
  } catch (const Missing& error) {
    GTEST_SKIP() << error.what();
  }
  for (const auto& entry : std::filesystem::directory_iterator(set / "cameras")) {
    std::ifstream file(entry.path());
    const std::vector<double> numbers(std::istream_iterator<double>(file), {});
    truth_[entry.path().stem()] = cv::Vec3d(&numbers.at(21));
  }
  std::filesystem::create_directory_symlink(std::filesystem::absolute(set / "images"),
                                            folder_ / "photos");
  ASSERT_EQ(run().status, 0);
  static_cast<void>(expect_cameras_within(0.01));
  EXPECT_LT(io::read_colmap_model(folder_ / "out/sparse/0").mean_reprojection_error(), 0.5);
}

}  // namespace
}  // namespace twinbench::testing
