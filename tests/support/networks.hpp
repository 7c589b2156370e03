#pragma once

#include <cmath>
#include <vector>

#include "algorithms/common/network.hpp"
#include "algorithms/common/random.hpp"

namespace twinbench::testing {

/// Builds networks with seeded weights that keep values near 1.
struct NetworkMaker {
  Network network;
  Random random{1};

  explicit NetworkMaker(Shape input) : network(input) {
    network.mean.assign(input.channels, 120);
    network.scale.assign(input.channels, 1.0 / 64);
  }

  std::vector<double> values(int count, double scale = 1) {
    std::vector<double> result(count);
    std::ranges::generate(result, [&] { return scale * random.normal(); });
    return result;
  }

  int convolve(int input, int channels, Window down, Window across, Activation activation = {},
               int groups = 1) {
    const int fan_in = network.shape_of(input).channels / groups * down.size * across.size;
    return network.add({.inputs = {input},
                        .down = down,
                        .across = across,
                        .groups = groups,
                        .weights = values(channels * fan_in, 1 / std::sqrt(fan_in)),
                        .bias = values(channels, 0.3),
                        .activation = std::move(activation)});
  }

  Network finish() {
    network.add_output(network.last());
    return network;
  }
};

constexpr Window padded(int size, int stride = 1, int dilation = 1) {
  return {size, stride, dilation, size / 2 * dilation, (size - 1) / 2 * dilation};
}

/// The relative L2 error.
inline double error_between(const std::vector<double>& actual,
                            const std::vector<double>& expected) {
  double error = actual.size() == expected.size() ? 0 : NAN;
  double signal = 1e-30;
  for (std::size_t index = 0; index < std::min(actual.size(), expected.size()); ++index) {
    error += std::pow(actual[index] - expected[index], 2);
    signal += std::pow(expected[index], 2);
  }
  return std::sqrt(error / signal);
}

}  // namespace twinbench::testing
