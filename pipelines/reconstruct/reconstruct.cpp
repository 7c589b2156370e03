#include "pipelines/reconstruct/reconstruct.hpp"

#include <SQLiteCpp/Exception.h>
#include <fmt/core.h>

#include <set>

#include "io/colmap_database.hpp"
#include "io/file.hpp"
#include "io/json_file.hpp"
#include "io/photo_folder.hpp"
#include "io/process.hpp"
#include "pipelines/reconstruct/cloud_page.hpp"
#include "pipelines/reconstruct/dense.hpp"
#include "pipelines/reconstruct/mapper.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;

/// Which job each result in the output folder belongs to. Results that it does not list are the
/// user's own, and are never replaced.
class Ledger {
 public:
  explicit Ledger(fs::path folder) : folder_(std::move(folder)) {
    if (fs::exists(file_)) {
      entries_ = io::read_json(file_, 1 << 20);
    }
    if (!entries_.is_object()) {
      throw BadInput(fmt::format("{} is damaged", file_.string()));
    }
  }

  void require_ours(const std::string& name) const {
    const fs::path path = folder_ / name;
    if (fs::exists(path) && !fs::is_empty(path) && !entries_.contains(name)) {
      throw BadInput(fmt::format(
          "{} was not made by twinbench and would be replaced; move it, or choose another folder",
          path.string()));
    }
  }

  /// Clears the way for a result of this job, and keeps one that is there. Returns whether one is.
  bool claim(const std::string& name, const std::string& job) {
    if (entries_.value(name, io::Json()) != job) {
      fs::remove_all(folder_ / name);
      entries_[name] = job;
      io::write_file(file_, io::dump_json(entries_, 1) + "\n");
    }
    return fs::exists(folder_ / name);
  }

  void discard_unless(const std::string& name, const std::string& job) {
    if (entries_.contains(name) && !io::plain_text(entries_.at(name)).starts_with(job)) {
      claim(name, job);
    }
  }

 private:
  fs::path folder_;
  fs::path file_ = folder_ / "twinbench.json";
  io::Json entries_ = io::Json::object();
};

void write_sparse_cloud(const io::SparseModel& model, const fs::path& path) {
  std::vector<io::ColouredPoint> points;
  for (const io::ScenePoint& point : model.points) {
    const cv::Vec3f place = point.place;
    points.push_back({{place[0], place[1], place[2]}, point.rgb});
  }
  io::PlyWriter file(path);
  file.add(points);
  file.commit();
}

std::vector<io::FolderImage> list_photos(const fs::path& folder) {
  if (!fs::is_directory(folder)) {
    throw BadInput(fmt::format("'{}' is not a folder of photos", folder.string()));
  }
  std::vector<io::FolderImage> images = io::list_images(folder);
  std::erase_if(images, [](const io::FolderImage& image) { return image.photo.empty(); });
  if (images.size() < 2) {
    throw BadInput(fmt::format("{} holds fewer than two photos", folder.string()));
  }
  return images;
}

class Reconstruction {
 public:
  explicit Reconstruction(const ReconstructOptions& options) : options_(options) {
    for (const char* const name : {"sparse", "sparse.ply", "cloud.html"}) {
      ledger_.require_ours(name);
    }
    if (options.dense) {
      ledger_.require_ours("depth");
      ledger_.require_ours("dense.ply");
    }
  }

  ReconstructSummary run() {
    const std::optional<fs::path> colmap = io::find_program(options_.colmap);
    if (!colmap) {
      throw Missing(fmt::format(
          "the program '{}' was not found. On Debian and Ubuntu: sudo apt install colmap. Or name "
          "yours with --colmap",
          options_.colmap));
    }
    if (is_matched(options_.match)) {
      summary_.reused.emplace_back("matches");
    } else {
      summary_.unreadable = match_folder(options_.match).unreadable;
    }
    const io::FolderLock lock(output_);
    ledger_ = Ledger(output_);
    job_ = io::ColmapDatabase::stamp_of(output_ / "database.db");
    link_photos();
    const io::SparseModel model = make_sparse(*colmap);
    describe(model);
    if (options_.dense) {
      make_dense(model);
    }
    ledger_.claim("cloud.html", job_);
    write_cloud_page(model, summary_, output_);
    return summary_;
  }

 private:
  /// Other tools look for the photos in the workspace.
  void link_photos() const {
    const fs::path link = output_ / "images";
    std::error_code no_links_here;
    if (fs::is_symlink(link) && !fs::equivalent(link, options_.match.input, no_links_here)) {
      fs::remove(link);
    }
    fs::create_directory_symlink(fs::canonical(options_.match.input), link, no_links_here);
  }

  io::SparseModel make_sparse(const fs::path& colmap) {
    for (const char* const name : {"depth", "dense.ply", "sparse.ply", "cloud.html"}) {
      ledger_.discard_unless(name, job_);
    }
    if (ledger_.claim("sparse", job_) && !fs::is_empty(output_ / "sparse")) {
      summary_.reused.emplace_back("cameras");
    } else {
      // A new model has a frame of its own, in which nothing made from an earlier one fits.
      ledger_.discard_unless("depth", "none");
      ledger_.discard_unless("dense.ply", "none");
      run_mapper(colmap, options_.match);
    }
    io::SparseModel model = io::read_colmap_model(output_ / "sparse/0");
    ledger_.claim("sparse.ply", job_);
    write_sparse_cloud(model, output_ / "sparse.ply");
    return model;
  }

  void describe(const io::SparseModel& model) {
    std::set<std::string> placed;
    for (const io::PlacedPhoto& photo : model.photos) {
      placed.insert(photo.name);
    }
    for (const io::FolderImage& image : photos_) {
      if (!placed.contains(image.name)) {
        summary_.unplaced.push_back(image.name);
      }
    }
    while (fs::exists(output_ / "sparse" / std::to_string(summary_.further_models + 1))) {
      ++summary_.further_models;
    }
    summary_.photos = photos_.size();
    summary_.sparse_points = model.points.size();
    summary_.reprojection_error = model.mean_reprojection_error();
  }

  void make_dense(const io::SparseModel& model) {
    const std::string job = fmt::format("{}:{}", job_, options_.dense_size);
    if (ledger_.claim("dense.ply", job)) {
      summary_.reused.emplace_back("dense cloud");
    } else {
      ledger_.claim("depth", job);
      write_dense_cloud(model, options_);
    }
    summary_.dense_points = io::sample_ply(output_ / "dense.ply", 0).total;
  }

  const ReconstructOptions& options_;
  const fs::path& output_ = options_.match.output;
  std::vector<io::FolderImage> photos_ = list_photos(options_.match.input);
  Ledger ledger_{output_};
  std::string job_;
  ReconstructSummary summary_;
};

}  // namespace

ReconstructSummary reconstruct(const ReconstructOptions& options) {
  try {
    return Reconstruction(options).run();
  } catch (const SQLite::Exception& error) {
    throw BadInput(
        fmt::format("{}: {}", (options.match.output / "database.db").string(), error.what()));
  }
}

}  // namespace twinbench::pipelines
