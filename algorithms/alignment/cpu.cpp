// The published search on all cores. Discs are summed from running sums along the rows, and a
// candidate's sixteen pixels go round each circle together, in SIMD lanes.

#include <opencv2/core/hal/intrin.hpp>

#include "algorithms/alignment/circles.hpp"
#include "algorithms/alignment/factories.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"

namespace twinbench::alignment {
namespace {

constexpr int cell_pixels = cell_side * cell_side;

/// A row of a cell fills the narrowest SIMD register, so wider ones would gain nothing.
std::array<int, cell_pixels> sum_circle(const std::uint8_t* cell, int pitch,
                                        std::span<const Offset> circle) {
  std::array<cv::v_uint32x4, cell_side> rows{};
  rows.fill(cv::v_setzero_u32());
  for (const Offset offset : circle) {
    for (int y = 0; y < cell_side; ++y) {
      // OpenCV reads the four bytes as one aligned word.
      alignas(4) std::array<std::uint8_t, cell_side> bytes{};
      std::copy_n(cell + ((offset.dy + y) * pitch + offset.dx), cell_side, bytes.begin());
      rows[y] = rows[y] + cv::v_load_expand_q(bytes.data());
    }
  }
  std::array<int, cell_pixels> sums{};
  for (std::size_t y = 0; y < cell_side; ++y) {
    cv::v_store(&sums[y * cell_side], cv::v_reinterpret_as_s32(rows[y]));
  }
  return sums;
}

class CpuLocator final : public Locator {
 public:
  explicit CpuLocator(const Pattern& pattern)
      : discs_(teach_discs(pattern)), candidates_(discs_.size()) {}

  std::vector<Location> locate(Stream stream, Picture scene,
                               std::span<const Rect> windows) override {
    std::vector<Location> locations(discs_.size());
    for (std::size_t patch = 0; patch < discs_.size(); ++patch) {
      const TaughtDisc& disc = discs_[patch];
      const Cutout cutout(windows[patch], disc.radius_in_cells);
      run_stage(stream, "moments", [&] {
        cut(scene, cutout);
        compare_moments(disc, cutout);
      });
      run_stage(stream, "threshold", [&] { threshold(cutout, candidates_[patch]); });
      run_stage(stream, "circles", [&] {
        const std::vector<int>& cells = candidates_[patch];
        std::vector<std::uint64_t> claims(cells.size() + 1);
        parallel_for_each(cells.size(), [&](std::size_t index) {
          claims[index] = best_claim(disc, cutout, cells[index]);
        });
        locations[patch] = location_of(std::ranges::max(claims), cutout.window);
      });
    }
    return locations;
  }

  [[nodiscard]] std::vector<int> candidate_cells(int patch) const override {
    return candidates_[patch];
  }

 private:
  void cut(Picture scene, const Cutout& cutout) {
    const int pitch = cutout.mean_pitch();
    pixels_.resize(cutout.pixels());
    means_.resize(cutout.means());
    running_.resize(cutout.means());
    parallel_for_each(cutout.mean_rows(), [&](std::size_t row) {
      PowerSums sums;
      for (int column = 0; column < pitch; ++column) {
        cutout.cut(scene, column, static_cast<int>(row), pixels_.data(), means_.data());
        sums.add(means_[row * pitch + column]);
        running_[row * pitch + column] = sums;
      }
    });
  }

  void compare_moments(const TaughtDisc& disc, const Cutout& cutout) {
    similarities_.resize(cutout.cells());
    const int radius = disc.radius_in_cells;
    parallel_for_each(cutout.down(), [&](std::size_t row) {
      std::vector<PowerSums> discs(cutout.across());
      for (int dy = -radius; dy <= radius; ++dy) {
        const int half = half_chord(radius, dy);
        const PowerSums* const centres =
            &running_[(row + cutout.margin + dy) * cutout.mean_pitch() + cutout.margin];
        for (int column = 0; column < cutout.across(); ++column) {
          for (std::size_t power = 0; power < centres->sums.size(); ++power) {
            discs[column].sums[power] +=
                centres[column + half].sums[power] - centres[column - half - 1].sums[power];
          }
        }
      }
      std::ranges::transform(discs, &similarities_[row * cutout.across()], [&](const auto& sums) {
        return similarity_of(signature_of(sums), disc.signature);
      });
    });
  }

  void threshold(const Cutout& cutout, std::vector<int>& cells) const {
    cells.resize(cutout.cells());
    parallel_for_each(cutout.down(), [&](std::size_t index) {
      const auto row = static_cast<int>(index);
      for (int column = 0; column < cutout.across(); ++column) {
        const int cell = row * cutout.across() + column;
        cells[cell] = is_candidate(cutout, similarities_.data(), column, row) ? cell : -1;
      }
    });
    std::erase(cells, -1);
  }

  [[nodiscard]] std::uint64_t best_claim(const TaughtDisc& disc, const Cutout& cutout,
                                         int cell) const {
    const int left = cell % cutout.across() * cell_side;
    const int top = cell / cutout.across() * cell_side;
    std::array<CircleSums, cell_pixels> totals;
    for (int circle = 0; circle <= disc.radius; ++circle) {
      const int size = disc.circle_starts[circle + 1] - disc.circle_starts[circle];
      const std::array<int, cell_pixels> sums =
          sum_circle(&pixels_[cutout.pixel_index(left, top)], cutout.pixel_pitch(),
                     std::span(disc.offsets).subspan(disc.circle_starts[circle], size));
      for (int pixel = 0; pixel < cell_pixels; ++pixel) {
        totals[pixel].add(sums[pixel], size, disc.profile[circle]);
      }
    }
    std::uint64_t best = 0;
    for (int pixel = 0; pixel < cell_pixels; ++pixel) {
      const int x = left + pixel % cell_side;
      const int y = top + pixel / cell_side;
      if (x < cutout.window.width && y < cutout.window.height) {
        best = std::max(best, claim_of(totals[pixel].correlation(disc.radius + 1),
                                       y * cutout.window.width + x));
      }
    }
    return best;
  }

  std::vector<TaughtDisc> discs_;
  std::vector<std::vector<int>> candidates_;
  std::vector<std::uint8_t> pixels_;
  std::vector<std::uint8_t> means_;
  std::vector<PowerSums> running_;
  std::vector<double> similarities_;
};

}  // namespace

std::unique_ptr<Aligner> make_cpu(const Pattern& pattern) {
  return make_published_aligner(pattern, std::make_unique<CpuLocator>(pattern));
}

}  // namespace twinbench::alignment
