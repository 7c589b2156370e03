// Teaching searches the reference and its mirror image for the patches. Whatever is found there,
// besides the patches themselves, could be taken for the board in a scene as well.

#include <fmt/core.h>

#include "algorithms/alignment/cpu_kernels.hpp"
#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/search.hpp"

namespace twinbench::alignment {
namespace {

/// A look-alike that scores this is as good as the original.
constexpr double indistinguishable = 0.9;
/// A look-alike that scores less than this is worse than the board on a bad day.
constexpr double separable = 0.75;

void require_inside(Rect patch, Picture reference) {
  if (patch.x < 0 || patch.y < 0 || patch.x > reference.width - patch.width ||
      patch.y > reference.height - patch.height) {
    throw BadInput(
        fmt::format("the patch {},{},{},{} reaches outside the reference, which is {}x{}", patch.x,
                    patch.y, patch.width, patch.height, reference.width, reference.height));
  }
}

Picture copy_of(Picture picture, bool mirrored, std::vector<std::uint8_t>& pixels) {
  pixels.resize(picture.bounds().area());
  for (int y = 0; y < picture.height; ++y) {
    const std::span row(picture.row(y), picture.width);
    const auto target = pixels.begin() + static_cast<std::ptrdiff_t>(y) * picture.width;
    if (mirrored) {
      std::ranges::reverse_copy(row, target);
    } else {
      std::ranges::copy(row, target);
    }
  }
  return {pixels.data(), picture.width, picture.height, picture.width};
}

/// Wider than the user's limits, since a look-alike of a board at one limit may lie at the other.
Parameters lenient(Parameters parameters) {
  parameters.region.reset();
  if (parameters.max_shift) {
    *parameters.max_shift *= 2;
  }
  parameters.max_angle_deg = std::min(2 * parameters.max_angle_deg, 180.0);
  parameters.min_score = 0.9 * parameters.least_score();
  parameters.max_residual *= 1.5;
  parameters.all_instances = false;
  return parameters;
}

/// The reference or its mirror image, as a scene.
struct View {
  View(const Parameters& parameters, const Model& model, Picture shown)
      : picture(shown), engine(make_cpu_engine(model)), search{parameters, model, *engine, {}} {
    engine->load({}, picture);
  }

  std::vector<Instance> find_boards() {
    std::vector<Peak> peaks = search.find_peaks(picture.bounds());
    std::vector<Fit> seeds = search.seeds(peaks, many_seeds);
    for (Fit& seed : seeds) {
      seed.last_level = search.model.patches[seed.patch].layers.judged;
    }
    screened = search.screen(seeds);
    std::vector<Instance> found = search.fit_boards(propose_poses(search, screened), screened);
    std::erase_if(found, [&](const Instance& board) {
      return board.residual > search.parameters.max_residual ||
             !in_range(search.parameters, board.pose);
    });
    return found;
  }

  Picture picture;
  std::unique_ptr<Engine> engine;
  Search search;
  std::vector<Fit> screened;
};

void find_aliases(const Search& search, int index, PatchModel& patch) {
  constexpr int trials = 72;
  std::vector<Fit> fits;
  for (int trial = 1; trial < trials; ++trial) {
    fits.push_back(
        search.start(index, Pose::taking(patch.pivot, patch.pivot, trial * full_turn / trials)));
    fits.back().last_level = patch.layers.judged;
  }
  // A fit slides from a wrong angle to a right one, unless every angle is right.
  std::vector<Fit> alike = search.screen(fits);
  std::erase_if(alike, [&](const Fit& fit) {
    return length(Point{fit.x, fit.y} - patch.pivot) > patch.rect.shorter_side() / 8.0 ||
           std::abs(wrapped(fit.angle)) < radians(3);
  });
  patch.round = std::ranges::count_if(alike, [](const Fit& fit) { return fit.score > separable; }) >
                trials / 3;
  if (!patch.round) {
    for (const Fit& fit : alike) {
      patch.aliases.push_back(wrapped(fit.angle));
    }
  }
}

std::vector<Pose> poses_of(const std::vector<Instance>& boards) {
  std::vector<Pose> poses(boards.size());
  std::ranges::transform(boards, poses.begin(), &Instance::pose);
  return poses;
}

double highest(const std::vector<double>& scores, double below = HUGE_VAL) {
  double best = 0;
  for (const double score : scores) {
    best = score < below ? std::max(best, score) : best;
  }
  return best;
}

class Teacher {
 public:
  Teacher(Pattern& pattern, Model& model, const Pyramid& pyramid)
      : pattern_(pattern),
        model_(model),
        pyramid_(pyramid),
        lenient_(lenient(pattern.parameters)),
        itself_(lenient_, model, pattern.reference),
        mirror_(lenient_, model, copy_of(pattern.reference, true, mirrored_pixels_)) {}

  void run() {
    for (int patch = 0; patch < model_.marked; ++patch) {
      find_aliases(itself_.search, patch, model_.patches[patch]);
    }

    for (Instance& board : itself_.find_boards()) {
      if (distance_between(lenient_, board.pose, {}) > 2) {
        (is_turn_in_place(board.pose) ? turns_ : repeats_).push_back(std::move(board));
      }
    }
    mirror_images_ = mirror_.find_boards();
    model_.beyond_doubt = std::max(best_likeness(), lenient_.least_score()) + 0.15;

    note_symmetry();
    if (pattern_.parameters.use_surroundings) {
      choose_surroundings();
    }
    if (pattern_.symmetric && pattern_.parameters.needs_angle) {
      pattern_.warnings.emplace_back(
          "the pattern is symmetric: it looks the same when turned, so the least turn is given");
    }
  }

 private:
  [[nodiscard]] bool is_turn_in_place(const Pose& pose) const {
    Point middle;
    for (const PatchModel& patch : model_.patches) {
      middle = middle + 1.0 / model_.marked * patch.pivot;
    }
    return std::abs(pose.angle) > radians(3) && share_a_place(model_, {}, pose) &&
           length(pose(middle) - middle) < model_.patches.front().rect.shorter_side() / 4.0;
  }

  /// What a wrong board could score: one that was found, or one on which a look-alike of each patch
  /// happens to lie at the right distance from the others.
  [[nodiscard]] double best_likeness() const {
    std::vector<double> of_patches(model_.marked);
    for (const View* const view : {&itself_, &mirror_}) {
      for (const Fit& fit : view->screened) {
        const PatchModel& patch = model_.patches[fit.patch];
        if (view == &mirror_ || length(Point{fit.x, fit.y} - patch.pivot) > 2) {
          of_patches[fit.patch] = std::max<double>(of_patches[fit.patch], fit.score);
        }
      }
    }
    double best = std::ranges::min(of_patches);
    for (const std::vector<Instance>* const boards : {&turns_, &repeats_, &mirror_images_}) {
      best = boards->empty() ? best : std::max(best, boards->front().score);
    }
    return best;
  }

  void note_symmetry() {
    const PatchModel& first = model_.patches.front();
    const bool round = std::ranges::all_of(model_.patches, [&](const PatchModel& patch) {
      return patch.round && length(patch.pivot - first.pivot) < least_patch_side;
    });
    pattern_.symmetric = round || (!turns_.empty() && turns_.front().score >= indistinguishable);
    if (round && model_.marked > 1) {
      throw BadInput("the patches are round and share their centre, so they cannot give an angle");
    }
    if (pattern_.symmetric && model_.marked == 1 && !pattern_.parameters.all_instances &&
        pattern_.parameters.needs_angle) {
      throw BadInput(fmt::format(
          "the patch is too symmetric to give an angle alone: it looks the same when turned by "
          "{}; add a second patch{}",
          round ? "any angle" : fmt::format("{:.0f} degrees", degrees(turns_.front().pose.angle)),
          round ? "" : ", or limit the angle"));
    }
  }

  /// The area near the patches is surely part of the board, so the whole picture, which may hold a
  /// conveyor that does not move with it, is taken only if it tells more.
  void choose_surroundings() {
    Rect near = model_.patches.front().rect;
    int level = most_levels;
    for (const PatchModel& patch : model_.patches) {
      near = near | patch.rect.grown(patch.rect.shorter_side() / 2);
      level = std::min(level, patch.layers.judged);
    }
    const Rect whole = pattern_.reference.bounds();
    Scores scores = score(near & whole, level);
    if (scores.worst() > separable / 1.25 && !pattern_.parameters.all_instances) {
      if (Scores wide = score(whole, level); wide.worst() < scores.worst() - 0.02) {
        scores = std::move(wide);
      }
    }
    adopt(scores, level);
  }

  /// How well each look-alike matches one area.
  struct Scores {
    int area = 0;
    std::vector<double> turns;
    std::vector<double> repeats;
    std::vector<double> mirror_images;

    [[nodiscard]] double worst() const {
      return std::max({highest(turns), highest(repeats), highest(mirror_images)});
    }
  };

  Scores score(Rect rect, int level) {
    const int area = add_area(model_, pyramid_, rect, level);
    return {area, itself_.search.score_area(area, poses_of(turns_)),
            itself_.search.score_area(area, poses_of(repeats_)),
            mirror_.search.score_area(area, poses_of(mirror_images_))};
  }

  void adopt(const Scores& scores, int level) {
    const double best_separable = std::max(highest(scores.repeats, indistinguishable),
                                           highest(scores.mirror_images, separable));
    Surroundings surroundings{
        .patch = scores.area,
        .least_score = std::max(pattern_.parameters.least_score(),
                                best_separable + std::min(0.1, (1 - best_separable) / 3)),
        .beyond_doubt = std::max({0.8, highest(scores.turns), highest(scores.repeats)}) + 0.05};
    for (std::size_t index = 0; index < mirror_images_.size(); ++index) {
      if (scores.mirror_images[index] >= separable) {
        surroundings.mirror_poses.push_back(mirror_images_[index].pose);
      }
    }
    if (!surroundings.mirror_poses.empty()) {
      HostPyramid mirrored;
      mirrored.build(mirror_.picture, model_.levels);
      Rect rect = model_.patches[scores.area].rect;
      rect.x = mirror_.picture.width - rect.x - rect.width;
      surroundings.mirrored_patch = add_area(model_, mirrored.levels(), rect, level);
    }
    model_.surroundings = std::move(surroundings);

    if (model_.marked > 1) {
      pattern_.symmetric = highest(scores.turns) >= 0.98;
    }
    if (!pattern_.parameters.all_instances && highest(scores.repeats) >= indistinguishable) {
      pattern_.warnings.emplace_back(
          "the pattern repeats in the reference, so a repeat may be taken for it; mark a patch "
          "that is unique, or limit the shift");
    }
  }

  Pattern& pattern_;
  Model& model_;
  const Pyramid& pyramid_;
  Parameters lenient_;
  std::vector<std::uint8_t> mirrored_pixels_;
  View itself_;
  View mirror_;
  // The look-alikes, best first.
  std::vector<Instance> turns_;
  std::vector<Instance> repeats_;
  std::vector<Instance> mirror_images_;
};

}  // namespace

Pattern teach(Picture reference, const Parameters& parameters) {
  validate(reference);
  validate(parameters);
  int levels = 0;
  for (const Rect& patch : parameters.patches) {
    require_inside(patch, reference);
    levels = std::max(levels, coarsest_level_for(patch) + 1);
  }
  const auto model = std::make_shared<Model>();
  Pattern pattern{.parameters = parameters,
                  .reference = copy_of(reference, false, model->reference),
                  .model = model};
  HostPyramid pyramid;
  pyramid.build(pattern.reference, levels);
  for (const Rect& patch : parameters.patches) {
    add_patch(*model, pyramid.levels(), patch, radians(parameters.max_angle_deg));
  }
  Teacher(pattern, *model, pyramid.levels()).run();
  return pattern;
}

}  // namespace twinbench::alignment
