#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "algorithms/alignment/geometry.hpp"
#include "algorithms/common/variant.hpp"

/// Finds how a board is turned and shifted against a reference picture with patches marked on it.
namespace twinbench::alignment {

inline constexpr int most_patches = 16;
inline constexpr int least_patch_side = 8;
inline constexpr int most_instances = 4096;

struct Parameters {
  std::vector<Rect> patches;        ///< On the reference.
  std::optional<Rect> region;       ///< Where in the scene the patches' centres may lie.
  std::optional<double> max_shift;  ///< How far each may lie from its taught place, in x and in y.
  double max_angle_deg = 180;
  std::optional<double> min_score;  ///< For each patch; see `least_score`.
  double max_residual = 1;          ///< Pixels by which a patch may disagree with the board's pose.
  bool all_instances = false;
  /// Where the patches match no better than a look-alike could, the picture around them must match
  /// as well. Turn this off for a loose part, whose surroundings change.
  bool use_surroundings = true;
  /// Turn this off if only a lone patch's place is wanted, as when a second camera gives the angle.
  /// A symmetric patch is then taught.
  bool needs_angle = true;
  /// The published variants then stop where the original does, at whole pixels and without looking
  /// at the patches again. A mirrored board passes that, so it is for measurements only.
  bool as_published = false;

  /// By default higher for all instances, whose surroundings cannot confirm a weak match.
  [[nodiscard]] double least_score() const {
    return min_score.value_or(all_instances ? 0.7 : 0.65);
  }
};

/// Throws BadInput.
void validate(const Parameters& parameters);

/// Reads "X,Y,W,H". Throws BadInput.
Rect parse_rect(std::string_view text);

/// One patch in the scene.
struct Sighting {
  Point centre;  ///< By this patch alone.
  double score = 0;
  double residual = 0;
};

struct Instance {
  Pose pose;            ///< Takes a reference pixel to its place in the scene.
  double score = 0;     ///< The worst patch's: the share of its edges that the scene confirms.
  double residual = 0;  ///< The worst patch's.
  std::vector<Sighting> patches;
  /// The score of the picture around the patches, if they left a doubt.
  std::optional<double> surroundings;
};

enum class Verdict : std::uint8_t {
  found,
  absent,
  patches_disagree,
  out_of_range,
  surroundings_differ,
  mirrored,
  ambiguous,
};

/// A short name, such as "patches_disagree", and a sentence for people.
std::string_view name_of(Verdict verdict);
std::string_view explain(Verdict verdict);

struct Result {
  Verdict verdict = Verdict::absent;
  std::vector<Instance> instances;  ///< Best first. Empty unless found.
  std::optional<Instance> refused;  ///< The nearest miss, if there is one. Never move on this.

  [[nodiscard]] bool found() const { return verdict == Verdict::found; }
};

struct Model;

/// What teaching has learnt. It is cheap to copy, and serves any number of aligners.
struct Pattern {
  Parameters parameters;
  Picture reference;  ///< A copy, which `model` owns.
  /// It looks the same when turned, so the least of the equal turns is given.
  bool symmetric = false;
  std::vector<std::string> warnings;
  std::shared_ptr<const Model> model;
};

/// Throws BadInput for a patch that is outside the picture, is too flat, has detail in one
/// direction only, or is alone and too symmetric to give an angle.
Pattern teach(Picture reference, const Parameters& parameters);

/// A place that the coarse search passed on.
struct Candidate {
  int patch = 0;
  Point centre;
};

/// Not for two threads at once.
class Aligner {
 public:
  Aligner() = default;
  virtual ~Aligner() = default;
  Aligner(const Aligner&) = delete;
  Aligner& operator=(const Aligner&) = delete;

  /// `scene` is in host memory, and of any size. Returns when the stream has finished. Memory is
  /// allocated when a scene is larger than all before it.
  virtual Result align(Stream stream, Picture scene) = 0;

  /// Those of the last scene.
  [[nodiscard]] virtual std::vector<Candidate> candidates() const = 0;
};

using Factory = std::unique_ptr<Aligner>(const Pattern&);

struct Variant : VariantRow<Factory> {
  bool published = false;  ///< Needs two patches or more, and finds one instance.
};

std::span<const Variant> variants();

/// The fastest variant on the device.
const Variant& choose(Device device);

std::unique_ptr<Aligner> make(std::string_view variant, const Pattern& pattern);

}  // namespace twinbench::alignment
