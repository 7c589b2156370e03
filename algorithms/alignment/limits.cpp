#include "algorithms/alignment/limits.hpp"

#include <fmt/core.h>

#include <regex>

#include "algorithms/common/frame_format.hpp"

namespace twinbench::alignment {
namespace {

void require_within(const char* name, double value, double low, double high) {
  if (!std::isfinite(value) || value < low || value > high) {
    throw BadInput(fmt::format("{} must be from {} to {}, not {}", name, low, high, value));
  }
}

}  // namespace

void validate(const Parameters& parameters) {
  require_within("the number of patches", static_cast<double>(parameters.patches.size()), 1,
                 most_patches);
  for (const Rect& patch : parameters.patches) {
    require_within("a patch's width", patch.width, least_patch_side, longest_side);
    require_within("a patch's height", patch.height, least_patch_side, longest_side);
  }
  if (const auto& region = parameters.region) {
    require_within("the region's x", region->x, -longest_side, longest_side);
    require_within("the region's y", region->y, -longest_side, longest_side);
    require_within("the region's width", region->width, 1, 2 * longest_side);
    require_within("the region's height", region->height, 1, 2 * longest_side);
  }
  require_within("the largest shift", parameters.max_shift.value_or(1), 1, longest_side);
  require_within("the largest angle", parameters.max_angle_deg, 1, 180);
  require_within("the least score", parameters.least_score(), 0.3, 1);
  require_within("the largest residual", parameters.max_residual, 0.01, 100);
}

void validate(Picture picture) {
  validate_size(picture.width, picture.height);
  if (picture.data == nullptr || picture.stride < picture.width ||
      std::int64_t{picture.stride} * picture.height > 2 * most_pixels) {
    throw BadInput(fmt::format("a picture of {}x{} has no data, or a wrong stride ({})",
                               picture.width, picture.height, picture.stride));
  }
}

Rect parse_rect(std::string_view text) {
  static const std::regex form(R"( *(-?\d{1,9}) *, *(-?\d{1,9}) *, *(\d{1,9}) *, *(\d{1,9}) *)");
  constexpr std::size_t longest = 100;
  const std::string copy(text.substr(0, longest));
  std::smatch parts;
  if (text.size() > longest || !std::regex_match(copy, parts, form)) {
    throw BadInput(fmt::format("'{}' is not a rectangle; write X,Y,W,H in whole pixels", copy));
  }
  return {std::stoi(parts[1]), std::stoi(parts[2]), std::stoi(parts[3]), std::stoi(parts[4])};
}

Rect window_of(const Parameters& parameters, Rect patch, Rect scene) {
  Rect window = scene & parameters.region.value_or(scene);
  if (parameters.max_shift) {
    const Rect centre{patch.x + patch.width / 2, patch.y + patch.height / 2, 1, 1};
    window = window & centre.grown(static_cast<int>(std::ceil(*parameters.max_shift)));
  }
  return window;
}

bool in_range(const Parameters& parameters, const Pose& pose) {
  return std::abs(degrees(pose.angle)) <= parameters.max_angle_deg &&
         std::ranges::all_of(parameters.patches, [&](const Rect& patch) {
           const Point place = pose(patch.centre());
           const Point shift = place - patch.centre();
           return (!parameters.region || parameters.region->contains(place)) &&
                  std::max(std::abs(shift.x), std::abs(shift.y)) <=
                      parameters.max_shift.value_or(HUGE_VAL);
         });
}

}  // namespace twinbench::alignment
