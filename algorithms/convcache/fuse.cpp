#include "algorithms/convcache/fuse.hpp"

#include <algorithm>

#include "algorithms/common/errors.hpp"

namespace twinbench::convcache {
namespace {

template <typename Visit>
void for_each_use(Network& network, const Visit& visit) {
  for (Layer& layer : network.layers) {
    std::ranges::for_each(layer.inputs, visit);
  }
  for (Network::Output& output : network.outputs) {
    visit(output.tensor);
  }
}

bool is_elementwise(const Layer& layer) {
  return layer.operation == Operation::convolution && layer.groups == layer.shape.channels &&
         layer.inputs_in_group() == 1 && layer.down == Window() && layer.across == Window();
}

/// Returns whether `earlier` now does the work of both.
bool absorb(Layer& earlier, const Layer& later) {
  if (!is_elementwise(later) || earlier.activation != Activation()) {
    return false;
  }
  if (earlier.operation == Operation::convolution) {
    const std::size_t in_channel = earlier.weights.size() / earlier.bias.size();
    for (std::size_t index = 0; index < earlier.weights.size(); ++index) {
      earlier.weights[index] *= later.weights[index / in_channel];
    }
    for (std::size_t channel = 0; channel < earlier.bias.size(); ++channel) {
      earlier.bias[channel] = earlier.bias[channel] * later.weights[channel] + later.bias[channel];
    }
  } else if (earlier.operation == Operation::softmax ||
             std::ranges::count(later.weights, 1.0) != later.shape.channels ||
             std::ranges::count(later.bias, 0.0) != later.shape.channels) {
    return false;
  }
  earlier.activation = later.activation;
  return true;
}

/// Makes a gather read what the gathers before it read.
void bypass_gathers(const Network& network, Layer& layer) {
  std::vector<int> inputs;
  std::vector<int> moved;  // For each element of the old inputs, its index in the new.
  std::int64_t first = 0;
  for (const int tensor : layer.inputs) {
    const Layer* const earlier = tensor > 0 ? &network.layers[tensor - 1] : nullptr;
    const bool bypass = earlier != nullptr && earlier->operation == Operation::gather &&
                        earlier->activation == Activation();
    for (int index = 0; index < network.shape_of(tensor).size(); ++index) {
      moved.push_back(static_cast<int>(first + (bypass ? earlier->sources[index] : index)));
    }
    for (const int input : bypass ? earlier->inputs : std::vector{tensor}) {
      inputs.push_back(input);
      first += network.shape_of(input).size();
    }
  }
  if (first <= std::numeric_limits<int>::max()) {
    layer.inputs = inputs;
    std::ranges::transform(layer.sources, layer.sources.begin(),
                           [&](int source) { return moved[source]; });
  }
}

void drop_unused(Network& network) {
  std::vector<bool> needed(network.layers.size() + 1);
  for (const Network::Output& output : network.outputs) {
    needed.at(output.tensor) = true;
  }
  for (int tensor = network.last(); tensor > 0; --tensor) {
    for (const int input : network.layers[tensor - 1].inputs) {
      needed[input] = needed[input] || needed[tensor];
    }
  }
  std::vector<int> renamed(needed.size());
  std::vector<Layer> kept;
  for (int tensor = 1; tensor <= network.last(); ++tensor) {
    if (needed[tensor]) {
      kept.push_back(std::move(network.layers[tensor - 1]));
      renamed[tensor] = static_cast<int>(kept.size());
    }
  }
  network.layers = std::move(kept);
  for_each_use(network, [&](int& tensor) { tensor = renamed[tensor]; });
}

}  // namespace

Network fuse(Network network) {
  if (network.outputs.empty()) {
    throw BadInput("the network has no output");
  }
  std::vector<int> uses(network.layers.size() + 1);
  for_each_use(network, [&](int tensor) { ++uses.at(tensor); });
  for (int tensor = 1; tensor <= network.last(); ++tensor) {
    Layer& layer = network.layers[tensor - 1];
    const int input = layer.inputs.front();
    if (layer.operation == Operation::gather) {
      bypass_gathers(network, layer);
    } else if (input > 0 && uses[input] == 1 && absorb(network.layers[input - 1], layer)) {
      uses[input] = uses[tensor];
      for_each_use(network, [&](int& used) { used = used == tensor ? input : used; });
    }
  }
  drop_unused(network);
  return network;
}

std::optional<Layer> compose(const Layer& first, const Layer& second) {
  if (first.activation != Activation() || first.groups != 1 || second.groups != 1 ||
      !first.down.slides() || !first.across.slides() || !second.down.is_plain() ||
      !second.across.is_plain()) {
    return std::nullopt;
  }
  Layer both = first;
  both.shape = second.shape;
  both.activation = second.activation;
  both.down.size += second.down.size - 1;
  both.across.size += second.across.size - 1;
  both.bias = second.bias;
  const int inputs = first.inputs_in_group();
  both.weights.assign(static_cast<std::size_t>(both.shape.channels) * inputs * both.taps(), 0);
  const auto place_of = [&](const Layer& layer, int tap) {
    return tap / layer.across.size * both.across.size + tap % layer.across.size;
  };
  for (int later = 0; later < std::ssize(second.weights); ++later) {
    const int output = later / second.taps() / first.shape.channels;
    const int middle = later / second.taps() % first.shape.channels;
    both.bias[output] += second.weights[later] * first.bias[middle];
    for (int earlier = 0; earlier < inputs * first.taps(); ++earlier) {
      both.weights[(output * inputs + earlier / first.taps()) * both.taps() +
                   place_of(second, later % second.taps()) +
                   place_of(first, earlier % first.taps())] +=
          second.weights[later] * first.weights[middle * inputs * first.taps() + earlier];
    }
  }
  return both;
}

bool is_chain_of_convolutions(const Network& network) {
  for (int index = 0; index < network.last(); ++index) {
    const Layer& layer = network.layers[index];
    if (layer.operation != Operation::convolution || layer.inputs.front() != index) {
      return false;
    }
  }
  return network.last() > 0 && network.outputs.size() == 1 &&
         network.outputs.front().tensor == network.last();
}

}  // namespace twinbench::convcache
