#include <functional>

#include "algorithms/alignment/model.hpp"

namespace twinbench::alignment {
namespace {

/// Bounds the time of a search, and keeps a correlation within the 23 bits that it is given.
constexpr std::size_t most_taps = 192;

/// Opposite angles come next to each other, because a rectangle covers the same pixels at both.
std::vector<float> angles_for(double lever, double max_angle) {
  constexpr double pixels_a_step = 0.8;
  const auto needed = static_cast<int>(std::ceil(full_turn * lever / pixels_a_step));
  const int count =
      std::clamp(divide_up(needed, angles_in_group) * angles_in_group, 8, most_angles);
  const double step = full_turn / count;
  std::vector<float> angles;
  for (int index = 0; index < count; ++index) {
    const int steps = index / 2 + index % 2 * (count / 2);
    if (const double angle = wrapped(steps * step); std::abs(angle) <= max_angle + step / 2) {
      angles.push_back(static_cast<float>(angle));
    }
  }
  angles.resize(divide_up<std::size_t>(angles.size(), angles_in_group) * angles_in_group,
                angles.back());
  return angles;
}

class TurnedPatch {
 public:
  TurnedPatch(Picture level, const PatchModel& patch, double angle)
      : level_(level), patch_(patch), across_(turned({1, 0}, -angle)) {}

  /// The slope at an offset from the pivot, both in the scene's frame; 0 outside the patch.
  [[nodiscard]] Point slope(int dx, int dy) const {
    const int level = patch_.layers.coarsest;
    const Point down{-across_.y, across_.x};
    const Point source = patch_.pivot + (1 << level) * (dx * across_ + dy * down);
    if (!patch_.rect.contains(source)) {
      return {};
    }
    const Point place{to_level(source.x, level), to_level(source.y, level)};
    return {smooth_grey(level_, place + across_) - smooth_grey(level_, place - across_),
            smooth_grey(level_, place + down) - smooth_grey(level_, place - down)};
  }

 private:
  Picture level_;
  const PatchModel& patch_;
  Point across_;
};

double typical_slope(const TurnedPatch& patch, int reach) {
  double squares = 1e-9;
  int count = 1;
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      const double steepness = length(patch.slope(dx, dy));
      squares += steepness * steepness;
      count += steepness > 0 ? 1 : 0;
    }
  }
  return std::sqrt(squares / count);
}

double strength_of(const Tap& tap) {
  double sum = 0;
  for (const Edge weight : tap.weights) {
    sum += length({1.0 * weight.x, 1.0 * weight.y});
  }
  return sum / angles_in_group;
}

std::vector<Tap> taps_of(const std::vector<TurnedPatch>& group, int reach, double faint) {
  std::vector<Tap> taps;
  for (int dy = -reach; dy <= reach; ++dy) {
    for (int dx = -reach; dx <= reach; ++dx) {
      Tap tap{static_cast<std::int16_t>(dx), static_cast<std::int16_t>(dy)};
      for (int member = 0; member < angles_in_group; ++member) {
        const Point slope = group[member].slope(dx, dy);
        const Point weight = edge_unit / length({length(slope), faint}) * slope;
        tap.weights[member] = {static_cast<std::int16_t>(weight.x),
                               static_cast<std::int16_t>(weight.y)};
      }
      if (strength_of(tap) > edge_unit / 16) {
        taps.push_back(tap);
      }
    }
  }
  if (taps.size() > most_taps) {
    std::ranges::stable_sort(taps, std::greater(), strength_of);
    taps.resize(most_taps);
  }
  return taps;
}

}  // namespace

Probe make_probe(Picture level, const PatchModel& patch, double lever, double max_angle) {
  const Point off_centre = patch.pivot - patch.rect.centre();
  const double farthest = length({patch.rect.width / 2.0 + std::abs(off_centre.x),
                                  patch.rect.height / 2.0 + std::abs(off_centre.y)});
  // A very long, thin patch is searched for by its middle.
  constexpr int longest_reach = 64;
  Probe probe{
      .angles = angles_for(lever, max_angle),
      .group_starts = {0},
      .reach = std::min(static_cast<int>(farthest) >> patch.layers.coarsest, longest_reach)};
  const double faint = 0.7 * typical_slope({level, patch, 0}, probe.reach);
  for (int group = 0; group < probe.groups(); ++group) {
    std::vector<TurnedPatch> members;
    members.reserve(angles_in_group);
    for (int member = 0; member < angles_in_group; ++member) {
      members.emplace_back(level, patch, probe.angles[group * angles_in_group + member]);
    }
    for (const Tap& tap : taps_of(members, probe.reach, faint)) {
      probe.taps.push_back(tap);
      probe.perfect += static_cast<float>(edge_unit * strength_of(tap) / probe.groups());
    }
    probe.group_starts.push_back(static_cast<int>(probe.taps.size()));
  }
  return probe;
}

}  // namespace twinbench::alignment
