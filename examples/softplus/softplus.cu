#include "algorithms/common/cuda_check.hpp"
#include "softplus.hpp"

namespace {

__global__ void map_softplus(const float* input, float* output, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) {
    output[index] = softplus(input[index]);
  }
}

}  // namespace

void launch(CUstream_st* stream, const float* input, float* output, std::size_t count) {
  constexpr unsigned threads = 256;
  map_softplus<<<count / threads + 1, threads, 0, stream>>>(input, output, count);
  twinbench::check_launch("map_softplus");
}
