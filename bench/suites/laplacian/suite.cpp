#include <array>

#include "bench/suites/laplacian/frames.hpp"
#include "bench/suites/laplacian/peers.hpp"
#include "bench/suites/laplacian/workload.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "reference_cpu/laplacian.hpp"

namespace twinbench::embedded {
std::string_view laplacian_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using bench::Kind;
using laplacian::Variant;

constexpr Variant reference_row{"reference", Device::cpu,
                                "the definition, in doubles, on one thread",
                                reference::make_laplacian};
constexpr std::array peer_rows{
    Variant{"opencv", Device::cpu, "cvtColor and filter2D on all cores", make_opencv_laplacian},
    Variant{"npp", Device::gpu, "nppiFilterBorder, four frames at a time in a CUDA graph",
            make_npp_laplacian}};

/// One grey level alone would let an all-zero output pass on a faint picture.
bench::Check within_one_level() {
  return {bench::CheckKind::tolerance,
          "reference",
          {{"max_abs_error", bench::Bound::at_most, 1},
           {"relative_l2_error", bench::Bound::at_most, 0.5}}};
}

void validate(const bench::Job& job) { validate_batch(parameters_of(job)); }

}  // namespace

std::unique_ptr<bench::Suite> make_laplacian(std::span<const Variant> extra) {
  bench::Suite::Description description{
      .name = "laplacian",
      .summary = "Laplacian of Gaussian, as a 5x5 cross, on RGB or YUV 4:2:0 frames",
      .generators = {"noise"},
      .metrics = {"max_abs_error", "relative_l2_error", "differing_share", "tap_0", "tap_1",
                  "tap_2"},
      .parameter_schema = std::string(embedded::laplacian_schema())};
  std::vector<Variant> rows;
  const auto add = [&](const Variant& row, Kind kind) {
    rows.push_back(row);
    description.variants.push_back(
        spec_of(row, kind,
                kind == Kind::reference ? bench::identical_to("reference") : within_one_level()));
  };
  add(reference_row, Kind::reference);
  for (const Variant& row : own_variants(laplacian::variants(), extra)) {
    add(row, bench::own_kind(row.device));
  }
  for (const Variant& row : peer_rows) {
    add(row, Kind::peer);
  }
  return std::make_unique<TableSuite<Variant>>(std::move(description), std::move(rows),
                                               load_laplacian_workload, validate);
}

}  // namespace twinbench::suites
