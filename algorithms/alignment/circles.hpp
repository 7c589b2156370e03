#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "algorithms/alignment/locator.hpp"
#include "algorithms/common/host_device.hpp"

/// The arithmetic that the published search's CPU and GPU variants share.
namespace twinbench::alignment {

/// A window with a margin, copied out of the scene so that no later read needs a check.
struct Cutout {
  Rect window;
  int margin = 0;  ///< In cells.

  constexpr Cutout(Rect searched, int radius_in_cells)
      : window(searched), margin(radius_in_cells + 1) {}

  [[nodiscard]] constexpr int across() const { return divide_up(window.width, cell_side); }
  [[nodiscard]] constexpr int down() const { return divide_up(window.height, cell_side); }
  [[nodiscard]] constexpr int cells() const { return across() * down(); }
  [[nodiscard]] constexpr int mean_pitch() const { return across() + 2 * margin; }
  [[nodiscard]] constexpr int mean_rows() const { return down() + 2 * margin; }
  [[nodiscard]] constexpr int means() const { return mean_pitch() * mean_rows(); }
  [[nodiscard]] constexpr int pixel_pitch() const { return mean_pitch() * cell_side; }
  [[nodiscard]] constexpr int pixels() const { return means() * cell_side * cell_side; }

  /// Of a pixel of the window.
  [[nodiscard]] constexpr int pixel_index(int x, int y) const {
    return (y + margin * cell_side) * pixel_pitch() + x + margin * cell_side;
  }

  /// Copies one cell, counted from the margin's corner, and writes its mean.
  constexpr void cut(Picture scene, int column, int row, std::uint8_t* pixels,
                     std::uint8_t* means) const {
    const int left = (column - margin) * cell_side;
    const int top = (row - margin) * cell_side;
    int sum = cell_side * cell_side / 2;
    for (int y = top; y < top + cell_side; ++y) {
      for (int x = left; x < left + cell_side; ++x) {
        const int grey = scene.at(window.x + x, window.y + y);
        pixels[pixel_index(x, y)] = static_cast<std::uint8_t>(grey);
        sum += grey;
      }
    }
    means[row * mean_pitch() + column] = static_cast<std::uint8_t>(sum / (cell_side * cell_side));
  }
};

/// Sums of the powers 0 to 4 of some grey levels.
struct PowerSums {
  std::array<std::uint64_t, 5> sums{};

  constexpr void add(std::uint32_t grey) {
    std::uint32_t power = 1;
    for (std::uint64_t& sum : sums) {
      sum += power;
      power *= grey;
    }
  }
};

/// Half the width of a disc's row.
TWINBENCH_HOST_DEVICE inline int half_chord(int radius, int dy) {
  return static_cast<int>(std::sqrt(static_cast<float>(radius * radius - dy * dy)));
}

TWINBENCH_HOST_DEVICE inline PowerSums disc_sums(const std::uint8_t* centre, int pitch,
                                                 int radius) {
  PowerSums sums;
  for (int dy = -radius; dy <= radius; ++dy) {
    const int half = half_chord(radius, dy);
    for (int dx = -half; dx <= half; ++dx) {
      sums.add(centre[dy * pitch + dx]);
    }
  }
  return sums;
}

using Signature = std::array<double, 3>;

TWINBENCH_HOST_DEVICE inline Signature signature_of(const PowerSums& powers) {
  const auto raw = [&](int power) {
    return static_cast<double>(powers.sums[power]) / static_cast<double>(powers.sums[0]);
  };
  const double mean = raw(1);
  const double second = raw(2) - mean * mean;
  if (second < 1e-6) {
    return {};
  }
  const double third = raw(3) - mean * (3 * raw(2) - 2 * mean * mean);
  const double fourth = raw(4) - mean * (4 * raw(3) - mean * (6 * raw(2) - 3 * mean * mean));
  const double deviation = std::sqrt(second);
  return {deviation / mean, std::cbrt(third) / deviation,
          std::sqrt(std::sqrt(std::abs(fourth))) / deviation};
}

TWINBENCH_HOST_DEVICE inline double similarity_of(const Signature& a, const Signature& b) {
  double squares = 0;
  for (std::size_t index = 0; index < a.size(); ++index) {
    squares += (a[index] - b[index]) * (a[index] - b[index]);
  }
  return 1 / (1 + std::sqrt(squares));
}

constexpr bool is_candidate(const Cutout& cutout, const double* similarities, int column, int row) {
  double sum = 0;
  int count = 0;
  for (int y = std::max(row - threshold_reach, 0);
       y <= std::min(row + threshold_reach, cutout.down() - 1); ++y) {
    for (int x = std::max(column - threshold_reach, 0);
         x <= std::min(column + threshold_reach, cutout.across() - 1); ++x) {
      sum += similarities[y * cutout.across() + x];
      ++count;
    }
  }
  return similarities[row * cutout.across() + column] > sum / count + threshold_margin;
}

/// What the correlation needs from the circles' means.
struct CircleSums {
  double means = 0;
  double squares = 0;
  double products = 0;

  /// `taught` is the patch's mean on that circle, from a profile of mean 0 and length 1.
  constexpr void add(int sum, int pixels, double taught) {
    const double mean = static_cast<double>(sum) / pixels;
    means += mean;
    squares += mean * mean;
    products += mean * taught;
  }

  [[nodiscard]] TWINBENCH_HOST_DEVICE float correlation(int circles) const {
    const double variation = squares - means * means / circles;
    return variation < 1e-6 ? 0 : static_cast<float>(products / std::sqrt(variation));
  }
};

/// A correlation with its pixel, such that the larger of two is the better, or else the earlier.
/// 0 is below all of them.
TWINBENCH_HOST_DEVICE inline std::uint64_t claim_of(float correlation, int pixel) {
  constexpr double scale = 1 << 30;
  return static_cast<std::uint64_t>((correlation + 2.0) * scale) << 32 |
         ~static_cast<std::uint32_t>(pixel);
}

Location location_of(std::uint64_t claim, Rect window);

struct Offset {
  std::int16_t dx;
  std::int16_t dy;
};

struct TaughtDisc {
  int radius = 0;
  int radius_in_cells = 0;
  Signature signature{};
  std::vector<Offset> offsets;
  std::vector<int> circle_starts;  ///< Into `offsets`, with their end.
  std::vector<double> profile;
};

std::vector<TaughtDisc> teach_discs(const Pattern& pattern);

}  // namespace twinbench::alignment
