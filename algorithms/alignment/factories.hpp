#pragma once

#include "algorithms/alignment/alignment.hpp"

namespace twinbench::alignment {

Factory make_cpu;
Factory make_cpu_tuned;
Factory make_gpu_allocating;
Factory make_gpu_preallocated;
Factory make_gpu_tiled;
Factory make_gpu_balanced;
Factory make_gpu_tuned;

}  // namespace twinbench::alignment
