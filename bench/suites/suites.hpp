#pragma once

#include <span>

#include "algorithms/alignment/alignment.hpp"
#include "algorithms/convcache/convcache.hpp"
#include "algorithms/hough/hough.hpp"
#include "algorithms/hough/tracks.hpp"
#include "algorithms/laplacian/laplacian.hpp"
#include "algorithms/matching/matching.hpp"
#include "bench/suite.hpp"

/// Each suite has its reference, the library's variants, `extra` ones of the caller's own, which
/// are checked as the library's are, and the peers.
namespace twinbench::suites {

std::unique_ptr<bench::Suite> make_laplacian(std::span<const laplacian::Variant> extra = {});
std::unique_ptr<bench::Suite> make_matching(std::span<const matching::Variant> extra = {});
std::unique_ptr<bench::Suite> make_hamming();
std::unique_ptr<bench::Suite> make_alignment(std::span<const alignment::Variant> extra = {});
std::unique_ptr<bench::Suite> make_hough(std::span<const hough::Variant> extra = {});
std::unique_ptr<bench::Suite> make_tracking(std::span<const hough::FinderVariant> extra = {});
std::unique_ptr<bench::Suite> make_convcache(std::span<const convcache::Variant> extra = {});

/// The suites that the twinbench command offers.
inline bench::Suites all() {
  bench::Suites suites;
  suites.push_back(make_laplacian());
  suites.push_back(make_matching());
  suites.push_back(make_hamming());
  suites.push_back(make_alignment());
  suites.push_back(make_hough());
  suites.push_back(make_tracking());
  suites.push_back(make_convcache());
  return suites;
}

}  // namespace twinbench::suites
