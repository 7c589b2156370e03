// NPP takes one frame a call, which leaves the GPU partly idle between calls. A CUDA graph with
// parallel branches fills the gaps. YUV goes through our conversion, because NPP's own rounds
// differently, and all variants must filter the same RGB.

#include "bench/suites/laplacian/peers.hpp"

#ifdef TWINBENCH_HAS_NPP

#include <fmt/core.h>
#include <npp.h>

#include <cmath>
#include <map>
#include <tuple>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/cuda_graph.hpp"
#include "algorithms/common/shared_library.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/laplacian/factories.hpp"
#include "bench/suites/laplacian/cross_kernel.hpp"

namespace twinbench::suites {
namespace {

NppStreamContext npp_context() {
  NppStreamContext context{};
  check_cuda(cudaGetDevice(&context.nCudaDeviceId), "cudaGetDevice");
  cudaDeviceProp device{};
  check_cuda(cudaGetDeviceProperties(&device, context.nCudaDeviceId), "cudaGetDeviceProperties");
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  context.nStreamFlags = cudaStreamNonBlocking;
  return context;
}

class Npp final : public laplacian::Filter {
 public:
  explicit Npp(const laplacian::Parameters& parameters) : Filter(parameters) {
    const std::array<float, 25> kernel = cross_kernel(parameters.sigma);
    float largest_sum = 1;
    for (const float tap : kernel) {
      largest_sum += 255 * std::abs(tap);
    }
    divisor_ = 1 << std::ilogb(0x1p30F / largest_sum);
    std::array<Npp32s, 25> scaled{};
    for (std::size_t tap = 0; tap < kernel.size(); ++tap) {
      scaled[tap] = static_cast<Npp32s>(std::lround(static_cast<double>(kernel[tap]) * divisor_));
    }
    // The taps must still sum to zero, or a flat area would not.
    scaled[12] = -4 * (scaled[10] + scaled[11]);
    float_kernel_ = to_device<float>(kernel);
    integer_kernel_ = to_device<Npp32s>(scaled);
  }

 private:
  void filter(Stream stream, const std::uint8_t* input, void* output, int frames) override {
    run_stage(stream, "filter", [&] {
      if (frames == 1) {
        queue_frame(stream, input, output, 0);
        return;
      }
      graphs_
          .try_emplace({input, output, frames},
                       [&](Stream trunk) { queue_in_branches(trunk, input, output, frames); })
          .first->second.launch(stream);
    });
  }

  void queue_in_branches(Stream trunk, const std::uint8_t* input, void* output, int frames) {
    // Two branches are enough, but only if they get different hardware queues.
    const std::array branches{OwnedStream(Device::gpu), OwnedStream(Device::gpu),
                              OwnedStream(Device::gpu), OwnedStream(Device::gpu)};
    Fence fence;
    fence.signal(trunk);
    for (const OwnedStream& branch : branches) {
      fence.block(branch.view());
    }
    for (int frame = 0; frame < frames; ++frame) {
      queue_frame(branches.at(frame % branches.size()).view(), input, output, frame);
    }
    for (const OwnedStream& branch : branches) {
      fence.signal(branch.view());
      fence.block(trunk);
    }
  }

  void queue_frame(Stream stream, const std::uint8_t* input, void* output, int frame) {
    context_.hStream = stream.handle;
    const NppStatus status =
        filter_frame(input + frame * parameters().samples(),
                     static_cast<std::uint8_t*>(output) + frame * parameters().output_bytes());
    if (status < NPP_SUCCESS) {
      throw GpuError(fmt::format("NPP's filter returned status {}", static_cast<int>(status)));
    }
  }

  /// The integer form is a little faster, but has no signed output.
  NppStatus filter_frame(const std::uint8_t* input, void* output) const {
    const NppiSize size{parameters().input.width, parameters().input.height};
    const int pitch = 3 * size.width;
    if (parameters().result == laplacian::Result::clipped) {
      return clipped_(input, pitch, size, {0, 0}, static_cast<Npp8u*>(output), pitch, size,
                      integer_kernel_.data(), {5, 5}, {2, 2}, divisor_, NPP_BORDER_REPLICATE,
                      context_);
    }
    return signed_(input, pitch, size, {0, 0}, static_cast<Npp16s*>(output), 2 * pitch, size,
                   float_kernel_.data(), {5, 5}, {2, 2}, NPP_BORDER_REPLICATE, context_);
  }

  SharedLibrary library_{fmt::format("libnppif.so.{}", NPP_VER_MAJOR)};
  decltype(&nppiFilterBorder_8u_C3R_Ctx) clipped_ =
      TWINBENCH_FUNCTION_OF(library_, nppiFilterBorder_8u_C3R_Ctx);
  decltype(&nppiFilterBorder32f_8u16s_C3R_Ctx) signed_ =
      TWINBENCH_FUNCTION_OF(library_, nppiFilterBorder32f_8u16s_C3R_Ctx);
  NppStreamContext context_ = npp_context();
  Buffer<float> float_kernel_;
  Buffer<Npp32s> integer_kernel_;
  int divisor_ = 1;
  std::map<std::tuple<const void*, void*, int>, CudaGraph> graphs_;
};

}  // namespace

std::unique_ptr<laplacian::Filter> make_npp_laplacian(const laplacian::Parameters& parameters) {
  return laplacian::with_conversion(laplacian::construct<Npp>, parameters);
}

}  // namespace twinbench::suites

#else

std::unique_ptr<twinbench::laplacian::Filter> twinbench::suites::make_npp_laplacian(
    const laplacian::Parameters& /*parameters*/) {
  throw Missing("this build was made without NPP");
}

#endif
