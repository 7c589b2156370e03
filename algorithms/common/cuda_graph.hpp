#pragma once

#include <memory>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/stream.hpp"

namespace twinbench {

/// Work that is recorded once, and then launched as one.
class CudaGraph {
 public:
  /// `queue(stream)` is called once, and what it queues does not run yet.
  template <typename Queue>
  explicit CudaGraph(const Queue& queue) {
    const OwnedStream owner(Device::gpu);
    check_cuda(cudaStreamBeginCapture(owner.view().handle, cudaStreamCaptureModeRelaxed),
               "capturing a graph");
    queue(owner.view());
    cudaGraph_t captured = nullptr;
    check_cuda(cudaStreamEndCapture(owner.view().handle, &captured), "capturing a graph");
    cudaGraphExec_t ready = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&ready, captured, 0);
    cudaGraphDestroy(captured);
    check_cuda(status, "preparing a graph");
    graph_.reset(ready);
  }

  void launch(Stream stream) const {
    check_cuda(cudaGraphLaunch(graph_.get(), stream.handle), "launching a graph");
  }

 private:
  std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)> graph_{nullptr,
                                                                           cudaGraphExecDestroy};
};

}  // namespace twinbench
