#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "algorithms/alignment/patch_fit.hpp"

/// What the tuned search knows about a pattern.
namespace twinbench::alignment {

/// Angles whose turned patches cover nearly the same pixels, so that one load serves them all.
inline constexpr int angles_in_group = 4;
inline constexpr int most_angles = 256;

/// The patch's edge at one offset from its pivot, for each angle of a group.
struct Tap {
  std::int16_t dx = 0;
  std::int16_t dy = 0;
  std::array<Edge, angles_in_group> weights;
};

/// A patch at every angle, on its coarsest level.
struct Probe {
  std::vector<float> angles;
  std::vector<Tap> taps;
  std::vector<int> group_starts;  ///< Into `taps`, with their end.
  int reach = 0;                  ///< The largest offset.
  float perfect = 1;              ///< The correlation with edges that all agree.

  [[nodiscard]] int groups() const { return static_cast<int>(angles.size()) / angles_in_group; }
  /// A weaker peak is not worth a fit.
  [[nodiscard]] int least_correlation() const { return static_cast<int>(0.25F * perfect); }
};

struct PatchModel {
  Rect rect;
  /// The point about which a turn changes the patch least: a round mark's centre, however the
  /// rectangle was drawn. Its place is known even where the angle is not.
  Point pivot;
  PatchLayers layers;
  Probe probe;
  /// Turns about the pivot after which it still resembles itself; the coarse search may take any
  /// of them for the true angle. The first is 0.
  std::vector<double> aliases{0};
  bool round = false;  ///< Any turn is an alias.

  /// The level down to which every candidate is followed.
  [[nodiscard]] int screened() const { return std::max(layers.coarsest - 1, 0); }
};

/// The picture around the patches, which decides where they leave a doubt.
struct Surroundings {
  int patch = 0;  ///< Into Model::patches, as is the next.
  int mirrored_patch = 0;
  double least_score = 0;
  double beyond_doubt = 0;  ///< As for the patches.
  /// Where the patches match on the mirrored reference, for mirror images so like the board that
  /// only a direct comparison tells them apart.
  std::vector<Pose> mirror_poses;
};

struct Model {
  std::vector<std::uint8_t> reference;
  std::vector<PatchModel> patches;  ///< The marked ones, and then any surroundings.
  int marked = 0;
  std::vector<SampleBlock> samples;
  int levels = 0;  ///< That a scene's pyramid needs.
  /// A board that scores this is better than any look-alike could be.
  double beyond_doubt = 0;
  std::optional<Surroundings> surroundings;

  /// The coarsest levels of the marked patches.
  [[nodiscard]] std::set<int> searched_levels() const {
    std::set<int> searched;
    for (int patch = 0; patch < marked; ++patch) {
      searched.insert(patches[patch].layers.coarsest);
    }
    return searched;
  }
};

/// Whether every level of the scene has room for the 4x4 pixels that a sample reads.
inline bool can_hold(const Model& model, Picture scene) {
  return side_at(scene.bounds().shorter_side(), model.levels - 1) >= 4;
}

/// The coarsest level that a patch of this size could be searched on.
int coarsest_level_for(Rect patch);

/// Adds a marked patch. Throws BadInput if it cannot fix a position.
void add_patch(Model& model, const Pyramid& reference, Rect rect, double max_angle);

/// Adds an area that is only ever scored, on the level `judged`. Returns its index.
int add_area(Model& model, const Pyramid& reference, Rect rect, int judged);

/// The patch at every angle up to `max_angle` either way.
Probe make_probe(Picture level, const PatchModel& patch, double lever, double max_angle);

/// The B-spline at any place, with the border replicated.
float smooth_grey(Picture picture, Point place);

}  // namespace twinbench::alignment
