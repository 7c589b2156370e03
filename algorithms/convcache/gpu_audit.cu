#include <cub/block/block_reduce.cuh>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/convcache/audit.hpp"

namespace twinbench::convcache {
namespace {

constexpr int threads = 256;

template <typename T>
__global__ void add_error(const T* actual, const T* expected, int count, Error* sums) {
  double error = 0;
  double signal = 0;
  for (unsigned index = blockIdx.x * threads + threadIdx.x; index < count;
       index += gridDim.x * threads) {
    const double wanted = expected[index];
    error += (actual[index] - wanted) * (actual[index] - wanted);
    signal += wanted * wanted;
  }
  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ typename Reduce::TempStorage for_error;
  __shared__ typename Reduce::TempStorage for_signal;
  error = Reduce(for_error).Sum(error);
  signal = Reduce(for_signal).Sum(signal);
  if (threadIdx.x == 0) {
    atomicAdd(&sums->error, error);
    atomicAdd(&sums->signal, signal);
  }
}

}  // namespace

void add_error_on_gpu(Stream stream, Precision precision, const void* actual, const void* expected,
                      int count, Error* sums) {
  const int blocks = count / (32 * threads) + 1;
  if (precision == Precision::fp64) {
    add_error<<<blocks, threads, 0, stream.handle>>>(
        static_cast<const double*>(actual), static_cast<const double*>(expected), count, sums);
  } else {
    add_error<<<blocks, threads, 0, stream.handle>>>(
        static_cast<const float*>(actual), static_cast<const float*>(expected), count, sums);
  }
  check_launch("measuring an error");
}

}  // namespace twinbench::convcache
