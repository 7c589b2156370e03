#pragma once

#include <map>

#include "algorithms/convcache/convcache.hpp"
#include "bench/suites/convcache/footage.hpp"

namespace twinbench::suites {

/// One job: a network, a clip, and the outputs that are expected for some of its frames.
struct Setting {
  Network network;
  convcache::Precision precision;
  float threshold;
  double error_budget;
  bool copy_back;
  std::shared_ptr<const Footage> footage;
  /// By frame: all outputs, one after another.
  std::map<std::size_t, std::vector<double>> expected;
  bool expected_by_reference = true;

  explicit Setting(const bench::Job& job);

 private:
  void work_out_expected();
};

}  // namespace twinbench::suites
