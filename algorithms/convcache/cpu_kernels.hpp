#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "algorithms/convcache/changes.hpp"
#include "algorithms/convcache/step.hpp"

/// The SIMD loops of the tuned CPU variants.
namespace twinbench::convcache {

inline constexpr int cpu_tile_width = 32;
inline constexpr int cpu_tile_height = 16;
inline constexpr int widest_bundle = 6;

/// One of the `parts` into which the output channels of a tile are cut.
struct TilePart {
  int left;  ///< Of its first output.
  int top;
  int part;
  int parts;

  /// From which bundle it goes, and up to which.
  [[nodiscard]] std::pair<int, int> share_of(std::int64_t bundles) const {
    return {bundles * part / parts, bundles * (part + 1) / parts};
  }
};

/// A tile's input is copied into a window first, with its padding, and with columns sorted by their
/// remainder by the stride. Every tap of a row of outputs is then one plain load.
struct WindowPlan {
  int bundle = 1;  ///< Output channels that are summed together; see bundled_weights.
  int rows = 0;
  int phase_width = 0;
  int pitch = 0;
  std::vector<int> offsets;  ///< For each tap and input channel of a group.

  WindowPlan() = default;
  explicit WindowPlan(const Layer& layer);
};

void convolve_tile(const Step<float>& step, const WindowPlan& plan, TilePart tile);
void convolve_tile(const Step<double>& step, const WindowPlan& plan, TilePart tile);

/// Compares `rows` rows of `bytes` each.
bool has_drifted(const std::uint8_t* frame, const std::uint8_t* held, int stride, int bytes,
                 int rows, float threshold);

/// Some pixels of one row, from `first` on.
void normalise_pixels(const std::uint8_t* frame, const Normaliser<float>& normalise,
                      const Tensor<float>& input, int first, int count);
void normalise_pixels(const std::uint8_t* frame, const Normaliser<double>& normalise,
                      const Tensor<double>& input, int first, int count);

}  // namespace twinbench::convcache
