// The tuned search: correlate edge directions at every place and angle on a level where the patch
// has a hundred pixels or so, follow the best peaks down the pyramid, and fit a rigid pose.

#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/search.hpp"

namespace twinbench::alignment {
namespace {

class TunedAligner final : public Aligner {
 public:
  TunedAligner(Pattern pattern, std::unique_ptr<Engine> engine)
      : pattern_(std::move(pattern)), engine_(std::move(engine)) {}

  Result align(Stream stream, Picture scene) override {
    validate(scene);
    seeds_.clear();
    const Model& model = *pattern_.model;
    if (!can_hold(model, scene)) {
      return {};
    }
    const Search search{pattern_.parameters, model, *engine_, stream};
    engine_->load(stream, scene);
    std::vector<Peak> peaks = search.find_peaks(scene.bounds());
    if (pattern_.parameters.all_instances) {
      return follow(search, peaks, 2 * most_instances);
    }
    Result result = find_one(search, peaks);
    // Where a patch has few edges and some are hidden, the cover's own edge can draw it aside.
    constexpr double undisturbed = 0.05;
    if (result.found() && result.instances[0].surroundings &&
        result.instances[0].residual > undisturbed) {
      Result again = guided(search, {result.instances[0].pose});
      if (again.found() && again.instances[0].residual < result.instances[0].residual) {
        return again;
      }
    }
    return result;
  }

  [[nodiscard]] std::vector<Candidate> candidates() const override {
    std::vector<Candidate> candidates(seeds_.size());
    std::ranges::transform(seeds_, candidates.begin(),
                           [](const Fit& seed) { return Candidate{seed.patch, {seed.x, seed.y}}; });
    return candidates;
  }

 private:
  Result find_one(const Search& search, std::span<Peak> peaks) {
    // The board is nearly always among the first few peaks.
    constexpr int few_seeds = 8;
    Result result = follow(search, peaks, few_seeds);
    if (result.found() && is_beyond_doubt(result.instances.front())) {
      return result;
    }
    result = follow(search, peaks, search.model.beyond_doubt > 0.9 ? many_seeds : many_seeds / 4);
    if (search.model.marked > 1 &&
        (result.verdict == Verdict::absent || result.verdict == Verdict::patches_disagree)) {
      if (Result again = guided(search, extrapolate(search)); again.found()) {
        return again;
      }
      result.verdict = has_every_patch() ? Verdict::patches_disagree : result.verdict;
    }
    return result;
  }

  Result follow(const Search& search, std::span<Peak> peaks, int most) {
    seeds_ = search.seeds(peaks, most);
    screened_ = search.screen(seeds_);
    return judge(search, search.fit_boards(propose_poses(search, screened_), screened_),
                 pattern_.symmetric);
  }

  [[nodiscard]] bool is_beyond_doubt(const Instance& board) const {
    const Model& model = *pattern_.model;
    return board.score >= model.beyond_doubt ||
           (model.surroundings && board.surroundings >= model.surroundings->beyond_doubt);
  }

  /// Lets each of the best patches, fitted to full precision, say where the others are.
  [[nodiscard]] std::vector<Pose> extrapolate(const Search& search) const {
    std::vector<Fit> best = screened_;
    best.resize(std::min<std::size_t>(best.size(), 32));
    for (Fit& fit : best) {
      fit.last_level = 0;
    }
    return propose_poses(search, search.screen(best));
  }

  /// Lets the surroundings correct each pose, and fits the patches from there.
  [[nodiscard]] Result guided(const Search& search, std::vector<Pose> poses) const {
    if (const auto& surroundings = search.model.surroundings) {
      const std::vector<Fit> fits = search.fit_area(surroundings->patch, poses, Start::rough);
      poses.clear();
      for (const Fit& fit : fits) {
        if (fit.score >= surroundings->least_score) {
          poses.push_back(search.pose_of(fit));
        }
      }
    }
    return judge(search, search.fit_boards(poses, {}, Start::close), pattern_.symmetric);
  }

  [[nodiscard]] bool has_every_patch() const {
    // Screening stops at a level where chance matches still score well.
    const double convincing = (1 + 2 * pattern_.parameters.least_score()) / 3;
    std::vector<bool> seen(pattern_.model->marked);
    for (const Fit& fit : screened_) {
      seen[fit.patch] = seen[fit.patch] || fit.score >= convincing;
    }
    return std::ranges::find(seen, false) == seen.end();
  }

  Pattern pattern_;
  std::unique_ptr<Engine> engine_;
  std::vector<Fit> seeds_;
  std::vector<Fit> screened_;
};

}  // namespace

std::unique_ptr<Aligner> make_tuned_aligner(const Pattern& pattern,
                                            std::unique_ptr<Engine> engine) {
  return std::make_unique<TunedAligner>(pattern, std::move(engine));
}

}  // namespace twinbench::alignment
