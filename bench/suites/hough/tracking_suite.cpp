#include <fmt/core.h>

#include "algorithms/hough/event_copy.hpp"
#include "algorithms/hough/pictures.hpp"
#include "algorithms/hough/quality.hpp"
#include "bench/suites/hough/inputs.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "io/picture.hpp"
#include "io/trackml.hpp"

namespace twinbench::embedded {
std::string_view tracking_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

/// A search starts from hits in host memory and ends with tracks there, so device time is the whole
/// job. The finder owns its results, so there is no output to poison.
class TrackingTrial final : public bench::Trial {
 public:
  TrackingTrial(const hough::FinderVariant& variant, const Simulated& input,
                const hough::Selection& selection)
      : input_(input),
        selection_(selection),
        host_(host_memory_for(variant.device)),
        finder_(make_variant(variant, hough::TrackParameters())) {
    host_.assign({}, input.events.view());
  }

  [[nodiscard]] bench::Work work() const override { return {"event", 1.0 * host_.view().size()}; }
  void run(Stream stream, std::size_t /*step*/) override {
    tracks_ = finder_->find(stream, host_.view());
  }
  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return host_.regions();
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {}; }

  [[nodiscard]] bench::Metrics assess(std::size_t /*step*/) const override {
    hough::Quality quality;
    add_quality(host_.view(), tracks_, input_.particles, selection_, quality);
    return {{"efficiency", quality.efficiency()},
            {"fake_rate", quality.fake_rate()},
            {"duplicate_rate", quality.duplicate_rate()},
            {"particles", static_cast<double>(quality.particles)},
            {"tracks", static_cast<double>(quality.tracks)}};
  }

  [[nodiscard]] std::vector<bench::Picture> pictures() const override {
    return {{"The first event",
             io::encode_picture(hough::draw_event(host_.view(), tracks_, 0, 480), ".png")}};
  }

 private:
  const Simulated& input_;
  const hough::Selection& selection_;
  hough::EventCopy host_;
  std::unique_ptr<hough::Finder> finder_;
  hough::Tracks tracks_;
};

class TrackingWorkload final : public bench::Workload {
 public:
  TrackingWorkload(const bench::Job& job, std::span<const hough::FinderVariant> rows)
      : rows_(rows) {
    const bench::Json& given = job.parameters;
    const Collisions collisions{
        job.seed, given.at("events").get<int>(), given.at("least_tracks").get<int>(),
        given.at("most_tracks").get<int>(), given.at("noise").get<double>()};
    if (collisions.least_tracks > collisions.most_tracks ||
        std::int64_t{collisions.events} * collisions.most_tracks > 1 << 22) {
      throw BadInput(
          "most_tracks must be at least least_tracks, and times events at most 4,194,304");
    }
    input_ = load_events(job, collisions);
    if (input_.particles.empty()) {
      throw BadInput(fmt::format("{} has neither a particle_id column nor a truth file beside it",
                                 job.path.string()));
    }
    if (const auto particles = io::companion_of(job.path, "particles")) {
      const auto least_pt = given.at("least_pt").get<double>();
      selection_ =
          hough::trackml_selection(io::read_primary_particles(*particles, least_pt), least_pt);
    }
  }

  [[nodiscard]] std::string input_hash() const override { return hash_of(input_.events); }

  [[nodiscard]] std::string summary() const override {
    const Events events = input_.events.view();
    return fmt::format("{} events of {:.0f} hits on average", events.size(),
                       1.0 * events.hits() / events.size());
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    return std::make_unique<TrackingTrial>(find_variant(rows_, variant.name), input_, selection_);
  }

 private:
  std::span<const hough::FinderVariant> rows_;
  Simulated input_;
  hough::Selection selection_;
};

}  // namespace

std::unique_ptr<bench::Suite> make_tracking(std::span<const hough::FinderVariant> extra) {
  bench::Suite::Description description{
      .name = "tracking",
      .summary = "From hits to fitted tracks by the Hough transform, against the truth",
      .generators = {"straws", "barrel"},
      .metrics = {"efficiency", "fake_rate", "duplicate_rate"},
      .parameter_schema = std::string(embedded::tracking_schema())};
  const bench::Check floor{
      bench::CheckKind::quality,
      "cpu",
      {{"efficiency", bench::Bound::at_least, 0.9}, {"fake_rate", bench::Bound::at_most, 0.1}}};
  std::vector rows = own_variants(hough::finders(), extra);
  for (const hough::FinderVariant& row : rows) {
    description.variants.push_back(spec_of(row, bench::own_kind(row.device), floor));
  }
  return std::make_unique<TableSuite<hough::FinderVariant>>(
      std::move(description), std::move(rows),
      construct_workload<TrackingWorkload, hough::FinderVariant>);
}

}  // namespace twinbench::suites
