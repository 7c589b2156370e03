// A wrong pose called found is worse than none, so every doubt here ends in a refusal.

#include <functional>

#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/search.hpp"

namespace twinbench::alignment {
namespace {

/// Scores closer than this do not tell two poses apart.
constexpr double least_lead = 0.02;

struct Contender {
  Instance board;
  double merit = 0;  ///< The score of its surroundings where those count, else its own.
};

class Jury {
 public:
  Jury(const Search& search, std::vector<Instance> boards) : search_(search) {
    for (Instance& board : boards) {
      const double score = board.score;
      contenders_.push_back({std::move(board), score});
    }
  }

  Result decide(bool symmetric) {
    const Parameters& parameters = search_.parameters;
    dismiss(Verdict::patches_disagree,
            [&](const Contender& one) { return one.board.residual > parameters.max_residual; });
    const bool in_doubt =
        contenders_.size() > 1 ||
        (!contenders_.empty() && contenders_.front().merit < search_.model.beyond_doubt);
    if (search_.model.surroundings && in_doubt) {
      weigh_surroundings(*search_.model.surroundings);
    }
    // Only now, so that a look-alike in range cannot stand in for a better match that is not.
    const std::vector<Contender> rivals = contenders_;
    dismiss(Verdict::out_of_range,
            [&](const Contender& one) { return !in_range(parameters, one.board.pose); });
    if (contenders_.empty()) {
      return result_;
    }
    if (symmetric) {
      prefer_least_turns();
    }
    if (parameters.all_instances) {
      return all_instances();
    }
    const Contender& best = contenders_.front();
    if (std::ranges::any_of(
            rivals, [&](const Contender& rival) { return contradicts(rival, best, symmetric); })) {
      return {.verdict = Verdict::ambiguous, .refused = best.board};
    }
    return {.verdict = Verdict::found, .instances = {best.board}};
  }

 private:
  template <typename Test>
  void dismiss(Verdict reason, const Test& fails) {
    if (!contenders_.empty() && std::ranges::all_of(contenders_, fails)) {
      result_ = {.verdict = reason, .refused = contenders_.front().board};
    }
    std::erase_if(contenders_, fails);
  }

  void weigh_surroundings(const Surroundings& surroundings) {
    std::vector<Pose> poses(contenders_.size());
    std::ranges::transform(contenders_, poses.begin(),
                           [](const Contender& one) { return one.board.pose; });
    const std::vector<double> scores = search_.score_area(surroundings.patch, poses);
    for (std::size_t index = 0; index < scores.size(); ++index) {
      // The surroundings pull poses that differ a little to the same place and the same score.
      const double strain = contenders_[index].board.residual / search_.parameters.max_residual;
      contenders_[index].merit = scores[index] - 0.05 * strain * strain;
      contenders_[index].board.surroundings = scores[index];
    }
    std::ranges::stable_sort(contenders_, std::greater(), &Contender::merit);
    if (search_.parameters.all_instances) {
      return;  // Instances differ in what lies around them.
    }
    dismiss(Verdict::surroundings_differ, [&](const Contender& one) {
      return one.merit < surroundings.least_score && one.board.score < search_.model.beyond_doubt;
    });
    if (contenders_.empty()) {
      return;
    }
    poses.clear();
    for (const Pose& mirror_pose : surroundings.mirror_poses) {
      poses.push_back(contenders_.front().board.pose.after(mirror_pose.inverse()));
    }
    for (const double score : search_.score_area(surroundings.mirrored_patch, poses)) {
      dismiss(Verdict::mirrored,
              [&](const Contender& one) { return score > one.merit + least_lead; });
    }
  }

  /// Drops a pose where the same board, turned less, matches about as well.
  void prefer_least_turns() {
    const std::vector<Contender> all = contenders_;
    std::erase_if(contenders_, [&](const Contender& one) {
      return std::ranges::any_of(all, [&](const Contender& other) {
        return other.merit > one.merit - least_lead &&
               std::abs(other.board.pose.angle) < std::abs(one.board.pose.angle) &&
               share_a_place(search_.model, one.board.pose, other.board.pose);
      });
    });
  }

  /// Two boards side by side are both right, but two that lie on each other cannot be.
  [[nodiscard]] bool contradicts(const Contender& rival, const Contender& best,
                                 bool symmetric) const {
    const Model& model = search_.model;
    const Pose& pose = best.board.pose;
    const bool allowed = in_range(search_.parameters, rival.board.pose);
    if (rival.merit < best.merit + (allowed ? -least_lead : least_lead) ||
        distance_between(search_.parameters, rival.board.pose, pose) == 0) {
      return false;
    }
    if (share_a_place(model, pose, rival.board.pose)) {
      return !symmetric;
    }
    if (!model.surroundings) {
      return false;
    }
    const Rect area = model.patches[model.surroundings->patch].rect;
    const Point seen = pose.inverse()(rival.board.pose(area.centre()));
    return area.grown(area.shorter_side() / 4).contains(seen);
  }

  /// Parts may overlap, but a weak match across a better one is made of that one's edges.
  [[nodiscard]] bool explains(const Instance& kept, const Instance& other) const {
    const Rect first = search_.parameters.patches.front();
    const bool overlaps = length(kept.patches[0].centre - other.patches[0].centre) <
                          std::hypot(first.width, first.height) / 2;
    return (overlaps && other.score < (1 + search_.parameters.least_score()) / 2) ||
           share_a_place(search_.model, kept.pose, other.pose);
  }

  Result all_instances() {
    Result result{.verdict = Verdict::found};
    for (Contender& one : contenders_) {
      if (std::ssize(result.instances) < most_instances &&
          std::ranges::none_of(result.instances,
                               [&](const Instance& kept) { return explains(kept, one.board); })) {
        result.instances.push_back(std::move(one.board));
      }
    }
    std::ranges::stable_sort(result.instances, std::greater(), &Instance::score);
    return result;
  }

  const Search& search_;
  std::vector<Contender> contenders_;  // Best first.
  Result result_;
};

}  // namespace

Result judge(const Search& search, std::vector<Instance> boards, bool symmetric) {
  return Jury(search, std::move(boards)).decide(symmetric);
}

}  // namespace twinbench::alignment
