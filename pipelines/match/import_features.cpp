#include "pipelines/match/import_features.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "algorithms/common/parallel.hpp"
#include "io/exif.hpp"
#include "io/feature_file.hpp"
#include "io/picture.hpp"
#include "pipelines/match/host_memory.hpp"
#include "pipelines/match/memory_gate.hpp"
#include "pipelines/match/ranks.hpp"

namespace twinbench::pipelines {
namespace {

struct Imported {
  io::ColmapDatabase::Camera camera;
  Features features;
  std::string error;  ///< Why the image could not be read.

  void exchange(auto& wire) {
    wire(camera.size, camera.focal_pixels, camera.identity, features.keypoints,
         features.descriptors, error);
  }
};

struct Task {
  std::size_t place = 0;
  std::string photo;
  std::string features;

  [[nodiscard]] bool empty() const { return photo.empty() && features.empty(); }
  void exchange(auto& wire) { wire(place, photo, features); }
};

/// Without the photo, the features' extent is the best guess at its size.
FrameSize extent_of(const Features& features) {
  float width = 1;
  float height = 1;
  for (const Keypoint& point : features.keypoints) {
    width = std::clamp<float>(point.x, width, longest_side);
    height = std::clamp<float>(point.y, height, longest_side);
  }
  return {static_cast<int>(std::ceil(width)), static_cast<int>(std::ceil(height))};
}

Imported import_one(const Task& image, const MatchOptions& options, MemoryGate& gate) {
  Imported imported;
  if (!image.features.empty()) {
    imported.features = io::read_features(image.features);
    imported.camera.size = extent_of(imported.features);
  }
  if (!image.photo.empty()) {
    // COLMAP works on the picture as it is stored, however EXIF says to turn it.
    const cv::Mat grey =
        io::read_picture(image.photo, cv::IMREAD_GRAYSCALE | cv::IMREAD_IGNORE_ORIENTATION);
    const io::ExifCamera exif = io::read_exif_camera(image.photo, {grey.cols, grey.rows});
    imported.camera = {{grey.cols, grey.rows}, exif.focal_pixels, exif.identity};
    if (image.features.empty()) {
      imported.features = gate.with(sift_working_bytes(grey.size(), options.sift),
                                    [&] { return extract_sift(grey, options.sift); });
    }
  }
  if (options.single_camera) {
    imported.camera.identity = "single";
  }
  return imported;
}

/// On the first rank: hands out the images that the database lacks, and takes their features.
class ImageQueue {
 public:
  ImageQueue(std::span<const io::FolderImage> images, const MatchOptions& options,
             io::ColmapDatabase& database)
      : images_(images), options_(options), database_(database) {
    std::set<int> present;
    for (const io::ColmapDatabase::Image& image : database.images()) {
      present.insert(image.id);
    }
    for (int id = 1; id <= std::ssize(images); ++id) {
      if (!present.contains(id)) {
        ids_.push_back(id);
      }
    }
  }

  Task next() {
    const std::scoped_lock lock(mutex_);
    if (handed_out_ == ids_.size()) {
      return {};
    }
    const io::FolderImage& image = images_[ids_[handed_out_] - 1];
    return {handed_out_++, image.photo, image.features};
  }

  /// Images are stored in order, whichever finishes first, so that cameras get the same ids in
  /// every run.
  void put(std::size_t place, Imported imported) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(place, std::move(imported));
    for (; waiting_.contains(stored_); waiting_.erase(stored_++)) {
      const Imported& ready = waiting_.at(stored_);
      const int id = ids_[stored_];
      if (ready.error.empty()) {
        database_.transaction(
            [&] { database_.add_image(id, images_[id - 1].name, ready.camera, ready.features); });
      } else {
        unreadable.push_back(ready.error);
      }
    }
    options_.progress(fmt::format("features of {} of {} images",
                                  images_.size() - ids_.size() + stored_, images_.size()));
  }

  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  std::vector<std::string> unreadable;

 private:
  std::span<const io::FolderImage> images_;
  const MatchOptions& options_;
  io::ColmapDatabase& database_;
  std::vector<int> ids_;
  std::mutex mutex_;
  std::map<std::size_t, Imported> waiting_;
  std::size_t handed_out_ = 0;
  std::size_t stored_ = 0;
};

enum class Request : std::uint8_t { next, put };

/// The queue as the other ranks see it.
struct RemoteImageQueue {
  Ranks& ranks;

  Task next() { return unpack<Task>(ranks.ask(Phase::features, pack(Request::next))); }
  void put(std::size_t place, Imported imported) {
    ranks.ask(Phase::features, pack(Request::put, place, imported));
  }
};

Message answer(ImageQueue& queue, const Message& question) {
  Unpacker wire(question);
  if (wire.take<Request>() == Request::next) {
    return pack(queue.next());
  }
  const auto place = wire.take<std::size_t>();
  queue.put(place, wire.take<Imported>());
  return {};
}

void work_off(auto& queue, std::size_t threads, int local_ranks, const MatchOptions& options) {
  MemoryGate gate(host_memory_bytes() / 2 / local_ranks);
  parallel_for_each(threads, [&](std::size_t /*thread*/) {
    for (Task task = queue.next(); !task.empty(); task = queue.next()) {
      Imported imported;
      try {
        imported = import_one(task, options, gate);
      } catch (const BadInput& error) {
        imported.error = error.what();
      }
      queue.put(task.place, std::move(imported));
    }
  });
}

}  // namespace

std::vector<std::string> import_features(std::span<const io::FolderImage> images,
                                         const MatchOptions& options,
                                         io::ColmapDatabase& database) {
  ImageQueue queue(images, options, database);
  work_and_serve(
      options.ranks, Phase::features,
      [&] {
        work_off(queue, std::min<std::size_t>(queue.size(), cv::getNumThreads()),
                 ranks_on_this_host(options.ranks), options);
      },
      [&](const Message& question) { return answer(queue, question); });
  return queue.unreadable;
}

void help_import_features(const MatchOptions& options) {
  RemoteImageQueue queue{*options.ranks};
  work_off(queue, cv::getNumThreads(), queue.ranks.local_size(), options);
  options.ranks->leave(Phase::features);
}

}  // namespace twinbench::pipelines
