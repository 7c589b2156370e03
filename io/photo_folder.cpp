#include "io/photo_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"
#include "io/picture.hpp"

namespace twinbench::io {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> visible_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.push_back(entry->path().lexically_relative(folder));
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The name without its feature extensions, if it has them. Folders of photos often hold notes, so
/// there a text file counts only if it is named after a photo.
std::optional<fs::path> feature_stem(fs::path file, bool among_photos) {
  const bool zipped = extension_of(file) == ".gz";
  if (zipped) {
    file.replace_extension();
  }
  const std::string extension = extension_of(file);
  file.replace_extension();
  if (extension == ".key" || extension == ".sift" ||
      (extension == ".txt" && !zipped && (is_picture_name(file) || !among_photos))) {
    return file;
  }
  return std::nullopt;
}

}  // namespace

bool naturally_before(const std::string& first, const std::string& second) {
  return strverscmp(first.c_str(), second.c_str()) < 0;
}

std::vector<FolderImage> list_images(const fs::path& folder) {
  const std::vector<fs::path> files = visible_files(folder);
  std::vector<FolderImage> photos;
  std::map<fs::path, fs::path> photo_named;  // With and without its extension.
  for (const fs::path& file : files) {
    if (is_picture_name(file)) {
      photos.push_back({file.string(), folder / file, {}});
      photo_named.emplace(file, file);
      photo_named.emplace(fs::path(file).replace_extension(), file);
    }
  }
  std::map<std::string, FolderImage> described;  // Of "a.key" and "a.key.gz", the first is read.
  for (const fs::path& file : files) {
    if (const auto stem = feature_stem(file, !photos.empty())) {
      FolderImage image{stem->string() + (is_picture_name(*stem) ? "" : ".jpg"), {}, folder / file};
      if (const auto photo = photo_named.find(*stem); photo != photo_named.end()) {
        image.name = photo->second.string();
        image.photo = folder / photo->second;
      }
      described.emplace(image.name, image);
    }
  }
  std::vector<FolderImage> images = described.empty() ? photos : std::vector<FolderImage>();
  for (const auto& [name, image] : described) {
    images.push_back(image);
  }
  std::ranges::sort(images, naturally_before, &FolderImage::name);
  return images;
}

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> pictures;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_picture_name(entry) && !entry.path().filename().string().starts_with('.')) {
      pictures.push_back(entry);
    }
  }
  if (pictures.empty()) {
    throw BadInput(fmt::format("{} holds no pictures", folder.string()));
  }
  std::ranges::sort(pictures, naturally_before);
  return pictures;
}

}  // namespace twinbench::io
