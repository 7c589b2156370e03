#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace twinbench::io {

/// One image of a folder: a photo, a file of features, or both.
struct FolderImage {
  std::string name;  ///< The photo's path from the folder, whether or not it is there.
  std::filesystem::path photo;
  std::filesystem::path features;
};

/// The images in a folder and those below it, in natural order, without hidden files. If there are
/// feature files, only their images count, because different programs' descriptors do not match.
std::vector<FolderImage> list_images(const std::filesystem::path& folder);

/// The pictures directly in a folder, likewise. Throws BadInput if there are none.
std::vector<std::filesystem::path> pictures_in(const std::filesystem::path& folder);

/// "2.jpg" comes before "10.jpg".
bool naturally_before(const std::string& first, const std::string& second);

}  // namespace twinbench::io
