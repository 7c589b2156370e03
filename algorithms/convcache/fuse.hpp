#pragma once

#include <optional>

#include "algorithms/common/network.hpp"

namespace twinbench::convcache {

/// The same function in fewer layers. Batch norms, biases and activations join the layer before
/// them, rearrangements join each other, and what no output needs is dropped.
Network fuse(Network network);

/// One convolution that equals `first` followed by `second`, if there is one: nothing may come
/// between them, neither an activation nor padding, and both must slide by single pixels.
std::optional<Layer> compose(const Layer& first, const Layer& second);

/// Whether each layer is a convolution of the one before it, and the last gives the only output.
bool is_chain_of_convolutions(const Network& network);

}  // namespace twinbench::convcache
