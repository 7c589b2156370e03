#pragma once

#include <nlohmann/json.hpp>

#include "algorithms/alignment/alignment.hpp"

namespace twinbench::pipelines {

/// How far the middle of the patches has moved. Unlike the pose's own shift, it does not depend on
/// where the picture's corner is.
alignment::Point shift_of(const alignment::Parameters& parameters, const alignment::Pose& pose);

/// The object that docs/alignment.md describes.
nlohmann::ordered_json to_json(const alignment::Pattern& pattern, const alignment::Result& result);

}  // namespace twinbench::pipelines
