#pragma once

#include "algorithms/convcache/convcache.hpp"

namespace twinbench::convcache {

Factory make_cpu_cached;
Factory make_cpu_dense;
Factory make_cpu_tuned;
Factory make_gpu_plain;
Factory make_gpu_cached;
Factory make_gpu_dense;
Factory make_gpu_tuned;

/// As gpu-tuned runs on GPUs other than Hopper, so that it can be tested there too.
Factory make_gpu_tuned_without_wgmma;

/// Null unless the network is a chain of narrow convolutions, which one kernel can take whole.
std::unique_ptr<Runner> make_gpu_chain(const Network& fused, Precision precision, bool caches);

/// Null unless such a chain is one convolution without padding, which can work on the frame's
/// bytes.
std::unique_ptr<Runner> make_gpu_byte_layer(const Network& chain, Precision precision, bool caches);

}  // namespace twinbench::convcache
