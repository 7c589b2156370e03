#include <algorithm>
#include <cmath>
#include <functional>

#include "algorithms/hough/hough.hpp"

namespace twinbench::hough {
namespace {

/// A column next to another, by the lines that they stand for and not by their indices.
struct Neighbour {
  int angle;
  bool mirrored;
};

std::vector<Neighbour> neighbours_of(const Binning& binning, int angle) {
  std::vector<Neighbour> neighbours;
  const double steps_in_half_turn = 180 / binning.angle_step;
  const int half_turns = static_cast<int>(std::min(binning.angles / steps_in_half_turn, 8.0)) + 1;
  for (int turns = -half_turns; turns <= half_turns; ++turns) {
    const double same = angle + turns * steps_in_half_turn;
    const double last = std::min(same + 1.001, binning.angles - 1.0);
    for (auto other = static_cast<std::int64_t>(std::ceil(std::clamp(same - 1.001, 0.0, 1e9)));
         static_cast<double>(other) <= last; ++other) {
      neighbours.push_back({static_cast<int>(other), turns % 2 != 0});
    }
  }
  return neighbours;
}

class PeakSearch {
 public:
  explicit PeakSearch(const Histogram& histogram)
      : histogram_(histogram), binning_(histogram.binning), visited_(binning_.cells()) {
    for (int angle = 0; angle < binning_.angles; ++angle) {
      neighbours_.push_back(neighbours_of(binning_, angle));
    }
  }

  /// Whether the cell is the first seen of a plateau that nothing higher touches.
  bool starts_peak(Peak start) {
    if (!visit(start)) {
      return false;
    }
    bool highest = true;
    open_.assign(1, start);
    while (!open_.empty()) {
      const Peak cell = open_.back();
      open_.pop_back();
      for_each_neighbour(cell, [&](Peak other) {
        highest = highest && other.votes <= cell.votes;
        if (other.votes == cell.votes && visit(other)) {
          open_.push_back(other);
        }
      });
    }
    return highest;
  }

 private:
  bool visit(Peak cell) {
    auto seen = visited_[static_cast<std::size_t>(cell.bin) * binning_.angles + cell.angle];
    const bool first = !seen;
    seen = true;
    return first;
  }

  template <typename Visit>
  void for_each_neighbour(Peak cell, const Visit& visit_one) const {
    const auto mirror = static_cast<int>(
        std::clamp(std::floor((-binning_.r(cell.bin) - binning_.r_min) / binning_.r_width()), -2.0,
                   binning_.r_bins + 1.0));
    for (const Neighbour neighbour : neighbours_[cell.angle]) {
      const int middle = neighbour.mirrored ? mirror : cell.bin;
      for (int bin = std::max(middle - 1, 0); bin <= std::min(middle + 1, binning_.r_bins - 1);
           ++bin) {
        visit_one(Peak{neighbour.angle, bin, histogram_.at(neighbour.angle, bin)});
      }
    }
  }

  const Histogram& histogram_;
  const Binning& binning_;
  std::vector<std::vector<Neighbour>> neighbours_;
  std::vector<bool> visited_;
  std::vector<Peak> open_;
};

}  // namespace

std::vector<Peak> find_peaks(const Histogram& histogram, int most) {
  if (most <= 0) {
    return {};
  }
  PeakSearch search(histogram);
  std::vector<Peak> peaks;
  for (int bin = 0; bin < histogram.binning.r_bins; ++bin) {
    for (int angle = 0; angle < histogram.binning.angles; ++angle) {
      const Peak cell{angle, bin, histogram.at(angle, bin)};
      const bool full = std::ssize(peaks) == most;
      if (cell.votes > (full ? peaks.back().votes : 0) && search.starts_peak(cell)) {
        peaks.resize(peaks.size() - (full ? 1 : 0));
        peaks.insert(std::ranges::upper_bound(peaks, cell.votes, std::greater(), &Peak::votes),
                     cell);
      }
    }
  }
  return peaks;
}

}  // namespace twinbench::hough
