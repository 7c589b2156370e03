#pragma once

#include "algorithms/common/network.hpp"

namespace twinbench::convcache {

/// The same function in fewer layers. Batch norms, biases and activations join the layer before
/// them, rearrangements join each other, and what no output needs is dropped.
Network fuse(Network network);

/// Whether each layer is a convolution of the one before it, and the last gives the only output.
bool is_chain_of_convolutions(const Network& network);

}  // namespace twinbench::convcache
