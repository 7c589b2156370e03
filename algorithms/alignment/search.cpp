#include "algorithms/alignment/search.hpp"

#include <functional>

#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/rigid_fit.hpp"

namespace twinbench::alignment {
namespace {

Point place_of(const Fit& fit) { return {fit.x, fit.y}; }

/// Angles within this are taken for the same: a screened fit is never further out.
constexpr double angle_slack = radians(4);

double place_slack(const PatchModel& patch) { return 1 << patch.screened(); }

bool lies_at(const PatchModel& patch, const Fit& fit, Point place, double angle) {
  return length(place_of(fit) - place) < place_slack(patch) &&
         (patch.round || std::abs(wrapped(fit.angle - angle)) < angle_slack);
}

/// Where the patch's pivot may lie, on its coarsest level.
Rect pivot_window(const Parameters& parameters, const PatchModel& patch, Rect scene) {
  const Rect centres = window_of(parameters, patch.rect, scene);
  if (centres.empty()) {
    return {};
  }
  const int level = patch.layers.coarsest;
  const Rect pivots =
      centres.grown(static_cast<int>(length(patch.pivot - patch.rect.centre())) + 1) & scene;
  const int left = pivots.x >> level;
  const int top = pivots.y >> level;
  return {left, top, side_at(pivots.x + pivots.width, level) - left,
          side_at(pivots.y + pivots.height, level) - top};
}

/// Whether the patch, seen at `seen`, could belong to a board at `angle`.
bool allows(const PatchModel& patch, double seen, double angle) {
  return patch.round || std::ranges::any_of(patch.aliases, [&](double alias) {
           return std::abs(wrapped(seen + alias - angle)) < angle_slack;
         });
}

Evidence evidence_of(const Search& search, const Fit& fit) {
  const PatchModel& patch = search.model.patches[fit.patch];
  Evidence evidence{.centre = patch.rect.centre(),
                    .pivot = patch.pivot,
                    .pose = search.pose_of(fit),
                    .score = fit.score};
  // A round patch's angle comes from nothing but noise.
  std::copy_n(fit.stiffness.values.begin(), patch.round ? 3 : 6, evidence.stiffness.values.begin());
  return evidence;
}

std::vector<Instance> best_first_and_once(const Parameters& parameters,
                                          std::vector<Instance> boards) {
  std::ranges::stable_sort(boards, std::greater(), [&](const Instance& board) {
    return std::pair(board.residual <= parameters.max_residual, board.score);
  });
  std::vector<Instance> distinct;
  for (Instance& board : boards) {
    if (std::ranges::none_of(distinct, [&](const Instance& kept) {
          return length(kept.patches[0].centre - board.patches[0].centre) < 2 &&
                 distance_between(parameters, kept.pose, board.pose) < 2;
        })) {
      distinct.push_back(std::move(board));
    }
  }
  return distinct;
}

/// Board poses, of which none is close to an earlier one.
class Proposals {
 public:
  explicit Proposals(const Search& search) : search_(search) {}

  /// `slack` is the angle by which `pose` may be out.
  void add(const Pose& pose, int patch, double slack) {
    if (full() || std::abs(pose.angle) > radians(search_.parameters.max_angle_deg) + angle_slack) {
      return;
    }
    const PatchModel& model = search_.model.patches[patch];
    const Point place = pose(model.pivot);
    if (std::ranges::none_of(poses_, [&](const Pose& other) {
          return std::abs(wrapped(other.angle - pose.angle)) < slack &&
                 length(other(model.pivot) - place) < place_slack(model);
        })) {
      poses_.push_back(pose);
    }
  }

  [[nodiscard]] bool full() const {
    return std::ssize(poses_) >= (search_.parameters.all_instances ? 4 * most_instances : 1024);
  }
  [[nodiscard]] const std::vector<Pose>& poses() const { return poses_; }

 private:
  const Search& search_;
  std::vector<Pose> poses_;
};

/// Two places fix the angle far better than one patch does, and round patches need them.
void propose_pair(const Search& search, const Fit& first, const Fit& second, Proposals& proposals) {
  const PatchModel& one = search.model.patches[first.patch];
  const PatchModel& other = search.model.patches[second.patch];
  const Point taught = other.pivot - one.pivot;
  const Point seen = place_of(second) - place_of(first);
  const double slack =
      2 * search.parameters.max_residual + (place_slack(one) + place_slack(other)) / 2;
  if (std::abs(length(seen) - length(taught)) > slack) {
    return;
  }
  const double angle = direction(seen) - direction(taught);
  if (allows(one, first.angle, angle) && allows(other, second.angle, angle)) {
    const Point middle = 0.5 * (place_of(first) + place_of(second));
    proposals.add(Pose::taking(0.5 * (one.pivot + other.pivot), middle, angle), first.patch,
                  place_slack(other) / length(taught));
  }
}

}  // namespace

Fit Search::start(int patch, const Pose& pose, Start how) const {
  const PatchModel& taught = model.patches[patch];
  const Point place = pose(taught.pivot);
  const bool marked = patch < model.marked;
  const int level = how == Start::rough ? taught.layers.coarsest : taught.layers.judged;
  return {.patch = patch,
          .first_level = level,
          .level = level,
          .last_level = marked ? 0 : taught.layers.judged,
          .settling_passes = how == Start::close && marked ? 4 : 2,
          .least_score = marked ? static_cast<float>(parameters.least_score()) : 0,
          .x = static_cast<float>(place.x),
          .y = static_cast<float>(place.y),
          .angle = static_cast<float>(pose.angle)};
}

Pose Search::pose_of(const Fit& fit) const {
  return Pose::taking(model.patches[fit.patch].pivot, place_of(fit), fit.angle);
}

std::vector<Peak> Search::find_peaks(Rect scene) const {
  std::vector<Rect> windows(model.marked);
  for (int patch = 0; patch < model.marked; ++patch) {
    windows[patch] = pivot_window(parameters, model.patches[patch], scene);
  }
  return engine.find_peaks(stream, windows);
}

std::vector<Fit> Search::seeds(std::span<Peak> peaks, int most) const {
  std::vector<Fit> fits;
  for (int index = 0; index < model.marked; ++index) {
    const auto others =
        std::ranges::partition(peaks, [&](const Peak& peak) { return peak.patch == index; });
    const std::span own(peaks.begin(), others.begin());
    const std::span best = own.first(std::min<std::size_t>(own.size(), most));
    std::ranges::partial_sort(own, best.end(), {}, [](const Peak& peak) {
      return std::tuple(-peak.rank, peak.y, peak.x);
    });
    const PatchModel& patch = model.patches[index];
    const int level = patch.layers.coarsest;
    for (const Peak& peak : best) {
      if (peak.rank > best.front().rank / 2) {
        const Point place{from_level<double>(peak.x, level), from_level<double>(peak.y, level)};
        fits.push_back(start(
            index, Pose::taking(patch.pivot, place, patch.probe.angles[peak.rank % most_angles])));
        fits.back().last_level = patch.screened();
      }
    }
    peaks = others;
  }
  return fits;
}

std::vector<Fit> Search::screen(std::vector<Fit> seeds) const {
  engine.refine(stream, seeds);
  std::erase_if(seeds, [](const Fit& fit) { return fit.given_up; });
  std::ranges::stable_sort(seeds, std::greater(), &Fit::score);
  std::vector<Fit> distinct;
  for (const Fit& fit : seeds) {
    if (std::ranges::none_of(distinct, [&](const Fit& kept) {
          return kept.patch == fit.patch &&
                 lies_at(model.patches[fit.patch], kept, place_of(fit), fit.angle);
        })) {
      distinct.push_back(fit);
    }
  }
  return distinct;
}

std::vector<Pose> propose_poses(const Search& search, std::span<const Fit> screened) {
  Proposals proposals(search);
  for (std::size_t second = 1; second < screened.size() && !proposals.full(); ++second) {
    for (const Fit& first : screened.first(second)) {
      if (first.patch != screened[second].patch) {
        propose_pair(search, first, screened[second], proposals);
      }
    }
  }
  // One patch also tells where to look for another that the coarse search has missed.
  for (const Fit& fit : screened) {
    const PatchModel& patch = search.model.patches[fit.patch];
    if (!patch.round) {
      for (const double alias : patch.aliases) {
        proposals.add(Pose::taking(patch.pivot, place_of(fit), fit.angle + alias), fit.patch,
                      angle_slack / 2);
      }
    } else if (search.model.marked == 1) {
      proposals.add(Pose::taking(patch.pivot, place_of(fit), 0), fit.patch, angle_slack);
    }
  }
  return proposals.poses();
}

std::vector<Instance> Search::fit_boards(std::span<const Pose> poses, std::span<const Fit> screened,
                                         Start how) const {
  std::vector<Fit> fits;
  for (const Pose& pose : poses) {
    for (int patch = 0; patch < model.marked; ++patch) {
      const PatchModel& taught = model.patches[patch];
      const Fit fresh = start(patch, pose, how);
      const auto known = std::ranges::find_if(screened, [&](const Fit& fit) {
        return fit.patch == patch && lies_at(taught, fit, place_of(fresh), pose.angle);
      });
      fits.push_back(known == screened.end() || taught.round ? fresh : *known);
      fits.back().last_level = taught.layers.judged;
    }
  }

  // The finest levels take most of the time, so among many boards only whole ones get them.
  const auto is_whole = [&](std::size_t board) {
    return std::ranges::none_of(std::span(fits).subspan(board * model.marked, model.marked),
                                &Fit::given_up);
  };
  constexpr std::size_t few_boards = 24;
  if (poses.size() > few_boards) {
    engine.refine(stream, fits);
  }
  for (std::size_t index = 0; index < fits.size(); ++index) {
    fits[index].last_level = is_whole(index / model.marked) ? 0 : most_levels;
  }
  engine.refine(stream, fits);

  std::vector<Instance> boards;
  std::vector<Evidence> evidence(model.marked);
  for (std::size_t board = 0; board < poses.size(); ++board) {
    if (is_whole(board)) {
      for (int patch = 0; patch < model.marked; ++patch) {
        evidence[patch] = evidence_of(*this, fits[board * model.marked + patch]);
      }
      boards.push_back(fit_rigid(evidence));
      if (model.marked == 1 && model.patches.front().round) {
        const Point pivot = model.patches.front().pivot;
        boards.back().pose = Pose::taking(pivot, boards.back().pose(pivot), 0);
      }
    }
  }
  return best_first_and_once(parameters, std::move(boards));
}

std::vector<Fit> Search::fit_area(int area, std::span<const Pose> poses, Start how) const {
  std::vector<Fit> fits(poses.size());
  std::ranges::transform(poses, fits.begin(),
                         [&](const Pose& pose) { return start(area, pose, how); });
  engine.refine(stream, fits);
  return fits;
}

std::vector<double> Search::score_area(int area, std::span<const Pose> poses) const {
  const std::vector<Fit> fits = fit_area(area, poses, Start::close);
  std::vector<double> scores(fits.size());
  std::ranges::transform(fits, scores.begin(), &Fit::score);
  return scores;
}

double distance_between(const Parameters& parameters, const Pose& a, const Pose& b) {
  double farthest = 0;
  for (const Rect& patch : parameters.patches) {
    const double corner = length({patch.width / 2.0, patch.height / 2.0});
    farthest = std::max(farthest, length(a(patch.centre()) - b(patch.centre())) +
                                      corner * std::abs(wrapped(a.angle - b.angle)));
  }
  return farthest;
}

bool share_a_place(const Model& model, const Pose& a, const Pose& b) {
  const Pose relative = a.inverse().after(b);
  const std::span marked = std::span(model.patches).first(model.marked);
  return std::ranges::any_of(marked, [&](const PatchModel& moved) {
    const Point place = relative(moved.pivot);
    return std::ranges::any_of(marked, [&](const PatchModel& patch) {
      return length(place - patch.pivot) < patch.rect.shorter_side() / 4.0;
    });
  });
}

}  // namespace twinbench::alignment
