#include "algorithms/common/frame_format.hpp"
#include "bench/suites/alignment/peers.hpp"
#include "bench/suites/alignment/scenes.hpp"
#include "bench/suites/alignment/workload.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "reference_cpu/alignment.hpp"

namespace twinbench::embedded {
std::string_view alignment_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using bench::Kind;

bench::Check quality(double wrong_share, double missed_share, double error_px) {
  return {bench::CheckKind::quality,
          "reference",
          {{"wrong_share", bench::Bound::at_most, wrong_share},
           {"missed_share", bench::Bound::at_most, missed_share},
           {"error_p95_px", bench::Bound::at_most, error_px}}};
}

void validate(const bench::Job& job) {
  alignment_parameters(job);
  parse_size(job.parameters.at("patch_size").get<std::string>());
}

}  // namespace

std::unique_ptr<bench::Suite> make_alignment(std::span<const alignment::Variant> extra) {
  bench::Suite::Description description{
      .name = "alignment",
      .summary = "The pose of a board, from patches marked on a reference picture",
      .metrics = {"wrong_share", "missed_share", "error_p95_px", "error_p95_deg", "worst_error_px"},
      .parameter_schema = std::string(embedded::alignment_schema())};
  std::vector<AlignerRow> rows;
  const auto add = [&](const alignment::Variant& variant, Kind kind, std::size_t affordable) {
    rows.push_back({variant, affordable});
    // The peers' floor only shows that they did the job. Their accuracy is reported beside ours.
    const bench::Check check = kind == Kind::peer ? quality(0.1, 0.5, 1) : quality(0, 0.02, 0.1);
    description.variants.push_back(
        spec_of(variant, kind, variant.published ? bench::identical_to("reference") : check));
  };
  constexpr std::size_t for_slow_variants = 100;
  add({{"reference", Device::cpu, "the published search, on one thread", reference::make_aligner},
       true},
      Kind::reference, 1);
  for (const alignment::Variant& variant : own_variants(alignment::variants(), extra)) {
    add(variant, bench::own_kind(variant.device), variant.published ? for_slow_variants : SIZE_MAX);
  }
  add({{"opencv", Device::cpu, "matchTemplate over a pyramid of angles, then ECC",
        make_opencv_aligner}},
      Kind::peer, for_slow_variants);
  add({{"cufft", Device::gpu, "cuFFT correlation at every angle, finished as by opencv",
        TWINBENCH_IF_CUDA(make_cufft_aligner)}},
      Kind::peer, for_slow_variants);
  return std::make_unique<TableSuite<AlignerRow>>(std::move(description), std::move(rows),
                                                  load_alignment_workload, validate);
}

}  // namespace twinbench::suites
