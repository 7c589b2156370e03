#include "algorithms/convcache/fixed_point.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace twinbench::convcache {

bool has_fixed_point_form(const Network& network) {
  const Layer& layer = network.layers.front();
  const auto are_finite = [](const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  };
  return layer.operation == Operation::convolution && layer.groups == 1 && layer.down.is_plain() &&
         layer.across.is_plain() && are_finite(layer.weights) && are_finite(network.mean) &&
         are_finite(network.scale);
}

FixedPointLayer to_fixed_point(const Network& network, int digits) {
  const Layer& layer = network.layers.front();
  const int inputs = network.input.channels;
  const int taps = layer.taps();
  const double full_scale = std::ldexp(127, 8 * (digits - 1));
  FixedPointLayer fixed;
  for (const double mean : network.mean) {
    fixed.centre.push_back(static_cast<int>(std::lround(std::clamp(mean, 0.0, 255.0))));
  }
  std::vector<double> scaled(static_cast<std::size_t>(taps) * inputs);
  for (int channel = 0; channel < layer.shape.channels; ++channel) {
    double largest = std::numeric_limits<double>::min() * full_scale;
    for (int index = 0; index < taps * inputs; ++index) {
      const int input = index % inputs;
      scaled[index] =
          layer.weights[(channel * inputs + input) * taps + index / inputs] * network.scale[input];
      largest = std::max(largest, std::abs(scaled[index]));
    }
    const double unit = largest / full_scale;
    double bias = layer.bias[channel];
    for (int index = 0; index < taps * inputs; ++index) {
      fixed.weights.push_back(std::llround(scaled[index] / unit));
      bias -= scaled[index] * (network.mean[index % inputs] - fixed.centre[index % inputs]);
    }
    fixed.unit.push_back(unit);
    fixed.bias.push_back(bias);
  }
  return fixed;
}

}  // namespace twinbench::convcache
