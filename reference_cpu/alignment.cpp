#include "reference_cpu/alignment.hpp"

#include <numeric>

#include "algorithms/common/stage.hpp"

namespace twinbench::reference {
namespace {

using alignment::cell_side;
using alignment::Disc;
using alignment::Location;
using alignment::Picture;
using alignment::Rect;

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Numbers on a grid whose coordinates need not start at 0.
class Grid {
 public:
  template <typename Function>
  Grid(Rect bounds, const Function& value_at) : bounds_(bounds) {
    for (int y = bounds.y; y < bounds.y + bounds.height; ++y) {
      for (int x = bounds.x; x < bounds.x + bounds.width; ++x) {
        values_.push_back(value_at(x, y));
      }
    }
  }

  [[nodiscard]] double at(int x, int y) const {
    return values_[(y - bounds_.y) * bounds_.width + x - bounds_.x];
  }

  [[nodiscard]] double mean_within(Rect area) const {
    area = area & bounds_;
    return mean_of(Grid(area, [&](int x, int y) { return at(x, y); }).values_);
  }

 private:
  Rect bounds_;
  std::vector<double> values_;
};

Rect cells_of(Rect window) {
  return {0, 0, (window.width + cell_side - 1) / cell_side,
          (window.height + cell_side - 1) / cell_side};
}

Grid cell_means(Picture picture, Rect window, int margin) {
  return {cells_of(window).grown(margin), [&](int column, int row) {
            double sum = 0;
            for (int y = 0; y < cell_side; ++y) {
              for (int x = 0; x < cell_side; ++x) {
                sum +=
                    picture.at(window.x + column * cell_side + x, window.y + row * cell_side + y);
              }
            }
            return std::round(sum / (cell_side * cell_side));
          }};
}

std::array<double, 3> signature_around(const Grid& means, int column, int row, int radius) {
  std::vector<double> values;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (dx * dx + dy * dy <= radius * radius) {
        values.push_back(means.at(column + dx, row + dy));
      }
    }
  }
  return moment_signature(values);
}

/// Which circle each pixel of a disc's square belongs to.
Grid circle_numbers(int radius) {
  return {Rect{0, 0, 1, 1}.grown(radius),
          [](int dx, int dy) { return std::round(std::sqrt(dx * dx + dy * dy)); }};
}

std::vector<double> means_along(const Grid& circles, Picture picture, int x, int y, int radius) {
  std::vector<int> sums(radius + 1);
  std::vector<int> counts(radius + 1);
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (const auto circle = static_cast<int>(circles.at(dx, dy)); circle <= radius) {
        sums[circle] += picture.row(y + dy)[x + dx];
        ++counts[circle];
      }
    }
  }
  std::vector<double> means(radius + 1);
  std::ranges::transform(sums, counts, means.begin(),
                         [](double sum, double count) { return sum / count; });
  return means;
}

class ReferenceLocator final : public alignment::Locator {
 public:
  ReferenceLocator(Picture reference, std::vector<Rect> patches)
      : reference_(reference), patches_(std::move(patches)), candidates_(patches_.size()) {}

  std::vector<Location> locate(Stream stream, Picture scene,
                               std::span<const Rect> windows) override {
    std::vector<Location> locations(patches_.size());
    for (std::size_t patch = 0; patch < patches_.size(); ++patch) {
      const Disc disc(patches_[patch]);
      run_stage(stream, "moments",
                [&] { candidates_[patch] = find_candidates(disc, scene, windows[patch]); });
      run_stage(stream, "circles", [&] {
        locations[patch] = best_of(candidates_[patch], disc, scene, windows[patch]);
      });
    }
    return locations;
  }

  [[nodiscard]] std::vector<int> candidate_cells(int patch) const override {
    return candidates_[patch];
  }

 private:
  [[nodiscard]] std::vector<int> find_candidates(const Disc& disc, Picture scene,
                                                 Rect window) const {
    const int radius = disc.radius_in_cells();
    const auto taught =
        signature_around(cell_means(reference_, disc.taught_cell(), radius), 0, 0, radius);
    const Grid means = cell_means(scene, window, radius);
    const Rect cells = cells_of(window);
    const Grid similarities(cells, [&](int column, int row) {
      const auto seen = signature_around(means, column, row, radius);
      return 1 / (1 + std::hypot(seen[0] - taught[0], seen[1] - taught[1], seen[2] - taught[2]));
    });
    std::vector<int> candidates;
    for (int cell = 0; cell < cells.area(); ++cell) {
      const Rect own{cell % cells.width, cell / cells.width, 1, 1};
      const double around = similarities.mean_within(own.grown(alignment::threshold_reach));
      if (similarities.at(own.x, own.y) > around + alignment::threshold_margin) {
        candidates.push_back(cell);
      }
    }
    return candidates;
  }

  [[nodiscard]] Location best_of(const std::vector<int>& candidates, const Disc& disc,
                                 Picture scene, Rect window) const {
    const Grid circles = circle_numbers(disc.radius);
    const std::vector<double> taught =
        means_along(circles, reference_, disc.x, disc.y, disc.radius);
    Location best{window.x, window.y};
    for (int y = 0; y < window.height; ++y) {
      for (int x = 0; x < window.width; ++x) {
        const int cell = y / cell_side * cells_of(window).width + x / cell_side;
        if (std::ranges::binary_search(candidates, cell)) {
          const auto score = static_cast<float>(correlation(
              taught, means_along(circles, scene, window.x + x, window.y + y, disc.radius)));
          best = score > best.correlation ? Location{window.x + x, window.y + y, score} : best;
        }
      }
    }
    return best;
  }

  Picture reference_;
  std::vector<Rect> patches_;
  std::vector<std::vector<int>> candidates_;
};

}  // namespace

std::array<double, 3> moment_signature(const std::vector<double>& values) {
  const double mean = mean_of(values);
  std::array<double, 3> moments{};
  for (const double value : values) {
    const double deviation = value - mean;
    const double share = deviation * deviation / static_cast<double>(values.size());
    moments = {moments[0] + share, moments[1] + share * deviation,
               moments[2] + share * deviation * deviation};
  }
  const double deviation = std::sqrt(moments[0]);
  if (deviation < 1e-3) {
    return {};
  }
  return {deviation / mean, std::cbrt(moments[1]) / deviation,
          std::pow(moments[2], 0.25) / deviation};
}

std::vector<double> circle_means(Picture picture, int x, int y, int radius) {
  return means_along(circle_numbers(radius), picture, x, y, radius);
}

double correlation(const std::vector<double>& first, const std::vector<double>& second) {
  const double first_mean = mean_of(first);
  const double second_mean = mean_of(second);
  double products = 0;
  double first_squares = 0;
  double second_squares = 0;
  for (std::size_t index = 0; index < first.size(); ++index) {
    const double a = first[index] - first_mean;
    const double b = second[index] - second_mean;
    products += a * b;
    first_squares += a * a;
    second_squares += b * b;
  }
  return std::min(first_squares, second_squares) < 1e-6
             ? 0
             : products / std::sqrt(first_squares * second_squares);
}

std::unique_ptr<alignment::Locator> make_locator(Picture reference, std::vector<Rect> patches) {
  return std::make_unique<ReferenceLocator>(reference, std::move(patches));
}

std::unique_ptr<alignment::Aligner> make_aligner(const alignment::Pattern& pattern) {
  return make_published_aligner(pattern,
                                make_locator(pattern.reference, pattern.parameters.patches));
}

}  // namespace twinbench::reference
