#pragma once

#include <memory>
#include <span>
#include <vector>

#include "algorithms/alignment/alignment.hpp"
#include "algorithms/alignment/model.hpp"

namespace twinbench::alignment {

/// A correlation with the index of its angle below it, so that the larger of two is the better.
constexpr int ranked(int correlation, int angle) { return correlation * most_angles + angle; }

/// A local maximum of a patch's correlation, over all angles, on its coarsest level.
struct Peak {
  int patch;
  int x;
  int y;
  int rank;
};

/// `ranks` covers a window of `width` x `height`. Of equal neighbours the first is the peak.
constexpr bool is_peak(const int* ranks, int pitch, int width, int height, int x, int y) {
  const int own = ranks[y * pitch + x];
  for (int row = std::max(y - 1, 0); row <= std::min(y + 1, height - 1); ++row) {
    for (int column = std::max(x - 1, 0); column <= std::min(x + 1, width - 1); ++column) {
      const int other = ranks[row * pitch + column];
      if (other > own || (other == own && row * pitch + column < y * pitch + x)) {
        return false;
      }
    }
  }
  return true;
}

/// The tuned search's work on pixels. What to try and what to believe is decided in search.cpp,
/// alike for every device.
class Engine {
 public:
  Engine() = default;
  virtual ~Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  /// Builds the pyramid. `scene` must stay until the last call that concerns it has returned.
  virtual void load(Stream stream, Picture scene) = 0;

  /// In any order. Each marked patch has a window, in its coarsest level's pixels.
  virtual std::vector<Peak> find_peaks(Stream stream, std::span<const Rect> windows) = 0;

  virtual void refine(Stream stream, std::span<Fit> fits) = 0;
};

/// `model` must outlive it, and may gain areas meanwhile.
std::unique_ptr<Engine> make_cpu_engine(const Model& model);

std::unique_ptr<Aligner> make_tuned_aligner(const Pattern& pattern, std::unique_ptr<Engine> engine);

}  // namespace twinbench::alignment
