#pragma once

#include <memory>
#include <utility>

#include "bench/suite.hpp"

namespace twinbench {

/// The whole of a program's `main`: every command of the harness, for these suites.
int run_harness(int argc, char** argv, const bench::Suites& suites) noexcept;

template <typename... More>
int run_harness(int argc, char** argv, std::unique_ptr<bench::Suite> first, More... more) {
  bench::Suites suites;
  suites.push_back(std::move(first));
  (suites.push_back(std::move(more)), ...);
  return run_harness(argc, argv, suites);
}

}  // namespace twinbench
