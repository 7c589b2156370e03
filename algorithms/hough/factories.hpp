#pragma once

#include "algorithms/hough/hough.hpp"
#include "algorithms/hough/tracks.hpp"

namespace twinbench::hough {

Factory make_cpu;
Factory make_gpu_per_hit;
Factory make_gpu_one_pass;
Factory make_gpu_tuned;

FinderFactory make_cpu_finder;
FinderFactory make_gpu_finder;

}  // namespace twinbench::hough
