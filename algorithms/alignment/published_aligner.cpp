#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/locator.hpp"
#include "algorithms/alignment/rigid_fit.hpp"
#include "algorithms/alignment/search.hpp"

namespace twinbench::alignment {
namespace {

class PublishedAligner final : public Aligner {
 public:
  PublishedAligner(Pattern pattern, std::unique_ptr<Locator> locator)
      : pattern_(std::move(pattern)),
        locator_(std::move(locator)),
        engine_(make_cpu_engine(*pattern_.model)) {}

  Result align(Stream stream, Picture scene) override {
    validate(scene);
    const Parameters& parameters = pattern_.parameters;
    windows_.clear();
    for (const Rect& patch : parameters.patches) {
      windows_.push_back(window_of(parameters, patch, scene.bounds()) &
                         scene.bounds().grown(-Disc(patch).radius));
    }
    if (std::ranges::any_of(windows_, &Rect::empty) || !can_hold(*pattern_.model, scene)) {
      windows_.clear();
      return {};
    }
    const Instance board = fit_to(locator_->locate(stream, scene, windows_));
    if (!parameters.as_published) {
      const Search search{parameters, *pattern_.model, *engine_, {}};
      engine_->load({}, scene);
      return judge(search, search.fit_boards({&board.pose, 1}, {}), pattern_.symmetric);
    }
    if (board.score < parameters.least_score()) {
      return {.verdict = Verdict::absent, .refused = board};
    }
    if (board.residual > parameters.max_residual) {
      return {.verdict = Verdict::patches_disagree, .refused = board};
    }
    return {.verdict = Verdict::found, .instances = {board}};
  }

  [[nodiscard]] std::vector<Candidate> candidates() const override {
    std::vector<Candidate> candidates;
    for (int patch = 0; patch < std::ssize(windows_); ++patch) {
      const Rect& window = windows_[patch];
      const int across = divide_up(window.width, cell_side);
      for (const int cell : locator_->candidate_cells(patch)) {
        const Rect pixels{window.x + cell % across * cell_side,
                          window.y + cell / across * cell_side, cell_side, cell_side};
        candidates.push_back({patch, pixels.centre()});
      }
    }
    return candidates;
  }

 private:
  [[nodiscard]] Instance fit_to(const std::vector<Location>& locations) const {
    std::vector<Evidence> evidence;
    for (const Location& location : locations) {
      const Rect& patch = pattern_.parameters.patches[evidence.size()];
      const Disc disc(patch);
      const Point pivot{1.0 * disc.x, 1.0 * disc.y};
      evidence.push_back({.centre = patch.centre(),
                          .pivot = pivot,
                          .pose = Pose::taking(pivot, {1.0 * location.x, 1.0 * location.y}, 0),
                          .score = location.correlation});
    }
    return fit_rigid(evidence);
  }

  Pattern pattern_;
  std::unique_ptr<Locator> locator_;
  std::unique_ptr<Engine> engine_;
  std::vector<Rect> windows_;
};

}  // namespace

std::unique_ptr<Aligner> make_published_aligner(const Pattern& pattern,
                                                std::unique_ptr<Locator> locator) {
  if (pattern.parameters.patches.size() < 2 || pattern.parameters.all_instances) {
    throw BadInput("the published search needs two patches or more, and finds one instance");
  }
  return std::make_unique<PublishedAligner>(pattern, std::move(locator));
}

}  // namespace twinbench::alignment
