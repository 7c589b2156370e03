#pragma once

#include "algorithms/alignment/alignment.hpp"

namespace twinbench::alignment {

/// Throws BadInput if it is empty or too large.
void validate(Picture picture);

/// The pixels of `scene` at which the region and the shift allow the centre of `patch` to lie.
Rect window_of(const Parameters& parameters, Rect patch, Rect scene);

/// Whether the region, the shift and the angle allow `pose`.
bool in_range(const Parameters& parameters, const Pose& pose);

}  // namespace twinbench::alignment
