#include "io/feature_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"
#include "io/gzip_input.hpp"

namespace twinbench::io {
namespace {

std::string read_unzipped(const std::filesystem::path& path) {
  constexpr std::size_t most_gibibytes = 4;
  GzipInput input(path);
  std::string content;
  std::error_code a_pipe;
  const std::uintmax_t stored =
      std::filesystem::is_regular_file(path, a_pipe) ? std::filesystem::file_size(path) : 0;
  while (input.append_to(content, 1 << 18)) {
    if (std::max(content.size(), stored) > most_gibibytes << 30) {
      throw BadInput(
          fmt::format("{} is larger than the limit of {} GiB", path.string(), most_gibibytes));
    }
  }
  return content;
}

void check_header(double count, double length) {
  if (length != sizeof(Descriptor)) {
    throw BadInput(fmt::format("its descriptors have {} values, not 128", length));
  }
  if (count < 0 || count > most_features || count != std::floor(count)) {
    throw BadInput(fmt::format("it claims {} features; the limit is {}", count, most_features));
  }
}

/// Numbers separated by white space, however the lines are broken.
class Numbers {
 public:
  explicit Numbers(std::string_view text) : text_(without_byte_order_mark(text)) {}

  bool at_end() {
    while (place_ < text_.size() && is_space(text_[place_])) {
      ++place_;
    }
    return place_ == text_.size();
  }

  float next() {
    if (at_end()) {
      throw BadInput("it is cut short");
    }
    const std::size_t start = place_;
    while (place_ < text_.size() && !is_space(text_[place_])) {
      ++place_;
    }
    const std::string_view word = text_.substr(start, place_ - start);
    float value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc{} || end != word.end() || !std::isfinite(value)) {
      fail(fmt::format("'{:.20}' is not a finite number", word));
    }
    return value;
  }

  std::uint8_t next_byte() {
    const float value = next();
    if (value < 0 || value > 255 || value != std::floor(value)) {
      fail(fmt::format("descriptor values are whole numbers from 0 to 255, not {}", value));
    }
    return static_cast<std::uint8_t>(value);
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw BadInput(
        fmt::format("line {}: {}", 1 + std::ranges::count(text_.substr(0, place_), '\n'), cause));
  }

 private:
  static bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

  std::string_view text_;
  std::size_t place_ = 0;
};

Features parse_text(std::string_view text, bool lowe) {
  Numbers numbers(text);
  const float count = numbers.next();
  check_header(count, numbers.next());
  Features features;
  while (static_cast<float>(features.keypoints.size()) < count) {
    Keypoint point{numbers.next(), numbers.next(), numbers.next(), numbers.next()};
    if (lowe) {  // Row, then column, with pixel centres at integers.
      point = {point.y + 0.5F, point.x + 0.5F, point.scale, point.orientation};
    }
    features.keypoints.push_back(point);
    std::ranges::generate(features.descriptors.emplace_back(), [&] { return numbers.next_byte(); });
  }
  if (!numbers.at_end()) {
    numbers.fail(fmt::format("there is more than the {} features that the header gives", count));
  }
  return features;
}

/// Five words of header, five floats for each feature (x, y, colour, scale, angle), then the
/// descriptors.
Features parse_visual_sfm(std::string_view bytes) {
  const auto take = [&](void* to, std::size_t count) {
    if (bytes.size() < count) {
      throw BadInput("it is cut short");
    }
    std::copy_n(bytes.begin(), count, static_cast<char*>(to));
    bytes.remove_prefix(count);
  };
  std::array<std::int32_t, 5> header{};
  take(header.data(), sizeof header);
  const auto [name, version, count, floats, length] = header;
  check_header(count, length);
  if (floats != 5) {
    throw BadInput(fmt::format("its keypoints have {} values, not 5", floats));
  }
  Features features;
  for (int feature = 0; feature < count; ++feature) {
    std::array<float, 5> values{};
    take(values.data(), sizeof values);
    if (!std::isfinite(values[0] + values[1])) {
      throw BadInput(fmt::format("feature {} is not at a finite place", feature));
    }
    features.keypoints.push_back({values[0], values[1], values[3], values[4]});
  }
  features.descriptors.resize(count);
  take(features.descriptors.data(), count * sizeof(Descriptor));
  return features;
}

}  // namespace

Features read_features(const std::filesystem::path& path) {
  const std::string content = read_unzipped(path);
  try {
    return content.starts_with("SIFT") ? parse_visual_sfm(content)
                                       : parse_text(content, extension_of(path) != ".txt");
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("cannot read the features in {}: {}", path.string(), error.what()));
  }
}

}  // namespace twinbench::io
