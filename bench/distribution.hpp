#pragma once

#include <string>
#include <vector>

#include "bench/statistics.hpp"

namespace twinbench::bench {

/// How a positive quantity, such as an error, is spread over a job's items.
struct Distribution {
  std::string name;
  std::vector<double> percentiles;  ///< 0 to 100, or none if there were no values.
};

inline Distribution distribution_of(std::string name, const std::vector<double>& values) {
  Distribution distribution{std::move(name)};
  for (int percent = 0; percent <= 100 && !values.empty(); ++percent) {
    distribution.percentiles.push_back(quantile(values, percent / 100.0));
  }
  return distribution;
}

}  // namespace twinbench::bench
