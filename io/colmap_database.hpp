#pragma once

#include <SQLiteCpp/Database.h>

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/common/features.hpp"
#include "algorithms/common/frame_format.hpp"

namespace twinbench::io {

/// COLMAP's database. New ones have the tables of COLMAP 3.8, which later versions complete for
/// themselves. Errors are SQLite::Exception, or BadInput for content that makes no sense.
class ColmapDatabase {
 public:
  struct Camera {
    FrameSize size;
    std::optional<double> focal_pixels;
    std::string identity;  ///< Images of one size with the same identity share a camera, unless it
                           ///< is empty.
  };

  struct Image {
    int id = 0;
    std::string name;
    int features = 0;
  };

  /// Two images' ids, the lower first.
  struct PairId {
    int first = 0;
    int second = 0;

    auto operator<=>(const PairId&) const = default;
  };

  /// Opens for writing, and creates the file if it is absent.
  explicit ColmapDatabase(const std::filesystem::path& path);

  /// What `start` wrote into the file; empty if it is not a database that twinbench made. Only
  /// reads.
  static std::string stamp_of(const std::filesystem::path& path);

  /// Whether the file has COLMAP's tables of images and features.
  [[nodiscard]] bool has_features() const;

  /// Creates the tables that are absent, empties those of matches, and notes which job this is.
  void start(const std::string& stamp);

  /// All that `work` writes reaches the file, or none of it does.
  void transaction(const std::function<void()>& work);

  void add_image(int id, const std::string& name, const Camera& camera, const Features& features);
  void add_pair(PairId pair, std::span<const Match> matches, const TwoViewGeometry& geometry);

  /// Makes the images whose camera nothing identifies share one for each size, or gives them their
  /// own back. Returns how many images that takes another's camera.
  int share_unknown_cameras(bool share);

  [[nodiscard]] std::vector<Image> images() const;
  /// Only the keypoints' places are read.
  [[nodiscard]] Features features(const Image& image) const;
  /// Ascending.
  [[nodiscard]] std::vector<PairId> matched_pairs() const;
  /// The pairs that have matches, ascending.
  void for_each_match_list(const std::function<void(PairId, std::span<const Match>)>& action) const;

  struct Totals {
    std::int64_t matches = 0;
    std::int64_t verified_pairs = 0;
    std::int64_t inliers = 0;
  };
  [[nodiscard]] Totals totals() const;

 private:
  std::int64_t camera_id(const Camera& camera);

  SQLite::Database database_;
};

}  // namespace twinbench::io
