#pragma once

#include <cstdint>
#include <filesystem>
#include <opencv2/imgcodecs.hpp>
#include <string>
#include <vector>

namespace twinbench::io {

bool is_picture_name(const std::filesystem::path& path);

/// Throws BadInput if it is not.
void require_picture_name(const std::filesystem::path& path);

/// As cv::imread, but an unreadable or truncated file throws BadInput, which names it.
cv::Mat read_picture(const std::filesystem::path& path, int mode);

/// The same from a file's bytes.
cv::Mat decode_picture(std::string bytes, const std::string& name, int mode);

/// Grey or BGR, in the format of `extension`. Throws BadInput if the format cannot hold it.
std::vector<std::uint8_t> encode_picture(const cv::Mat& picture, const std::string& extension,
                                         const std::vector<int>& settings = {});

/// In the format of its extension, making its folder if need be.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

}  // namespace twinbench::io
