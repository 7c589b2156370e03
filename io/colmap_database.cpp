#include "io/colmap_database.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "algorithms/common/errors.hpp"

namespace twinbench::io {
namespace {

constexpr std::int64_t id_limit = 2147483647;

constexpr const char* tables = R"(
CREATE TABLE IF NOT EXISTS cameras (camera_id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  model INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL, params BLOB,
  prior_focal_length INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS images (image_id INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL,
  name TEXT NOT NULL UNIQUE, camera_id INTEGER NOT NULL, prior_qw REAL, prior_qx REAL, prior_qy REAL,
  prior_qz REAL, prior_tx REAL, prior_ty REAL, prior_tz REAL,
  FOREIGN KEY(camera_id) REFERENCES cameras(camera_id));
CREATE TABLE IF NOT EXISTS keypoints (image_id INTEGER PRIMARY KEY NOT NULL, rows INTEGER NOT NULL,
  cols INTEGER NOT NULL, data BLOB, FOREIGN KEY(image_id) REFERENCES images(image_id) ON DELETE CASCADE);
CREATE TABLE IF NOT EXISTS descriptors (image_id INTEGER PRIMARY KEY NOT NULL, rows INTEGER NOT NULL,
  cols INTEGER NOT NULL, data BLOB, FOREIGN KEY(image_id) REFERENCES images(image_id) ON DELETE CASCADE);
CREATE TABLE IF NOT EXISTS matches (pair_id INTEGER PRIMARY KEY NOT NULL, rows INTEGER NOT NULL,
  cols INTEGER NOT NULL, data BLOB);
CREATE TABLE IF NOT EXISTS two_view_geometries (pair_id INTEGER PRIMARY KEY NOT NULL,
  rows INTEGER NOT NULL, cols INTEGER NOT NULL, data BLOB, config INTEGER NOT NULL, F BLOB, E BLOB,
  H BLOB, qvec BLOB, tvec BLOB);
CREATE TABLE IF NOT EXISTS twinbench_job (stamp TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS twinbench_cameras (identity TEXT PRIMARY KEY, camera_id INTEGER NOT NULL);
DELETE FROM matches;
DELETE FROM two_view_geometries;
DELETE FROM twinbench_job;)";

/// Binds the values in order: a range of numbers as a blob, anything else as it is.
template <typename... Values>
void execute(const SQLite::Database& database, const char* sql, const Values&... values) {
  SQLite::Statement statement(database, sql);
  int place = 0;
  const auto bind = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
      statement.bind(++place, value);
    } else {
      statement.bindNoCopy(++place, static_cast<const void*>(value.data()),
                           static_cast<int>(std::span(value).size_bytes()));
    }
  };
  (bind(values), ...);
  statement.exec();
}

std::int64_t count_of(const auto& array) { return std::ssize(array); }

template <typename T>
std::vector<T> read_blob(const SQLite::Column& column) {
  std::vector<T> values(column.getBytes() / sizeof(T));
  if (!values.empty()) {
    std::memcpy(values.data(), column.getBlob(), values.size() * sizeof(T));
  }
  return values;
}

ColmapDatabase::PairId pair_of(const SQLite::Column& column) {
  const std::int64_t id = column.getInt64();
  return {static_cast<int>(id / id_limit), static_cast<int>(id % id_limit)};
}

}  // namespace

ColmapDatabase::ColmapDatabase(const std::filesystem::path& path)
    : database_(path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE) {
  // A rollback journal survives a kill, leaves one file, and unlike COLMAP's WAL writes new pages
  // once.
  database_.exec(
      "PRAGMA page_size = 32768; PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF;"
      "PRAGMA secure_delete = OFF; PRAGMA mmap_size = 1073741824");
}

std::string ColmapDatabase::stamp_of(const std::filesystem::path& path) {
  try {
    // Not read-only: after a kill, SQLite must first roll back what was half written.
    SQLite::Database database(path.string(), SQLite::OPEN_READWRITE);
    return database.execAndGet("SELECT stamp FROM twinbench_job").getString();
  } catch (const SQLite::Exception&) {
    return "";
  }
}

bool ColmapDatabase::has_features() const {
  SQLite::Statement query(
      database_,
      "SELECT COUNT(*) FROM sqlite_master WHERE name IN ('images', 'keypoints', 'descriptors')");
  return query.executeStep() && query.getColumn(0).getInt() == 3;
}

void ColmapDatabase::start(const std::string& stamp) {
  transaction([&] {
    database_.exec(tables);
    execute(database_, "INSERT INTO twinbench_job VALUES (?)", stamp);
  });
}

void ColmapDatabase::transaction(const std::function<void()>& work) {
  SQLite::Transaction open(database_);
  work();
  open.commit();
}

std::int64_t ColmapDatabase::camera_id(const Camera& camera) {
  const auto [width, height] = camera.size;
  const std::string identity = fmt::format("{}x{}|{}", width, height, camera.identity);
  SQLite::Statement known(database_, "SELECT camera_id FROM twinbench_cameras WHERE identity = ?");
  known.bind(1, identity);
  if (known.executeStep()) {
    return known.getColumn(0).getInt64();
  }
  // COLMAP's default model, SIMPLE_RADIAL, and its guess for an unknown focal length.
  constexpr int simple_radial = 2;
  const std::array parameters{camera.focal_pixels.value_or(1.2 * std::max(width, height)),
                              width / 2.0, height / 2.0, 0.0};
  execute(database_, "INSERT INTO cameras VALUES (NULL, ?, ?, ?, ?, ?)", simple_radial, width,
          height, parameters, camera.focal_pixels ? 1 : 0);
  const std::int64_t id = database_.getLastInsertRowid();
  if (!camera.identity.empty()) {
    execute(database_, "INSERT INTO twinbench_cameras VALUES (?, ?)", identity, id);
  }
  return id;
}

void ColmapDatabase::add_image(int id, const std::string& name, const Camera& camera,
                               const Features& features) {
  execute(database_, "INSERT INTO images (image_id, name, camera_id) VALUES (?, ?, ?)", id, name,
          camera_id(camera));
  execute(database_, "INSERT INTO keypoints VALUES (?, ?, 4, ?)", id, count_of(features.keypoints),
          features.keypoints);
  execute(database_, "INSERT INTO descriptors VALUES (?, ?, 128, ?)", id,
          count_of(features.descriptors), features.descriptors);
}

void ColmapDatabase::add_pair(PairId pair, std::span<const Match> matches,
                              const TwoViewGeometry& geometry) {
  enum Configuration : std::uint8_t { degenerate = 1, uncalibrated = 3, planar_or_panoramic = 6 };
  const int verified = geometry.planar ? planar_or_panoramic : uncalibrated;
  const std::int64_t id = id_limit * pair.first + pair.second;
  execute(database_, "INSERT INTO matches VALUES (?, ?, 2, ?)", id, count_of(matches), matches);
  const std::size_t stored = geometry.inliers.empty() ? 0 : geometry.fundamental.size();
  execute(database_,
          "INSERT INTO two_view_geometries (pair_id, rows, cols, data, config, F, H) VALUES (?, ?, "
          "2, ?, ?, ?, ?)",
          id, count_of(geometry.inliers), geometry.inliers,
          geometry.inliers.empty() ? degenerate : verified,
          std::span(geometry.fundamental).first(stored),
          std::span(geometry.homography).first(stored));
}

int ColmapDatabase::share_unknown_cameras(bool share) {
  int shared = 0;
  transaction([&] {
    database_.exec(R"(
        CREATE TABLE IF NOT EXISTS twinbench_own_cameras (image_id INTEGER PRIMARY KEY, own, shared);
        INSERT OR IGNORE INTO twinbench_own_cameras
          SELECT image_id, camera_id, MIN(camera_id) OVER (PARTITION BY width, height)
          FROM images JOIN cameras USING (camera_id)
          WHERE camera_id NOT IN (SELECT camera_id FROM twinbench_cameras))");
    execute(database_,
            "UPDATE images SET camera_id = IIF(?, shared, own) FROM twinbench_own_cameras AS known "
            "WHERE known.image_id = images.image_id",
            share ? 1 : 0);
    shared = database_.execAndGet("SELECT COUNT(*) FROM twinbench_own_cameras WHERE own != shared")
                 .getInt();
  });
  return shared;
}

std::vector<ColmapDatabase::Image> ColmapDatabase::images() const {
  SQLite::Statement query(
      database_,
      "SELECT image_id, name, descriptors.rows, keypoints.rows FROM images "
      "LEFT JOIN descriptors USING (image_id) LEFT JOIN keypoints USING (image_id)");
  std::vector<Image> found;
  while (query.executeStep()) {
    const Image& image = found.emplace_back(Image{
        query.getColumn(0).getInt(), query.getColumn(1).getString(), query.getColumn(2).getInt()});
    if (const int keypoints = query.getColumn(3).getInt();
        keypoints != image.features || keypoints < 0) {
      throw BadInput(fmt::format("the database has {} keypoints but {} descriptors for {}",
                                 keypoints, image.features, image.name));
    }
  }
  return found;
}

Features ColmapDatabase::features(const Image& image) const {
  SQLite::Statement query(database_,
                          "SELECT keypoints.cols, keypoints.data, descriptors.data FROM keypoints "
                          "JOIN descriptors USING (image_id) WHERE image_id = ?");
  query.bind(1, image.id);
  if (image.features == 0 || !query.executeStep()) {
    return {};
  }
  const std::int64_t columns = query.getColumn(0).getInt();
  const std::vector<float> values = read_blob<float>(query.getColumn(1));
  Features read{.descriptors = read_blob<Descriptor>(query.getColumn(2))};
  if (columns < 2 || std::ssize(values) != columns * image.features ||
      std::ssize(read.descriptors) != image.features) {
    throw BadInput(
        fmt::format("the features of {} in the database are not SIFT of 128 bytes, or are damaged",
                    image.name));
  }
  for (std::size_t first = 0; first < values.size(); first += columns) {
    read.keypoints.push_back({values[first], values[first + 1]});
  }
  return read;
}

std::vector<ColmapDatabase::PairId> ColmapDatabase::matched_pairs() const {
  SQLite::Statement query(database_, "SELECT pair_id FROM matches ORDER BY pair_id");
  std::vector<PairId> pairs;
  while (query.executeStep()) {
    pairs.push_back(pair_of(query.getColumn(0)));
  }
  return pairs;
}

void ColmapDatabase::for_each_match_list(
    const std::function<void(PairId, std::span<const Match>)>& action) const {
  SQLite::Statement query(database_,
                          "SELECT pair_id, data FROM matches WHERE rows > 0 ORDER BY pair_id");
  while (query.executeStep()) {
    action(pair_of(query.getColumn(0)), read_blob<Match>(query.getColumn(1)));
  }
}

ColmapDatabase::Totals ColmapDatabase::totals() const {
  SQLite::Statement query(database_,
                          "SELECT (SELECT SUM(rows) FROM matches), COUNT(*), SUM(rows) "
                          "FROM two_view_geometries WHERE rows > 0");
  query.executeStep();
  return {query.getColumn(0).getInt64(), query.getColumn(1).getInt64(),
          query.getColumn(2).getInt64()};
}

}  // namespace twinbench::io
