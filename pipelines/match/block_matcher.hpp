#pragma once

#include <vector>

#include "pipelines/match/match_folder.hpp"

namespace twinbench::pipelines {

/// Pairs whose images fit in memory together. Images go by their places in the list of all.
struct PairBlock {
  std::vector<matching::Pair> pairs;
  std::vector<int> training;  ///< The images to which a cascade is fitted: the same in every block.

  void exchange(auto& wire) { wire(pairs, training); }
};

struct MatchedPair {
  matching::Pair pair;
  std::vector<Match> matches;
  TwoViewGeometry geometry;

  void exchange(auto& wire) {
    wire(pair, matches, geometry.inliers, geometry.planar, geometry.fundamental,
         geometry.homography);
  }
};

/// Where a rank gets its work and leaves its results. Any thread may call it.
class BlockQueue {
 public:
  BlockQueue() = default;
  virtual ~BlockQueue() = default;
  BlockQueue(const BlockQueue&) = delete;
  BlockQueue& operator=(const BlockQueue&) = delete;

  /// Without pairs when there are no more.
  virtual PairBlock next() = 0;
  virtual Features features(int image) = 0;
  virtual void put(std::vector<MatchedPair> batch) = 0;
};

/// Matches and verifies blocks until there are none, holding only the features of the one at hand.
void work_off(BlockQueue& queue, const matching::Variant& variant, const MatchOptions& options);

}  // namespace twinbench::pipelines
