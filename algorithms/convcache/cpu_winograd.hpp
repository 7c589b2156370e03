#pragma once

#include <vector>

#include "algorithms/convcache/cpu_kernels.hpp"

/// Winograd's F(4x4, 3x3): a patch of 4x4 outputs takes 36 products for each pair of channels,
/// where the plain sum takes 144.
namespace twinbench::convcache {
namespace winograd {

inline constexpr int patch_side = 4;
inline constexpr int span = 6;
inline constexpr int points = span * span;

/// The transforms evaluate polynomials at 0, ±near, ±far and infinity. These round less than the
/// usual 1 and 2, and their powers are exact in floats.
inline constexpr float near = 0.625F;
inline constexpr float far = 1.5F;

}  // namespace winograd

/// Whether it is a plain 3x3 convolution that is large enough to pay for the transforms.
bool suits_winograd(const Layer& layer);

/// By bundle of output channels, point of the transform, input channel, and channel of the bundle.
std::vector<double> winograd_weights(const Layer& layer);

void convolve_by_winograd(const Step<float>& step, const WindowPlan& plan, TilePart tile);

}  // namespace twinbench::convcache
