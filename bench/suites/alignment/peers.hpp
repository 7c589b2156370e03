#pragma once

#include <functional>
#include <span>
#include <vector>

#include "algorithms/alignment/alignment.hpp"

namespace twinbench::suites {

/// The middle square of a patch at evenly spaced angles.
struct TurnedSquares {
  int side = 0;
  int angles = 0;
  std::vector<std::uint8_t> pixels;
};

struct AngleScore {
  float score;
  int angle;
};

/// Gives the best normalised correlation for each place of the square's corner, row by row.
using Correlate = std::function<std::span<const AngleScore>(Stream, alignment::Picture)>;

/// Follows the peaks of a coarse correlation down a pyramid with matchTemplate, and ends with ECC.
std::unique_ptr<alignment::Aligner> make_stock_aligner(
    const alignment::Pattern& pattern, const std::function<Correlate(TurnedSquares)>& correlator);

alignment::Factory make_opencv_aligner;
alignment::Factory make_cufft_aligner;

}  // namespace twinbench::suites
