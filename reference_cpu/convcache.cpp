#include "reference_cpu/convcache.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algorithms/common/stage.hpp"

namespace twinbench::reference {
namespace {

using Values = std::vector<double>;

struct Volume {
  Shape shape;
  Values values;

  [[nodiscard]] bool holds(int y, int x) const {
    return y >= 0 && x >= 0 && y < shape.height && x < shape.width;
  }
  [[nodiscard]] double at(int channel, int y, int x) const {
    return values[(channel * shape.height + y) * shape.width + x];
  }
};

template <typename Function>
Values for_each_place(Shape shape, const Function& value_at) {
  Values values;
  values.reserve(shape.size());
  for (int channel = 0; channel < shape.channels; ++channel) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        values.push_back(value_at(channel, y, x));
      }
    }
  }
  return values;
}

/// Calls `visit(y, x)` for each tap of the window at a place, row by row.
template <typename Visit>
void for_each_tap(const Layer& layer, int y, int x, const Visit& visit) {
  for (int row = 0; row < layer.down.size; ++row) {
    for (int column = 0; column < layer.across.size; ++column) {
      visit(y * layer.down.stride + row * layer.down.dilation - layer.down.before,
            x * layer.across.stride + column * layer.across.dilation - layer.across.before);
    }
  }
}

Values convolve(const Layer& layer, const Volume& input) {
  const int inputs = input.shape.channels / layer.groups;
  return for_each_place(layer.shape, [&](int channel, int y, int x) {
    const int group = channel / (layer.shape.channels / layer.groups);
    std::size_t weight = channel * (layer.weights.size() / layer.shape.channels);
    double sum = layer.bias[channel];
    for (int source = group * inputs; source < (group + 1) * inputs; ++source) {
      for_each_tap(layer, y, x, [&](int row, int column) {
        sum += input.holds(row, column) ? layer.weights[weight] * input.at(source, row, column) : 0;
        ++weight;
      });
    }
    return sum;
  });
}

Values pool(const Layer& layer, const Volume& input) {
  return for_each_place(layer.shape, [&](int channel, int y, int x) {
    Values seen;
    for_each_tap(layer, y, x, [&](int row, int column) {
      if (input.holds(row, column)) {
        seen.push_back(input.at(channel, row, column));
      } else if (layer.counts_padding && row - layer.down.after < input.shape.height &&
                 column - layer.across.after < input.shape.width) {
        seen.push_back(0);
      }
    });
    return layer.operation == Operation::max_pool
               ? std::accumulate(seen.begin(), seen.end(), -HUGE_VAL,
                                 [](double a, double b) { return std::max(a, b); })
               : std::accumulate(seen.begin(), seen.end(), 0.0) / static_cast<double>(seen.size());
  });
}

Values resize(const Layer& layer, const Volume& input) {
  return for_each_place(layer.shape, [&](int channel, int y, int x) {
    const Blend down = layer.rows[y];
    const Blend across = layer.columns[x];
    return std::lerp(std::lerp(input.at(channel, down.first, across.first),
                               input.at(channel, down.second, across.first), down.share_of_second),
                     std::lerp(input.at(channel, down.first, across.second),
                               input.at(channel, down.second, across.second), down.share_of_second),
                     across.share_of_second);
  });
}

Values softmax(const Layer& layer, const Values& input) {
  Values values(input.size());
  for (int index = 0; index < layer.shape.size(); ++index) {
    const int place = index / layer.softmax_stride % layer.softmax_length;
    double sum = 0;
    for (int other = 0; other < layer.softmax_length; ++other) {
      sum += std::exp(input[index + (other - place) * layer.softmax_stride] - input[index]);
    }
    values[index] = 1 / sum;
  }
  return values;
}

Values compute(const Layer& layer, const std::vector<Volume>& tensors) {
  const Volume& first = tensors[layer.inputs.front()];
  const auto joined = [&] {
    Values all;
    for (const int input : layer.inputs) {
      all.insert(all.end(), tensors[input].values.begin(), tensors[input].values.end());
    }
    return all;
  };
  switch (layer.operation) {
    case Operation::convolution:
      return convolve(layer, first);
    case Operation::max_pool:
    case Operation::average_pool:
      return pool(layer, first);
    case Operation::add:
      return for_each_place(layer.shape, [&](int channel, int y, int x) {
        return first.at(channel, y, x) + tensors[layer.inputs.back()].at(channel, y, x);
      });
    case Operation::concat:
      return joined();
    case Operation::resize:
      return resize(layer, first);
    case Operation::gather: {
      Values values(layer.sources.size());
      std::ranges::transform(layer.sources, values.begin(),
                             [all = joined()](int source) { return all[source]; });
      return values;
    }
    case Operation::softmax:
      return softmax(layer, first.values);
  }
  return {};
}

void activate(const Activation& activation, Volume& volume) {
  for (int index = 0; activation != Activation() && index < volume.shape.size(); ++index) {
    double& value = volume.values[index];
    if (value < 0 && !activation.slopes.empty()) {
      value *= activation.slopes[index / volume.shape.pixels()];
    }
    value = std::min(std::max(value, activation.low), activation.high);
    value = activation.sigmoid ? (1 + std::tanh(value / 2)) / 2 : value;
  }
}

class ReferenceRunner final : public convcache::Runner {
 public:
  ReferenceRunner(Network network, convcache::Precision precision)
      : network_(std::move(network)), precision_(precision) {}

  void run(Stream stream, const std::uint8_t* frame, float /*threshold*/) override {
    run_stage(stream, "layers", [&] { outputs_ = evaluate(network_, frame); });
  }

  void export_output(Stream /*stream*/, int output, void* values) override {
    if (precision_ == convcache::Precision::fp64) {
      std::ranges::copy(outputs_.at(output), static_cast<double*>(values));
    } else {
      std::ranges::copy(outputs_.at(output), static_cast<float*>(values));
    }
  }

 private:
  Network network_;
  convcache::Precision precision_;
  std::vector<Values> outputs_;
};

}  // namespace

std::vector<Values> evaluate(const Network& network, const std::uint8_t* frame) {
  const Shape input = network.input;
  std::vector<Volume> tensors;
  tensors.push_back({input, for_each_place(input, [&](int channel, int y, int x) {
                       return (frame[(y * input.width + x) * input.channels + channel] -
                               network.mean[channel]) *
                              network.scale[channel];
                     })});
  for (const Layer& layer : network.layers) {
    tensors.push_back({layer.shape, compute(layer, tensors)});
    activate(layer.activation, tensors.back());
  }
  std::vector<Values> outputs(network.outputs.size());
  std::ranges::transform(network.outputs, outputs.begin(), [&](const Network::Output& output) {
    return tensors[output.tensor].values;
  });
  return outputs;
}

std::unique_ptr<convcache::Runner> make_runner(const Network& network,
                                               convcache::Precision precision) {
  return std::make_unique<ReferenceRunner>(network, precision);
}

}  // namespace twinbench::reference
