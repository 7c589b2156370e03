#include "io/picture.hpp"

#include <fmt/core.h>

#include <set>
#include <string_view>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"

namespace twinbench::io {
namespace {

/// OpenCV decodes a JPEG that is cut short without an error, and makes up the rest. The segments
/// before the scan are skipped because a thumbnail among them has an end marker of its own.
bool is_truncated_jpeg(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xD8")) {
    return false;
  }
  const auto at = [&](std::size_t offset) { return static_cast<std::uint8_t>(bytes[offset]); };
  constexpr std::uint8_t start_of_scan = 0xDA;
  std::size_t offset = 2;
  while (offset + 4 <= bytes.size() && at(offset) == 0xFF && at(offset + 1) != start_of_scan) {
    offset += at(offset + 1) == 0xFF ? 1 : 2 + 256 * at(offset + 2) + at(offset + 3);
  }
  return bytes.find("\xFF\xD9", offset) == std::string_view::npos;
}

}  // namespace

bool is_picture_name(const std::filesystem::path& path) {
  static const std::set<std::string> extensions{".bmp", ".jp2",  ".jpe", ".jpeg", ".jpg",
                                                ".pbm", ".pgm",  ".png", ".pnm",  ".ppm",
                                                ".tif", ".tiff", ".webp"};
  return extensions.contains(extension_of(path));
}

void require_picture_name(const std::filesystem::path& path) {
  if (!is_picture_name(path)) {
    throw BadInput(
        fmt::format("{} is not a picture's name, such as one ending in .png", path.string()));
  }
}

cv::Mat read_picture(const std::filesystem::path& path, int mode) {
  constexpr std::size_t most_bytes = std::size_t{2000} << 20;
  return decode_picture(read_file(path, most_bytes), path.string(), mode);
}

cv::Mat decode_picture(std::string bytes, const std::string& name, int mode) {
  if (is_truncated_jpeg(bytes)) {
    throw BadInput(fmt::format("{} is a JPEG file that has been cut short", name));
  }
  cv::Mat picture;
  try {
    if (!bytes.empty()) {
      picture = cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), mode);
    }
  } catch (const cv::Exception& error) {
    throw BadInput(fmt::format("{} cannot be decoded: {}", name, error.err));
  }
  if (picture.empty()) {
    throw BadInput(fmt::format("{} is not a picture, or is damaged or cut short", name));
  }
  return picture;
}

std::vector<std::uint8_t> encode_picture(const cv::Mat& picture, const std::string& extension,
                                         const std::vector<int>& settings) {
  std::vector<std::uint8_t> bytes;
  std::string cause = "the encoder failed";
  try {
    if (cv::imencode(extension, picture, bytes, settings)) {
      return bytes;
    }
  } catch (const cv::Exception& error) {
    cause = error.err;
  }
  throw BadInput(fmt::format("a {}x{} picture of {} channels cannot be written as {}: {}",
                             picture.cols, picture.rows, picture.channels(), extension, cause));
}

void write_picture(const std::filesystem::path& path, const cv::Mat& picture) {
  const std::string extension = extension_of(path);
  cv::Mat narrowed;
  // OpenCV would clip 16 bits to 8 for these formats, which leaves the picture white.
  if (picture.depth() == CV_16U && (extension.starts_with(".jp") || extension == ".bmp" ||
                                    extension == ".webp" || extension == ".pbm")) {
    cv::normalize(picture, narrowed, 0, 255, cv::NORM_MINMAX, CV_8U);
  }
  const std::vector<std::uint8_t> bytes =
      encode_picture(narrowed.empty() ? picture : narrowed, extension);
  if (path.has_parent_path()) {
    make_folder(path.parent_path());
  }
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace twinbench::io
