// The usual pyramid search from OpenCV's parts. Templates are turned once, at teaching, and every
// step runs on all cores.

#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "algorithms/alignment/limits.hpp"
#include "algorithms/alignment/model.hpp"
#include "algorithms/alignment/pictures.hpp"
#include "algorithms/alignment/rigid_fit.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"
#include "bench/suites/alignment/peers.hpp"

namespace twinbench::suites {
namespace {

using alignment::Point;
using alignment::Pose;
using alignment::Rect;
using Pyramid = std::vector<cv::Mat>;

/// `size` pixels of a level around `centre`, which is at level 0, seen turned by `angle`.
cv::Mat cut_turned(const Pyramid& pyramid, int level, Point centre, double angle, cv::Size size) {
  const Point middle{(size.width - 1) / 2.0, (size.height - 1) / 2.0};
  cv::Mat cut;
  cv::warpAffine(pyramid[level], cut,
                 alignment::matrix_of(Pose::taking(middle, 1.0 / (1 << level) * centre, angle)),
                 size, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_REPLICATE);
  return cut;
}

struct StockPatch {
  Rect rect;
  int top = 0;
  int side = 0;
  double angle_step = 0;
  Pyramid templates;
  Correlate correlate;
};

struct Match {
  int patch = 0;
  Point centre;
  double angle = 0;
  double score = 0;
};

class StockAligner final : public alignment::Aligner {
 public:
  StockAligner(const alignment::Pattern& pattern,
               const std::function<Correlate(TurnedSquares)>& correlator)
      : parameters_(pattern.parameters) {
    for (const Rect& rect : parameters_.patches) {
      top_ = std::max(top_, alignment::coarsest_level_for(rect));
    }
    Pyramid reference;
    cv::buildPyramid(alignment::mat_of(pattern.reference), reference, top_);
    for (const Rect& rect : parameters_.patches) {
      StockPatch patch{rect, alignment::coarsest_level_for(rect)};
      for (int level = 0; level <= patch.top; ++level) {
        patch.templates.push_back(cut_turned(reference, level, rect.centre(), 0,
                                             {rect.width >> level, rect.height >> level}));
      }
      patch.side = rect.shorter_side() >> patch.top;
      // The square's edge moves by a pixel from one angle to the next.
      TurnedSquares squares{patch.side, cvCeil(std::numbers::pi * patch.side)};
      patch.angle_step = alignment::full_turn / squares.angles;
      for (int angle = 0; angle < squares.angles; ++angle) {
        const cv::Mat square = cut_turned(reference, patch.top, rect.centre(),
                                          -angle * patch.angle_step, {patch.side, patch.side});
        squares.pixels.insert(squares.pixels.end(), square.datastart, square.dataend);
      }
      patch.correlate = correlator(std::move(squares));
      patches_.push_back(std::move(patch));
    }
  }

  alignment::Result align(Stream stream, alignment::Picture scene) override {
    run_stage(stream, "pyramid", [&] { cv::buildPyramid(alignment::mat_of(scene), scene_, top_); });
    peaks_.clear();
    run_stage(stream, "correlate", [&] {
      for (int patch = 0; patch < std::ssize(patches_); ++patch) {
        add_peaks(stream, patch);
      }
    });
    std::vector<Match> best(patches_.size());
    run_stage(stream, "descend", [&] {
      std::vector<Match> matches = peaks_;
      parallel_for_each(matches.size(), [&](std::size_t index) {
        descend(matches[index], patches_[matches[index].patch].top - 1);
      });
      for (const Match& match : matches) {
        best[match.patch] = match.score > best[match.patch].score ? match : best[match.patch];
      }
    });
    if (std::ranges::any_of(best, [](const Match& match) { return match.score <= 0; })) {
      return {};
    }
    std::vector<alignment::Evidence> evidence(best.size());
    run_stage(stream, "ecc", [&] {
      parallel_for_each(best.size(),
                        [&](std::size_t patch) { evidence[patch] = finish(best[patch]); });
    });
    const alignment::Instance board = fit_rigid(evidence);
    if (board.score < 0.4 || board.residual > parameters_.max_residual) {
      return {.refused = board};
    }
    return {.verdict = alignment::Verdict::found, .instances = {board}};
  }

  [[nodiscard]] std::vector<alignment::Candidate> candidates() const override {
    std::vector<alignment::Candidate> candidates(peaks_.size());
    std::ranges::transform(peaks_, candidates.begin(), [](const Match& peak) {
      return alignment::Candidate{peak.patch, peak.centre};
    });
    return candidates;
  }

 private:
  void add_peaks(Stream stream, int index) {
    const StockPatch& patch = patches_[index];
    const cv::Mat& level = scene_[patch.top];
    const Rect centres = window_of(parameters_, patch.rect, {0, 0, scene_[0].cols, scene_[0].rows});
    const Rect area = Rect{centres.x >> patch.top, centres.y >> patch.top,
                           centres.width >> patch.top, centres.height >> patch.top}
                          .grown(patch.side / 2 + 1) &
                      Rect{0, 0, level.cols, level.rows};
    if (area.shorter_side() < patch.side) {
      return;
    }
    const std::span<const AngleScore> best =
        patch.correlate(stream, alignment::view_of(level(alignment::rect_of(area))));
    cv::Mat scores(area.height - patch.side + 1, area.width - patch.side + 1, CV_32F);
    std::ranges::transform(best, scores.ptr<float>(), &AngleScore::score);
    constexpr int peaks_followed = 12;
    for (int peak = 0; peak < peaks_followed; ++peak) {
      cv::Point place;
      cv::minMaxLoc(scores, nullptr, nullptr, nullptr, &place);
      const double half = (patch.side - 1) / 2.0;
      peaks_.push_back({index,
                        (1 << patch.top) * Point{area.x + place.x + half, area.y + place.y + half},
                        best[place.y * scores.cols + place.x].angle * patch.angle_step});
      cv::circle(scores, place, 2, -1, cv::FILLED);
    }
  }

  /// Climbs until no neighbouring angle or place is better.
  void descend(Match& match, int level) const {
    match.score = 0;
    for (int steps = 0; steps < 4; ++steps) {
      const double angle = match.angle;
      if (climb(match, level); match.angle == angle) {
        break;
      }
    }
  }

  /// To the best of three angles and 5x5 places.
  void climb(Match& match, int level) const {
    constexpr int reach = 2;
    level = std::max(level, 0);
    const StockPatch& patch = patches_[match.patch];
    const cv::Mat& pattern = patch.templates[level];
    const Match start = match;
    cv::Mat scores;
    for (const int steps : {-1, 0, 1}) {
      const double angle = start.angle + steps * patch.angle_step / (1 << (patch.top - level));
      cv::matchTemplate(cut_turned(scene_, level, start.centre, angle,
                                   pattern.size() + cv::Size(2 * reach, 2 * reach)),
                        pattern, scores, cv::TM_CCOEFF_NORMED);
      double score = 0;
      cv::Point place;
      cv::minMaxLoc(scores, nullptr, &score, nullptr, &place);
      if (score > match.score) {
        const Point shift{1.0 * place.x - reach, 1.0 * place.y - reach};
        match = {start.patch, start.centre + (1 << level) * turned(shift, angle), angle, score};
      }
    }
  }

  [[nodiscard]] alignment::Evidence finish(Match match) const {
    const StockPatch& patch = patches_[match.patch];
    for (int level = patch.top - 2; level > 0; --level) {
      descend(match, level);
    }
    // ECC takes its angle from an arc sine, so it is given the patch's place already turned back.
    constexpr int margin = 4;
    const cv::Size size = patch.templates[0].size() + cv::Size(2 * margin, 2 * margin);
    const cv::Mat place = cut_turned(scene_, 0, match.centre, match.angle, size);
    const Pose into_scene =
        Pose::taking(Rect{0, 0, size.width, size.height}.centre(), match.centre, match.angle);
    cv::Matx23f warp(1, 0, margin, 0, 1, margin);
    double score = 0;
    try {
      score = cv::findTransformECC(patch.templates[0], place, warp, cv::MOTION_EUCLIDEAN,
                                   {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 12, 1e-4},
                                   cv::noArray(), 3);
    } catch (const cv::Exception&) {
      score = 0;  // This is how it says that it did not converge.
    }
    const double lever = patch.rect.area() / 6.0;
    return {patch.rect.centre(),
            patch.rect.centre(),
            into_scene.after(Pose::taking({1.0 * patch.rect.x, 1.0 * patch.rect.y},
                                          {warp(0, 2), warp(1, 2)}, std::asin(warp(1, 0)))),
            {{1, 0, 1, 0, 0, lever}},
            score};
  }

  alignment::Parameters parameters_;
  int top_ = 0;
  std::vector<StockPatch> patches_;
  Pyramid scene_;
  std::vector<Match> peaks_;
};

Correlate by_match_template(TurnedSquares given) {
  return [squares = std::move(given), maps = std::vector<cv::Mat>(),
          best = std::vector<AngleScore>()](
             Stream /*stream*/, alignment::Picture scene) mutable -> std::span<const AngleScore> {
    const cv::Mat all(squares.angles * squares.side, squares.side, CV_8U, squares.pixels.data());
    maps.resize(squares.angles);
    parallel_for_each(maps.size(), [&](std::size_t angle) {
      const int top = static_cast<int>(angle) * squares.side;
      cv::matchTemplate(alignment::mat_of(scene), all.rowRange(top, top + squares.side),
                        maps[angle], cv::TM_CCOEFF_NORMED);
    });
    best.assign(maps.front().total(), {-1, 0});
    for (int angle = 0; angle < squares.angles; ++angle) {
      const auto* const scores = maps[angle].ptr<float>();
      for (std::size_t place = 0; place < best.size(); ++place) {
        if (scores[place] > best[place].score) {
          best[place] = {scores[place], angle};
        }
      }
    }
    return best;
  };
}

}  // namespace

std::unique_ptr<alignment::Aligner> make_stock_aligner(
    const alignment::Pattern& pattern, const std::function<Correlate(TurnedSquares)>& correlator) {
  return std::make_unique<StockAligner>(pattern, correlator);
}

std::unique_ptr<alignment::Aligner> make_opencv_aligner(const alignment::Pattern& pattern) {
  return make_stock_aligner(pattern, by_match_template);
}

}  // namespace twinbench::suites
