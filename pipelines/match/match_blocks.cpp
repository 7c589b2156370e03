#include "pipelines/match/match_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "algorithms/common/host_device.hpp"
#include "pipelines/match/block_matcher.hpp"
#include "pipelines/match/host_memory.hpp"
#include "pipelines/match/ranks.hpp"

namespace twinbench::pipelines {
namespace {

using io::ColmapDatabase;
using matching::Pair;

std::size_t memory_budget(const MatchOptions& options, Device device) {
  if (options.memory_bytes != 0) {
    return options.memory_bytes;
  }
  // The host holds a copy of what the GPU does, and the GPU needs room for its batches.
  const std::size_t host = host_memory_bytes() / 3;
  constexpr std::size_t most = std::size_t{12} << 30;
  return std::min(most, std::min(host, device == Device::gpu ? gpu::free_memory() / 2 : host) /
                            ranks_on_this_host(options.ranks));
}

std::vector<Block> split(std::span<const ColmapDatabase::Image> images,
                         const matching::Variant& variant, const MatchOptions& options) {
  // Also bounds the list of a pair of blocks' pairs.
  int most_images = 4096;
  if (options.ranks != nullptr) {
    // About four pairs of blocks for each rank, so that none waits long for the last.
    const auto least_blocks = static_cast<int>(std::ceil(std::sqrt(8.0 * options.ranks->size())));
    most_images = std::min(most_images, divide_up(static_cast<int>(images.size()), least_blocks));
  }
  const std::size_t budget = memory_budget(options, variant.device) / 2;
  std::vector<Block> blocks;
  std::size_t used = 0;
  for (int image = 0; image < std::ssize(images); ++image) {
    const std::size_t bytes =
        resident_bytes(variant.method, options.parameters, images[image].features);
    if (blocks.empty() || used + bytes > budget || image - blocks.back().begin == most_images) {
      blocks.push_back({image, image});
      used = 0;
    }
    used += bytes;
    ++blocks.back().end;
  }
  return blocks;
}

/// On the first rank: hands out the pairs that the database lacks, and stores what comes back.
class DatabaseQueue final : public BlockQueue {
 public:
  DatabaseQueue(std::span<const ColmapDatabase::Image> images, const PairPlan& plan,
                const matching::Variant& variant, const MatchOptions& options,
                ColmapDatabase& database, MatchSummary& summary)
      : images_(images),
        plan_(plan),
        options_(options),
        database_(database),
        summary_(summary),
        blocks_(split(images, variant, options)),
        done_(database.matched_pairs()) {
    summary.resumed_pairs = done_.size();
    // The sample is the same however the set is split, and wherever a run resumes.
    const std::size_t count =
        variant.method == matching::Method::exact ? 0 : std::min<std::size_t>(images.size(), 16);
    for (std::size_t taken = 0; taken < count; ++taken) {
      training_.push_back(static_cast<int>(taken * images.size() / count));
    }
  }

  PairBlock next() override {
    const std::scoped_lock lock(mutex_);
    while (first_ < blocks_.size()) {
      std::vector<Pair> pairs = plan_.between(blocks_[first_], blocks_[second_]);
      if (++second_ == blocks_.size()) {
        second_ = ++first_;
      }
      for (Pair& pair : pairs) {
        if (images_[pair.first].id > images_[pair.second].id) {
          std::swap(pair.first, pair.second);
        }
      }
      std::erase_if(pairs,
                    [&](Pair pair) { return std::ranges::binary_search(done_, id_of(pair)); });
      if (!pairs.empty()) {
        ++summary_.blocks;
        return {std::move(pairs), training_};
      }
    }
    return {};
  }

  Features features(int image) override {
    const std::scoped_lock lock(mutex_);
    return database_.features(images_[image]);
  }

  void put(std::vector<MatchedPair> batch) override {
    const std::scoped_lock lock(mutex_);
    database_.transaction([&] {
      for (const MatchedPair& one : batch) {
        database_.add_pair(id_of(one.pair), one.matches, one.geometry);
      }
    });
    summary_.pairs += batch.size();
    options_.progress(
        fmt::format("matched {} of {} pairs", done_.size() + summary_.pairs, plan_.size()));
  }

 private:
  [[nodiscard]] ColmapDatabase::PairId id_of(Pair pair) const {
    return {images_[pair.first].id, images_[pair.second].id};
  }

  std::span<const ColmapDatabase::Image> images_;
  const PairPlan& plan_;
  const MatchOptions& options_;
  ColmapDatabase& database_;
  MatchSummary& summary_;
  std::vector<Block> blocks_;
  std::vector<ColmapDatabase::PairId> done_;
  std::vector<int> training_;
  std::mutex mutex_;
  std::size_t first_ = 0;
  std::size_t second_ = 0;
};

enum class Request : std::uint8_t { next, features, put };

/// The queue as the other ranks see it.
class RemoteQueue final : public BlockQueue {
 public:
  explicit RemoteQueue(Ranks& ranks) : ranks_(ranks) {}

  PairBlock next() override {
    return unpack<PairBlock>(ranks_.ask(Phase::pairs, pack(Request::next)));
  }

  Features features(int image) override {
    Features features;
    const Message reply = ranks_.ask(Phase::pairs, pack(Request::features, image));
    Unpacker{reply}(features.keypoints, features.descriptors);
    return features;
  }

  void put(std::vector<MatchedPair> batch) override {
    ranks_.ask(Phase::pairs, pack(Request::put, batch));
  }

 private:
  Ranks& ranks_;
};

Message answer(BlockQueue& queue, const Message& question) {
  Unpacker wire(question);
  const auto request = wire.take<Request>();
  if (request == Request::next) {
    return pack(queue.next());
  }
  if (request == Request::features) {
    Features features = queue.features(wire.take<int>());
    return pack(features.keypoints, features.descriptors);
  }
  queue.put(wire.take<std::vector<MatchedPair>>());
  return {};
}

}  // namespace

void match_blocks(std::span<const ColmapDatabase::Image> images, const PairPlan& plan,
                  const matching::Variant& variant, const MatchOptions& options,
                  ColmapDatabase& database, MatchSummary& summary) {
  DatabaseQueue queue(images, plan, variant, options, database, summary);
  work_and_serve(
      options.ranks, Phase::pairs, [&] { work_off(queue, variant, options); },
      [&](const Message& question) { return answer(queue, question); });
}

void help_match_blocks(const matching::Variant& variant, const MatchOptions& options) {
  RemoteQueue queue(*options.ranks);
  work_off(queue, variant, options);
  options.ranks->leave(Phase::pairs);
}

}  // namespace twinbench::pipelines
