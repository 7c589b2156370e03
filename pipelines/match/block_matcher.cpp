#include "pipelines/match/block_matcher.hpp"

#include <algorithm>
#include <future>
#include <map>

#include "algorithms/common/parallel.hpp"
#include "algorithms/matching/geometry.hpp"
#include "pipelines/match/ranks.hpp"

namespace twinbench::pipelines {
namespace {

using matching::Pair;

class BlockMatcher {
 public:
  BlockMatcher(BlockQueue& queue, const matching::Variant& variant, const MatchOptions& options)
      : queue_(queue), variant_(variant), options_(options) {}

  /// While one batch is stored, the next is matched and verified. A kill loses no more than those
  /// two.
  void match(const PairBlock& block) {
    if (!matcher_) {
      matcher_ = make_matcher(block.training);
    }
    const std::vector<Pair> local = load(block.pairs);
    const std::size_t batch_size = variant_.device == Device::gpu ? 1024 : 32 * cv::getNumThreads();
    std::future<void> storing;
    for (std::size_t first = 0; first < local.size(); first += batch_size) {
      std::vector<MatchedPair> batch(std::min(batch_size, local.size() - first));
      matcher_->match(stream_.view(), std::span(local).subspan(first, batch.size()),
                      [&](std::size_t place, std::span<const Match> matches) {
                        batch[place] = {block.pairs[first + place],
                                        {matches.begin(), matches.end()}};
                      });
      parallel_for_each(batch.size(), [&](std::size_t place) {
        MatchedPair& one = batch[place];
        one.geometry =
            matching::verify_geometry(loaded_.at(one.pair.first).keypoints,
                                      loaded_.at(one.pair.second).keypoints, one.matches);
      });
      if (storing.valid()) {
        storing.get();
      }
      storing = std::async(std::launch::async, &BlockQueue::put, &queue_, std::move(batch));
    }
    storing.get();
  }

 private:
  [[nodiscard]] std::unique_ptr<matching::Matcher> make_matcher(
      std::span<const int> training) const {
    std::vector<std::vector<Descriptor>> sample;
    for (const int image : training) {
      sample.push_back(queue_.features(image).descriptors);
    }
    return make_variant(variant_, options_.parameters,
                        std::vector<matching::Descriptors>(sample.begin(), sample.end()));
  }

  /// Loads the images that `pairs` need, keeping those that the last block needed too. Returns the
  /// pairs by their images' places in the matcher.
  std::vector<Pair> load(std::span<const Pair> pairs) {
    std::map<int, int> places;
    const auto place_of = [&](int image) {
      return places.emplace(image, places.size()).first->second;
    };
    std::vector<Pair> local;
    for (const Pair pair : pairs) {
      local.push_back({place_of(pair.first), place_of(pair.second)});
    }
    std::erase_if(loaded_, [&](const auto& entry) { return !places.contains(entry.first); });
    std::vector<matching::Descriptors> descriptors(places.size());
    for (const auto& [image, place] : places) {
      if (!loaded_.contains(image)) {
        loaded_[image] = queue_.features(image);
      }
      descriptors[place] = loaded_.at(image).descriptors;
    }
    matcher_->load(stream_.view(), descriptors);
    return local;
  }

  BlockQueue& queue_;
  const matching::Variant& variant_;
  const MatchOptions& options_;
  OwnedStream stream_ = stream_of_rank(options_.ranks, variant_.device);
  std::map<int, Features> loaded_;
  std::unique_ptr<matching::Matcher> matcher_;
};

}  // namespace

void work_off(BlockQueue& queue, const matching::Variant& variant, const MatchOptions& options) {
  BlockMatcher matcher(queue, variant, options);
  for (PairBlock block = queue.next(); !block.pairs.empty(); block = queue.next()) {
    matcher.match(block);
  }
}

}  // namespace twinbench::pipelines
