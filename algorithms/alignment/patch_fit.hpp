#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "algorithms/alignment/pyramid.hpp"
#include "algorithms/common/least_squares.hpp"

/// Moves one patch onto the scene by reweighted Gauss-Newton steps, from level to level of the
/// pyramid. The scene is modelled as the patch under a gain and an offset, both sloping, with more
/// or less blur, and with its bright parts swollen or shrunk, as by overexposure or etching. Pixels
/// that this does not explain get no weight.
namespace twinbench::alignment {

/// The columns of the least-squares problem.
namespace term {
enum : std::uint8_t {
  offset,
  gain,
  offset_by_x,
  offset_by_y,
  gain_by_x,
  gain_by_y,
  blur,
  swell,
  shift_x,
  shift_y,
  turn,
  residual,
  count
};
}  // namespace term

using Light = std::array<float, term::shift_x>;

inline constexpr int samples_in_block = 16;

/// Pixels of one level of a patch, in that level's units and measured from the patch's pivot.
struct alignas(64) SampleBlock {
  using Lanes = std::array<float, samples_in_block>;
  Lanes x;
  Lanes y;
  Lanes grey;  ///< Less the patch's mean.
  Lanes slope_x;
  Lanes slope_y;
  Lanes steepness;
  Lanes curvature;
};

/// One level of a patch.
struct Layer {
  int first_block = 0;
  int blocks = 0;
  float least_seen = 0;  ///< Samples that must fall inside the scene.
  float radius = 1;
  float contrast = 0;  ///< The standard deviation of its grey levels.
};

struct PatchLayers {
  std::array<Layer, most_levels> layers;
  int coarsest = 0;  ///< Where the whole scene is searched.
  int judged = 0;    ///< Whose score counts. Finer levels only sharpen the pose.
};

/// One patch at one place. `refine` takes it from `level` to `last_level`.
struct Fit {
  int patch = 0;
  int first_level = 0;
  int level = 0;
  int last_level = 0;
  int settling_passes = 0;  ///< On the first level, with the pose held.
  float least_score = 0;    ///< It is given up below this.
  float x = 0;              ///< The pivot's place, at level 0.
  float y = 0;
  float angle = 0;
  Light light{};
  float cutoff = 0;  ///< The residual at which a pixel's weight reaches 0.
  float score = 0;
  bool given_up = false;
  /// How sharply the edges that matched fix the shifts and the turn, in the patch's own frame.
  Symmetric<float, 3> stiffness{};
};

/// What one pass over a layer needs.
struct Pass {
  Picture scene;
  float x;
  float y;
  float cosine;
  float sine;
  float inverse_radius;
  Light light;
  float cutoff_squared;
  float tolerance_squared;
  float slack_squared;
  float slack_in_weights;
};

struct PassSums {
  Symmetric<float, term::count> products;
  float confirmed;  ///< Steepness, weighted by how well each pixel agrees.
  float steepness;
  float seen;
};

/// Where a sample falls in the scene.
struct Spot {
  int offset;  ///< Of the first of its 4x4 pixels.
  float fraction_x;
  float fraction_y;
  float seen;  ///< 1 if those are inside the picture, else 0.
};

constexpr Spot spot_of(const Pass& pass, const SampleBlock& block, int lane) {
  const float x = pass.x + pass.cosine * block.x[lane] - pass.sine * block.y[lane];
  const float y = pass.y + pass.sine * block.x[lane] + pass.cosine * block.y[lane];
  // The margin keeps the last column's neighbours inside, even where floats are 1/256 apart.
  const float inside_x = clamp_to(x, 1.0F, static_cast<float>(pass.scene.width) - 2.01F);
  const float inside_y = clamp_to(y, 1.0F, static_cast<float>(pass.scene.height) - 2.01F);
  const auto column = static_cast<int>(inside_x);
  const auto row = static_cast<int>(inside_y);
  return {(row - 1) * pass.scene.stride + column - 1, inside_x - static_cast<float>(column),
          inside_y - static_cast<float>(row),
          (inside_x == x ? 1.0F : 0.0F) * (inside_y == y ? 1.0F : 0.0F)};
}

/// A row of the problem, times the root of its weight, and the sample's part in the score.
struct Observation {
  std::array<float, term::count> terms;
  float confirmed;
  float steepness;
};

constexpr Observation observe(const Pass& pass, const SampleBlock& block, int lane, float grey,
                              float seen) {
  const float u = block.x[lane] * pass.inverse_radius;
  const float v = block.y[lane] * pass.inverse_radius;
  const float own = block.grey[lane];
  Observation result{{1, own, u, v, u * own, v * own, block.curvature[lane], block.steepness[lane],
                      block.slope_x[lane], block.slope_y[lane],
                      u * block.slope_y[lane] - v * block.slope_x[lane], grey},
                     0,
                     seen * block.steepness[lane]};
  float& residual = result.terms[term::residual];
  TWINBENCH_UNROLL
  for (int index = 0; index < term::shift_x; ++index) {
    residual -= pass.light[index] * result.terms[index];
  }

  // Tukey's biweight, twice. An edge that lies a little off is no outlier, hence the slack.
  const float slack = pass.slack_squared * result.steepness * result.steepness;
  const float squared = residual * residual;
  const float agreement = clamp_to(1 - squared / (pass.tolerance_squared + slack), 0.0F, 1.0F);
  const float root_weight =
      seen *
      clamp_to(1 - squared / (pass.cutoff_squared + slack * pass.slack_in_weights), 0.0F, 1.0F);
  result.confirmed = agreement * agreement * result.steepness;
  TWINBENCH_UNROLL
  for (float& value : result.terms) {
    value *= root_weight;
  }
  return result;
}

TWINBENCH_HOST_DEVICE inline Pass pass_of(const Fit& fit, const Layer& layer, Picture scene) {
  const float gain = fit.light[term::gain];
  const float tolerance = gain * layer.contrast;
  const float slack = 0.5F * gain;
  constexpr float tiny = 1e-6F;
  return {scene,
          to_level(fit.x, fit.level),
          to_level(fit.y, fit.level),
          std::cos(fit.angle),
          std::sin(fit.angle),
          1 / layer.radius,
          fit.light,
          fit.cutoff * fit.cutoff + tiny,
          tolerance * tolerance + tiny,
          slack * slack,
          fit.level == 0 ? 0.2F : 1};
}

/// Without what swelling could explain as well. `radius` is the layer's, at level 0.
constexpr Symmetric<float, 3> stiffness_of(const Symmetric<float, term::count>& products,
                                           float radius) {
  const float inverse = 1 / (products(term::swell, term::swell) + 1e-9F);
  Symmetric<float, 3> stiffness{};
  TWINBENCH_UNROLL
  for (int row = term::shift_x; row <= term::turn; ++row) {
    TWINBENCH_UNROLL
    for (int column = term::shift_x; column <= row; ++column) {
      stiffness(row - term::shift_x, column - term::shift_x) =
          (products(row, column) -
           products(row, term::swell) * products(column, term::swell) * inverse) *
          (row == term::turn ? radius : 1) * (column == term::turn ? radius : 1);
    }
  }
  return stiffness;
}

/// Applies one pass's solution, and returns how far that moved the patch, in the level's pixels.
/// `settling` holds all but gain and offset, until the weights have found what is hidden.
TWINBENCH_HOST_DEVICE inline float take_step(Fit& fit, const Layer& layer, const Pass& pass,
                                             PassSums& sums, bool settling, bool coarsest) {
  Symmetric<float, term::count>& products = sums.products;
  const float weight = products(term::offset, term::offset);
  const float slopes =
      products(term::shift_x, term::shift_x) + products(term::shift_y, term::shift_y);
  const float fineness = products(term::blur, term::blur) / (slopes + 1e-9F);
  // At a lone corner, swelling looks just like a shift. This prior then decides for the shift.
  const float prior = (coarsest ? 1 : 0.003F) * slopes;
  products(term::swell, term::swell) += prior;
  products(term::residual, term::swell) -= prior * fit.light[term::swell];
  products(term::residual, term::residual) +=
      prior * fit.light[term::swell] * fit.light[term::swell];
  fit.stiffness = stiffness_of(products, layer.radius * static_cast<float>(1 << fit.level));

  // The few pixels of the coarsest level could be explained away by slopes of light. The floor
  // under the motion keeps a round patch from spinning.
  const float damping = coarsest ? 4.0F : 1.0F;
  TWINBENCH_UNROLL
  for (int index = term::offset_by_x; index < term::residual; ++index) {
    float& diagonal = products(index, index);
    diagonal = index < term::shift_x ? diagonal * damping : diagonal + 1e-3F * slopes;
    diagonal *= settling ? 1e6F : 1.0F;
  }
  const std::array<float, term::count> step = solve_least_squares(products);
  TWINBENCH_UNROLL
  for (int index = 0; index < term::shift_x; ++index) {
    fit.light[index] += step[index];
  }
  const float gain = fit.light[term::gain];
  const float noise = std::sqrt(std::max(step[term::residual], 0.0F) / (weight + 1e-9F));
  fit.cutoff = std::max(3 * noise, (fit.level == 0 ? 0.2F : 0.4F) * gain * layer.contrast);
  if (settling || gain <= 0) {
    return 1;
  }

  // A blurred scene's edges are flatter than the patch's, so the same residual means a longer way.
  const float response = clamp_to(gain - fit.light[term::blur] * fineness, gain / 2, 2 * gain);
  const float length =
      std::sqrt(step[term::shift_x] * step[term::shift_x] +
                step[term::shift_y] * step[term::shift_y] + step[term::turn] * step[term::turn]);
  const float scale = 1 / std::max(response, length);  // A pixel at most.
  const float dx = step[term::shift_x] * scale * static_cast<float>(1 << fit.level);
  const float dy = step[term::shift_y] * scale * static_cast<float>(1 << fit.level);
  fit.x -= pass.cosine * dx - pass.sine * dy;
  fit.y -= pass.sine * dx + pass.cosine * dy;
  fit.angle -= step[term::turn] * scale / layer.radius;
  return length * scale;
}

/// Steps on `fit.level` until the patch rests. Returns its score there.
template <typename Summer>
TWINBENCH_HOST_DEVICE inline float fit_level(Fit& fit, const PatchLayers& patch, Picture scene,
                                             const Summer& sum_over) {
  const Layer layer = patch.layers[fit.level];
  const bool first = fit.level == fit.first_level;
  const int settling_passes = first ? fit.settling_passes : 0;
  const int least_passes = settling_passes + (fit.level >= patch.judged ? 2 : 1);
  const int most_passes = settling_passes + (fit.level == 0 ? 8 : 5);
  const float at_rest = fit.level == 0 ? 0.01F : 0.1F;
  fit.light[term::blur] *= 2;
  fit.light[term::swell] *= 2;
  fit.cutoff = first ? 1e6F : std::max(fit.cutoff, fit.light[term::gain] * layer.contrast);

  float score = 0;
  for (int done = 1; done <= most_passes; ++done) {
    const Pass pass = pass_of(fit, layer, scene);
    PassSums sums = sum_over(pass, layer);
    const bool settling = done <= settling_passes;
    const float moved = take_step(fit, layer, pass, sums, settling, fit.level == patch.coarsest);
    if (sums.seen < layer.least_seen || (!settling && fit.light[term::gain] <= 0)) {
      return 0;
    }
    score = sums.confirmed / (sums.steepness + 1e-9F);
    if (moved < at_rest && done >= least_passes) {
      break;
    }
  }
  return score;
}

/// `sum_over(pass, layer)` gives the PassSums, which is all that differs between CPU and GPU.
template <typename Summer>
TWINBENCH_HOST_DEVICE inline void refine(Fit& fit, const PatchLayers& patch, const Pyramid& scene,
                                         const Summer& sum_over) {
  for (; fit.level >= fit.last_level && !fit.given_up; --fit.level) {
    const float score = fit_level(fit, patch, scene[fit.level], sum_over);
    if (fit.level >= patch.judged || score == 0) {
      // Blur spreads whatever hides a patch over more of it, so coarser levels must be lenient.
      const float lenience = 1 - 0.25F * static_cast<float>(fit.level - patch.judged);
      fit.score = score;
      fit.given_up = score == 0 || score < lenience * fit.least_score;
    }
  }
}

}  // namespace twinbench::alignment
