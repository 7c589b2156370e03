#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "algorithms/common/variant.hpp"
#include "algorithms/hough/binning.hpp"

/// Tracks that start at the origin are circles through it. The conformal map
/// (x, y) -> (x, -y) / (x² + y²) makes lines of them, and the Hough transform finds lines.
namespace twinbench::hough {

class Histogrammer {
 public:
  Histogrammer() = default;
  virtual ~Histogrammer() = default;
  Histogrammer(const Histogrammer&) = delete;
  Histogrammer& operator=(const Histogrammer&) = delete;

  /// Writes one histogram for each event, one after another. Hits and cells are in the memory of
  /// the variant's device.
  virtual void run(Stream stream, const Events& events, void* cells) = 0;
};

/// `starts` are those of the events to come, in host memory.
using Factory = std::unique_ptr<Histogrammer>(const Binning&, const std::vector<int>& starts);
using Variant = VariantRow<Factory>;

std::span<const Variant> variants();

/// The fastest variant on the device.
const Variant& choose(Device device);

/// One event's histogram, in host memory.
struct Histogram {
  Binning binning;
  std::vector<double> cells;

  /// `bin` may be -1 or r_bins, for the votes outside the range.
  [[nodiscard]] double at(int angle, int bin) const {
    return cells[static_cast<std::size_t>(bin + 1) * binning.angles + angle];
  }
  /// Over all angles.
  [[nodiscard]] double total(int bin) const;
};

/// From the cells as a Histogrammer writes them.
Histogram to_histogram(const Binning& binning, const void* cells);

/// Of all the hits together, from host memory to host memory.
Histogram histogram_of(Stream stream, const Variant& variant, const Binning& binning,
                       Events events);

struct Peak {
  int angle = 0;
  int bin = 0;
  double votes = 0;
};

/// The highest local maxima above 0, highest first. (a, r) and (a + 180°, -r) are one line, so they
/// are one peak, as is a plateau, and so is a peak that the end of the angles cuts in two.
std::vector<Peak> find_peaks(const Histogram& histogram, int most);

}  // namespace twinbench::hough
