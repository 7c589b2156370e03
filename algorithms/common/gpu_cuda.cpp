#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <array>

#include "algorithms/common/cuda_check.hpp"
#include "algorithms/common/gpu.hpp"

namespace twinbench::gpu {
namespace {

std::optional<std::string> look_for_gpu() {
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) {
    return "no GPU: no NVIDIA driver is installed";
  }
  int devices = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    return std::string("no GPU: ") + cudaGetErrorString(status);
  }
  return std::nullopt;
}

std::string allocating(std::size_t bytes, const char* memory) {
  return "allocating " + std::to_string(bytes) + " bytes of " + memory + " memory";
}

}  // namespace

std::optional<std::string> why_unavailable() {
  static const std::optional<std::string> reason = look_for_gpu();
  return reason;
}

bool context_lost() { return available() && cudaDeviceSynchronize() != cudaSuccess; }

void use_device(int index) {
  require();
  int devices = 1;
  check_cuda(cudaGetDeviceCount(&devices), "cudaGetDeviceCount");
  check_cuda(cudaSetDevice(index % devices), "choosing a GPU");
}

Properties properties() {
  require();
  int device = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  cudaDeviceProp found{};
  check_cuda(cudaGetDeviceProperties(&found, device), "cudaGetDeviceProperties");
  std::array<char, 32> bus{};
  check_cuda(cudaDeviceGetPCIBusId(bus.data(), bus.size(), device), "cudaDeviceGetPCIBusId");
  return {.name = found.name,
          .compute_capability = std::to_string(found.major) + "." + std::to_string(found.minor),
          .runtime_version = std::to_string(CUDART_VERSION / 1000) + "." +
                             std::to_string(CUDART_VERSION % 1000 / 10),
          .pci_bus_id = bus.data(),
          .memory_bytes = found.totalGlobalMem,
          .l2_bytes = static_cast<std::size_t>(found.l2CacheSize),
          .multiprocessors = found.multiProcessorCount,
          .shared_bytes = found.sharedMemPerBlockOptin};
}

std::size_t free_memory() {
  require();
  std::size_t free = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

void synchronize_device() { check_cuda(cudaDeviceSynchronize(), "waiting for the GPU"); }

void* allocate_device(std::size_t bytes) {
  require();
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), allocating(bytes, "GPU"));
  return memory;
}

void* allocate_pinned(std::size_t bytes) {
  require();
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, bytes), allocating(bytes, "pinned host"));
  return memory;
}

void free_device(void* memory) noexcept { cudaFree(memory); }

void free_pinned(void* memory) noexcept { cudaFreeHost(memory); }

bool is_pageable(const void* memory) {
  cudaPointerAttributes attributes{};
  check_cuda(cudaPointerGetAttributes(&attributes, memory), "asking where memory lies");
  return attributes.type == cudaMemoryTypeUnregistered;
}

void copy(CUstream_st* stream, void* to, const void* from, std::size_t bytes) {
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying memory");
}

void fill(CUstream_st* stream, void* to, std::uint8_t value, std::size_t bytes) {
  check_cuda(cudaMemsetAsync(to, value, bytes, stream), "filling GPU memory");
}

CUstream_st* create_stream() {
  require();
  cudaStream_t stream = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return stream;
}

void destroy_stream(CUstream_st* stream) noexcept { cudaStreamDestroy(stream); }

void synchronize(CUstream_st* stream) {
  check_cuda(cudaStreamSynchronize(stream), "waiting for a stream");
}

CUevent_st* create_event(bool timed) {
  require();
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, timed ? cudaEventDefault : cudaEventDisableTiming),
             "creating an event");
  return event;
}

void destroy_event(CUevent_st* event) noexcept { cudaEventDestroy(event); }

void record(CUstream_st* stream, CUevent_st* event) {
  check_cuda(cudaEventRecord(event, stream), "recording an event");
}

void wait(CUstream_st* stream, CUevent_st* event) {
  check_cuda(cudaStreamWaitEvent(stream, event), "making a stream wait");
}

void synchronize(CUevent_st* event) {
  check_cuda(cudaEventSynchronize(event), "waiting for an event");
}

double seconds_between(CUevent_st* start, CUevent_st* stop) {
  synchronize(stop);
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start, stop), "reading an event's time");
  return 1e-3 * milliseconds;
}

void start_capture() { check_cuda(cudaProfilerStart(), "starting the profiler's capture"); }

void stop_capture() { check_cuda(cudaProfilerStop(), "ending the profiler's capture"); }

void push_range(const char* name) noexcept { nvtxRangePushA(name); }

void pop_range() noexcept { nvtxRangePop(); }

}  // namespace twinbench::gpu
