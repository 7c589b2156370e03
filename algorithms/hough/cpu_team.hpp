#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "algorithms/hough/anchor_search.hpp"

namespace twinbench::hough {

/// A team of one thread.
struct Solo {
  /// Tests are also made on this many hits past the last, which must be zeros.
  static constexpr int overrun = 32;

  template <typename Work>
  static void each(int count, const Work& work) {
    for (int index = 0; index < count; ++index) {
      work(index);
    }
  }

  /// Tests 32 hits at a time without a branch, so that the loop becomes SIMD.
  template <typename Test, typename Work>
  static void each_where(int count, const Test& test, const Work& work) {
    static constexpr std::array<std::uint32_t, overrun> bits = [] {
      std::array<std::uint32_t, overrun> powers{};
      for (int lane = 0; lane < overrun; ++lane) {
        powers[lane] = 1U << lane;
      }
      return powers;
    }();
    for (int first = 0; first < count; first += overrun) {
      std::uint32_t passed = 0;
      for (int lane = 0; lane < overrun; ++lane) {
        passed |= bits[lane] & -static_cast<std::uint32_t>(test(first + lane));
      }
      for (; passed != 0; passed &= passed - 1) {
        work(first + std::countr_zero(passed));
      }
    }
  }

  /// Lists the first that pass the test, and returns how many.
  template <typename Test>
  static int collect(int count, std::span<int> list, const Test& test) {
    std::size_t size = 0;
    each_where(count, test, [&](int index) {
      if (size < list.size()) {
        list[size++] = index;
      }
    });
    return static_cast<int>(size);
  }

  /// The first bin at which the running sum of the steps is highest, and that sum.
  static std::array<int, 2> highest_prefix(const int* steps) {
    int sum = 0;
    int best = 0;
    for (int bin = 0; bin < vote_bins; ++bin) {
      sum += steps[bin];
      best = std::max(best, sum * vote_bins + vote_bins - 1 - bin);
    }
    return {vote_bins - 1 - best % vote_bins, best / vote_bins};
  }

  static float sum(float value) { return value; }
  static float max(float value) { return value; }
  static void add(int& total, int value) { total += value; }
  static void sync() {}

  /// Other teams may raise it at the same time.
  static void raise(std::uint64_t& value, std::uint64_t least) {
    const std::atomic_ref shared(value);
    std::uint64_t seen = shared.load(std::memory_order_relaxed);
    while (seen < least && !shared.compare_exchange_weak(seen, least, std::memory_order_relaxed)) {
    }
  }
};

}  // namespace twinbench::hough
