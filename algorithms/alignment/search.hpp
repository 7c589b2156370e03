#pragma once

#include <span>
#include <vector>

#include "algorithms/alignment/engine.hpp"

/// The steps of the tuned search, on the scene that an engine has loaded.
namespace twinbench::alignment {

/// Seeds for each patch in a thorough search.
inline constexpr int many_seeds = 512;

/// How near to the truth a pose is trusted to be. Coarse levels pull a patch in from further away,
/// but there whatever hides part of it can also drag it off.
enum class Start : std::uint8_t { rough, close };

struct Search {
  const Parameters& parameters;
  const Model& model;
  Engine& engine;
  Stream stream;

  /// A fit that starts where `pose` puts the patch, and runs to the finest level that it has.
  [[nodiscard]] Fit start(int patch, const Pose& pose, Start how = Start::rough) const;
  [[nodiscard]] Pose pose_of(const Fit& fit) const;

  [[nodiscard]] std::vector<Peak> find_peaks(Rect scene) const;

  /// The `most` best peaks of each patch, as fits that stop at its screened level.
  [[nodiscard]] std::vector<Fit> seeds(std::span<Peak> peaks, int most) const;

  /// Fits every patch at each pose, to full precision, going on from one of `screened` where that
  /// is in place. Boards that turn out to be the same are given once.
  [[nodiscard]] std::vector<Instance> fit_boards(std::span<const Pose> poses,
                                                 std::span<const Fit> screened,
                                                 Start how = Start::rough) const;

  /// Fits one of the model's areas at each pose.
  [[nodiscard]] std::vector<Fit> fit_area(int area, std::span<const Pose> poses, Start how) const;
  [[nodiscard]] std::vector<double> score_area(int area, std::span<const Pose> poses) const;

  /// Refines the seeds, and returns those that may be their patch, each once and best first.
  [[nodiscard]] std::vector<Fit> screen(std::vector<Fit> seeds) const;
};

/// The board poses that screened fits suggest, alone and in pairs.
std::vector<Pose> propose_poses(const Search& search, std::span<const Fit> screened);

/// How far apart two poses put the patches' corners, at most.
double distance_between(const Parameters& parameters, const Pose& a, const Pose& b);

/// Whether the two put patches in the same place, so that they cannot both be boards.
bool share_a_place(const Model& model, const Pose& a, const Pose& b);

/// Which of the boards to believe. With `symmetric`, the least of equal turns is taken.
Result judge(const Search& search, std::vector<Instance> boards, bool symmetric);

}  // namespace twinbench::alignment
