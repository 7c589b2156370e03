#pragma once

#include "bench/suites/laplacian/suite.hpp"

namespace twinbench::suites {

std::unique_ptr<bench::Suite> make_matching();
std::unique_ptr<bench::Suite> make_hamming();
std::unique_ptr<bench::Suite> make_alignment();
std::unique_ptr<bench::Suite> make_hough();
std::unique_ptr<bench::Suite> make_tracking();
std::unique_ptr<bench::Suite> make_convcache();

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
