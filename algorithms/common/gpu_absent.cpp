#include "algorithms/common/gpu.hpp"

namespace twinbench::gpu {
namespace {

constexpr const char* reason = "no GPU: this build was made without the CUDA toolkit";

[[noreturn]] void refuse() { throw Missing(reason); }

}  // namespace

std::optional<std::string> why_unavailable() { return reason; }
bool context_lost() { return false; }
void use_device(int /*index*/) { refuse(); }
Properties properties() { refuse(); }
std::size_t free_memory() { refuse(); }
void synchronize_device() { refuse(); }

void* allocate_device(std::size_t /*bytes*/) { refuse(); }
void* allocate_pinned(std::size_t /*bytes*/) { refuse(); }
void free_device(void* /*memory*/) noexcept {}
void free_pinned(void* /*memory*/) noexcept {}
bool is_pageable(const void* /*memory*/) { refuse(); }
void copy(CUstream_st* /*stream*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {
  refuse();
}
void fill(CUstream_st* /*stream*/, void* /*to*/, std::uint8_t /*value*/, std::size_t /*bytes*/) {
  refuse();
}

CUstream_st* create_stream() { refuse(); }
void destroy_stream(CUstream_st* /*stream*/) noexcept {}
void synchronize(CUstream_st* /*stream*/) { refuse(); }

CUevent_st* create_event(bool /*timed*/) { refuse(); }
void destroy_event(CUevent_st* /*event*/) noexcept {}
void record(CUstream_st* /*stream*/, CUevent_st* /*event*/) { refuse(); }
void wait(CUstream_st* /*stream*/, CUevent_st* /*event*/) { refuse(); }
void synchronize(CUevent_st* /*event*/) { refuse(); }
double seconds_between(CUevent_st* /*start*/, CUevent_st* /*stop*/) { refuse(); }

void start_capture() { refuse(); }
void stop_capture() { refuse(); }

void push_range(const char* /*name*/) noexcept {}
void pop_range() noexcept {}

}  // namespace twinbench::gpu
