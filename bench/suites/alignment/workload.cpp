#include "bench/suites/alignment/workload.hpp"

#include <fmt/core.h>

#include "algorithms/alignment/pictures.hpp"
#include "algorithms/common/hash.hpp"
#include "bench/suites/alignment/accuracy.hpp"
#include "io/picture.hpp"
#include "reference_cpu/alignment.hpp"

namespace twinbench::suites {
namespace {

using alignment::Picture;
using alignment::Result;

/// The reference's results for the first scenes, which are as random as any.
class Expected {
 public:
  Expected(const SceneSet& set, std::size_t checked) : set_(set), checked_(checked) {}

  [[nodiscard]] std::size_t checked() const { return checked_; }

  double differing_share(std::span<const Result> results) {
    const std::size_t count = std::min(checked_, results.size());
    double differing = 0;
    for (std::size_t index = 0; index < count; ++index) {
      if (index == results_.size()) {
        const Scene& scene = set_.scenes[index];
        results_.push_back(reference::make_aligner(set_.layouts[scene.layout])
                               ->align({}, alignment::view_of(scene.picture)));
      }
      differing += same(results[index], results_[index]) ? 0 : 1;
    }
    return differing / static_cast<double>(count);
  }

 private:
  static std::vector<alignment::Sighting> sightings_of(const Result& result) {
    return result.found() ? result.instances.front().patches
                          : result.refused.value_or(alignment::Instance()).patches;
  }

  static bool same(const Result& a, const Result& b) {
    return a.verdict == b.verdict &&
           std::ranges::equal(sightings_of(a), sightings_of(b),
                              [](const auto& one, const auto& other) {
                                return length(one.centre - other.centre) < 1e-6 &&
                                       std::abs(one.score - other.score) < 1e-6;
                              });
  }

  const SceneSet& set_;
  std::size_t checked_;
  std::vector<Result> results_;
};

/// A search starts from a picture in host memory and ends with a pose there, so device time is the
/// whole job. Results are made anew by every run, so there is no output to poison.
class AlignerTrial final : public bench::Trial {
 public:
  AlignerTrial(const AlignerRow& row, const SceneSet& set, Expected& expected, bool pinned)
      : row_(row), set_(set), expected_(expected) {
    const std::size_t count = std::min(set.scenes.size(), row.affordable_scenes);
    for (std::size_t layout = 0; layout < std::min(count, set.layouts.size()); ++layout) {
      aligners_.push_back(make_variant(row.variant, set.layouts[layout]));
    }
    const std::size_t bytes = set.scenes.front().picture.total();
    if (pinned) {
      pinned_ = {Memory::pinned, count * bytes};
    }
    for (std::size_t index = 0; index < count; ++index) {
      Picture& picture = pictures_.emplace_back(alignment::view_of(set.scenes[index].picture));
      if (pinned) {
        picture.data = std::copy_n(picture.data, bytes, pinned_.data() + index * bytes) - bytes;
      }
    }
    results_.resize(count);
  }

  [[nodiscard]] bench::Work work() const override {
    return {"scene", static_cast<double>(pictures_.size())};
  }

  void run(Stream stream, std::size_t /*step*/) override {
    for (std::size_t index = 0; index < pictures_.size(); ++index) {
      results_[index] = aligners_[set_.scenes[index].layout]->align(stream, pictures_[index]);
    }
  }

  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    std::vector<Region> regions(pictures_.size());
    std::ranges::transform(pictures_, regions.begin(), [](Picture picture) {
      return source_region<std::uint8_t>({picture.data, picture.row(picture.height)});
    });
    return regions;
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {}; }

  [[nodiscard]] bench::Metrics assess(std::size_t /*step*/) const override {
    bench::Metrics metrics = Accuracy(set_, results_).metrics();
    if (row_.variant.published) {
      metrics.push_back({"differing_share", expected_.differing_share(results_)});
    }
    return metrics;
  }

  [[nodiscard]] std::vector<bench::Distribution> distributions() const override {
    return Accuracy(set_, results_).distributions();
  }

  [[nodiscard]] std::vector<bench::Picture> pictures() const override {
    const std::size_t index = Accuracy(set_, results_).most_telling();
    const std::size_t layout = set_.scenes[index].layout;
    const Picture scene = pictures_[index];
    const Result result = aligners_[layout]->align({}, scene);
    const std::vector<alignment::Candidate> candidates = aligners_[layout]->candidates();
    const double scale = std::min(1.0, 426.0 / scene.width);
    return {{fmt::format("Scene {}: {} candidates", index, candidates.size()),
             io::encode_picture(draw_candidates(scene, candidates, scale), ".png")},
            {fmt::format("Scene {}: the pose", index),
             io::encode_picture(draw_result(scene, set_.layouts[layout].parameters, result, scale),
                                ".png")}};
  }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (pictures_.size() < set_.scenes.size()) {
      notes.push_back(
          fmt::format("run on {} of the {} scenes", pictures_.size(), set_.scenes.size()));
    }
    if (row_.variant.published && expected_.checked() < pictures_.size()) {
      notes.push_back(fmt::format("compared with the reference on {} scenes", expected_.checked()));
    }
    return notes;
  }

 private:
  const AlignerRow& row_;
  const SceneSet& set_;
  Expected& expected_;
  std::vector<std::unique_ptr<alignment::Aligner>> aligners_;
  Bytes pinned_;
  std::vector<Picture> pictures_;
  std::vector<Result> results_;
};

class AlignmentWorkload final : public bench::Workload {
 public:
  AlignmentWorkload(const bench::Job& job, std::span<const AlignerRow> rows)
      : rows_(rows),
        pinned_(job.parameters.at("memory") == "pinned"),
        set_(make_scenes(job)),
        expected_(set_, job.sample.value_or(SIZE_MAX)) {}

  [[nodiscard]] std::string input_hash() const override {
    Hasher hasher;
    for (const alignment::Pattern& layout : set_.layouts) {
      hasher.add(layout.parameters.patches);
    }
    for (const Scene& scene : set_.scenes) {
      hasher.add(std::span(scene.picture.data, scene.picture.total()));
    }
    return hasher.hex();
  }

  [[nodiscard]] std::string summary() const override {
    const Picture reference = set_.layouts.front().reference;
    return fmt::format("a reference of {}x{}; choices of patches: {}", reference.width,
                       reference.height, set_.layouts.size());
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    const AlignerRow& row = *std::ranges::find(
        rows_, variant.name, [](const AlignerRow& each) { return each.variant.name; });
    if (row.variant.published && set_.layouts.front().parameters.patches.size() < 2) {
      throw bench::NotApplicable("the published search needs two patches");
    }
    return std::make_unique<AlignerTrial>(row, set_, expected_,
                                          pinned_ && variant.device == Device::gpu);
  }

 private:
  std::span<const AlignerRow> rows_;
  bool pinned_;
  SceneSet set_;
  Expected expected_;
};

}  // namespace

std::unique_ptr<bench::Workload> load_alignment_workload(const bench::Job& job,
                                                         std::span<const AlignerRow> rows) {
  return std::make_unique<AlignmentWorkload>(job, rows);
}

}  // namespace twinbench::suites
