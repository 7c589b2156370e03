#pragma once

#include <vector>

#include "algorithms/convcache/convcache.hpp"

namespace twinbench::reference {

/// Each of the network's outputs for one frame, channels first. Layer by layer, in doubles.
std::vector<std::vector<double>> evaluate(const Network& network, const std::uint8_t* frame);

/// The published plain form. It works in doubles, whatever it is to hand over.
convcache::Factory make_runner;

}  // namespace twinbench::reference
