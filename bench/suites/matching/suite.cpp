#include <fmt/core.h>

#include <regex>

#include "bench/suites/matching/peers.hpp"
#include "bench/suites/matching/workload.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "reference_cpu/matching.hpp"

namespace twinbench::embedded {
std::string_view matching_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using bench::Job;
using bench::Kind;
using matching::Images;
using matching::Method;

std::string reference_of(Method method) {
  constexpr std::array names{"reference-exact", "reference-cascade", "reference-improved"};
  return names.at(static_cast<std::size_t>(method));
}

MatcherRow row_of(const matching::Variant& variant, Kind kind, std::size_t affordable_pairs) {
  return {spec_of(variant, kind, bench::identical_to(reference_of(variant.method))), variant.method,
          affordable_pairs, [variant](const Job& job, Images training) {
            return make_variant(variant, matching_parameters(job), training);
          }};
}

std::size_t affordable_for(const matching::Variant& variant) {
  if (variant.device == Device::cpu) {
    return 128;
  }
  if (variant.name == "gpu-dynamic") {
    return 16;
  }
  return variant.name == choose(Device::gpu, variant.method).name ? SIZE_MAX : 1024;
}

std::vector<MatcherRow> make_rows(std::span<const matching::Variant> extra) {
  std::vector<MatcherRow> rows;
  for (const Method method : {Method::exact, Method::cascade, Method::improved}) {
    rows.push_back({{reference_of(method), Kind::reference, Device::cpu,
                     "the definition, on one thread", bench::identical_to(reference_of(method))},
                    method,
                    method == Method::cascade ? 10U : 1U,
                    [method](const Job& job, Images training) {
                      return reference::make_matcher(method, matching_parameters(job), training);
                    }});
  }
  for (const matching::Variant& variant : own_variants(matching::variants(), extra)) {
    rows.push_back(row_of(variant, bench::own_kind(variant.device), affordable_for(variant)));
  }
  rows.push_back(row_of({{"opencv", Device::cpu, "OpenCV's brute force", make_opencv_matcher}},
                        Kind::peer, 4));
  rows.push_back(
      row_of({{"faiss", Device::cpu, "faiss's flat search, on BLAS", make_faiss_matcher}},
             Kind::peer, 16));
  rows.push_back({{"flann",
                   Kind::peer,
                   Device::cpu,
                   "OpenCV's FLANN, with four kd-trees",
                   {bench::CheckKind::quality,
                    reference_of(Method::exact),
                    {{"recall", bench::Bound::at_least, 0.5}}}},
                  Method::exact,
                  16,
                  [](const Job& job, Images /*training*/) {
                    return make_flann_matcher(matching_parameters(job),
                                              job.parameters.at("checks").get<int>());
                  }});
  rows.push_back(
      row_of({{"cublaslt", Device::gpu, "cuBLASLt's int8 product, then a pass for the two nearest",
               TWINBENCH_IF_CUDA(make_cublaslt_matcher)}},
             Kind::peer, 256));
  rows.back().make = [make = rows.back().make](const Job& job, Images training) {
    if (matching_parameters(job).cross_check) {
      throw bench::NotApplicable("this peer searches in one direction only");
    }
    return make(job, training);
  };
  return rows;
}

void validate(const Job& job) {
  matching::validate(matching_parameters(job));
  try {
    std::regex().assign(job.parameters.at("photos").get<std::string>());
  } catch (const std::regex_error& error) {
    throw BadInput(fmt::format(R"("photos" is not a regular expression: {})", error.what()));
  }
}

}  // namespace

std::unique_ptr<bench::Suite> make_matching(std::span<const matching::Variant> extra) {
  bench::Suite::Description description{
      .name = "matching",
      .summary = "SIFT matching between pairs of photos: exact, or by cascade hashing",
      .metrics = {"recall", "precision", "confirmed_share", "matches_per_pair"},
      .parameter_schema = std::string(embedded::matching_schema())};
  std::vector<MatcherRow> rows = make_rows(extra);
  for (const MatcherRow& row : rows) {
    description.variants.push_back(row.spec);
  }
  return std::make_unique<TableSuite<MatcherRow>>(std::move(description), std::move(rows),
                                                  load_matching_workload, validate);
}

}  // namespace twinbench::suites
