#pragma once

#include "algorithms/convcache/convcache.hpp"

/// Each peer is given a fused chain of convolutions that `require_plain_chain` has passed.
namespace twinbench::suites {

convcache::Factory make_cudnn_runner;

/// What a peer that is built as a module exports. oneDNN and OpenCV's dnn are used through their
/// C++ interfaces, which cannot be loaded function by function.
using ModuleFactory = convcache::Runner*(const Network&);
inline constexpr const char* module_factory_name = "twinbench_make_runner";

}  // namespace twinbench::suites
