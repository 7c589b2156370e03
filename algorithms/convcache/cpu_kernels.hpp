#pragma once

#include <cstdint>
#include <vector>

#include "algorithms/convcache/changes.hpp"
#include "algorithms/convcache/step.hpp"

/// The SIMD loops of the tuned CPU variants.
namespace twinbench::convcache {

inline constexpr int cpu_tile_width = 32;
inline constexpr int cpu_tile_height = 16;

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

/// The tile whose first output is at (`left`, `top`).
void convolve_tile(const Step<float>& step, const WindowPlan& plan, int left, int top);
void convolve_tile(const Step<double>& step, const WindowPlan& plan, int left, int top);

/// Compares `rows` rows of `bytes` each.
bool has_drifted(const std::uint8_t* frame, const std::uint8_t* held, int stride, int bytes,
                 int rows, float threshold);

/// Some pixels of one row, from `first` on.
void normalise_pixels(const std::uint8_t* frame, const Normaliser<float>& normalise,
                      const Tensor<float>& input, int first, int count);
void normalise_pixels(const std::uint8_t* frame, const Normaliser<double>& normalise,
                      const Tensor<double>& input, int first, int count);

}  // namespace twinbench::convcache
