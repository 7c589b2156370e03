#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "algorithms/common/errors.hpp"

struct CUstream_st;
struct CUevent_st;

/// The part of the CUDA runtime that host code needs, without CUDA's headers. A build without the
/// toolkit has the same functions, and there they throw Missing.
namespace twinbench::gpu {

struct Properties {
  std::string name;
  std::string compute_capability;
  std::string runtime_version;
  std::string pci_bus_id;
  std::size_t memory_bytes = 0;
  std::size_t l2_bytes = 0;
  int multiprocessors = 0;
  std::size_t shared_bytes = 0;  ///< The most that a block may ask for.
};

/// Empty if a GPU can be used. The first call starts CUDA.
std::optional<std::string> why_unavailable();

inline bool available() { return !why_unavailable(); }

inline void require() {
  if (const auto reason = why_unavailable()) {
    throw Missing(*reason);
  }
}

/// True after a fault, such as an illegal address, from which only a new process recovers.
bool context_lost();

/// Gives the calling thread the GPU `index`, counting round again if there are fewer.
void use_device(int index);

Properties properties();
std::size_t free_memory();
void synchronize_device();

void* allocate_device(std::size_t bytes);
void* allocate_pinned(std::size_t bytes);
void free_device(void* memory) noexcept;
void free_pinned(void* memory) noexcept;
/// False for pinned and for GPU memory.
bool is_pageable(const void* memory);
void copy(CUstream_st* stream, void* to, const void* from, std::size_t bytes);
void fill(CUstream_st* stream, void* to, std::uint8_t value, std::size_t bytes);

CUstream_st* create_stream();
void destroy_stream(CUstream_st* stream) noexcept;
void synchronize(CUstream_st* stream);

CUevent_st* create_event(bool timed);
void destroy_event(CUevent_st* event) noexcept;
void record(CUstream_st* stream, CUevent_st* event);
void wait(CUstream_st* stream, CUevent_st* event);
void synchronize(CUevent_st* event);
/// Waits for `stop`.
double seconds_between(CUevent_st* start, CUevent_st* stop);

/// A profiler that is told to wait for them captures what runs between these two.
void start_capture();
void stop_capture();

/// NVTX ranges. They do not start CUDA, and do nothing in a build without the toolkit.
void push_range(const char* name) noexcept;
void pop_range() noexcept;

}  // namespace twinbench::gpu
