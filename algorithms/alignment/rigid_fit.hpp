#pragma once

#include <span>

#include "algorithms/alignment/alignment.hpp"
#include "algorithms/common/least_squares.hpp"

namespace twinbench::alignment {

/// Where one patch says that the board lies.
struct Evidence {
  Point centre;  ///< The patch's, on the reference.
  Point pivot;   ///< Likewise.
  Pose pose;
  /// How firmly it holds the pivot's x and y and the angle, in the reference's frame and on any
  /// scale. By default it knows a place but no angle.
  Symmetric<double, 3> stiffness{{1, 0, 1, 0, 0, 0}};
  double score = 0;
};

/// The pose that the patches resist least, each having an equal say. A patch's residual is how far
/// that moves its edges across themselves, in pixels.
Instance fit_rigid(std::span<const Evidence> patches);

}  // namespace twinbench::alignment
