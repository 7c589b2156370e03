// How the CPU's convolutions take a tile in and put it out. Highway reads this file once for each
// instruction set, so its guard toggles.

#if defined(TWINBENCH_CPU_WINDOW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TWINBENCH_CPU_WINDOW_INL
#undef TWINBENCH_CPU_WINDOW_INL
#else
#define TWINBENCH_CPU_WINDOW_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "algorithms/convcache/cpu_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinbench::convcache::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

/// With a bundle of up to six channels, this many rows of sums fill the registers.
inline constexpr int rows_at_once = HWY_MAX_BYTES >= 64 && HWY_TARGET != HWY_EMU128 ? 4 : 2;

/// For rows that reach past the picture's sides, from column `first` on, but stay in its memory.
template <typename T>
HWY_NOINLINE void copy_masked(const T* source, std::ptrdiff_t width, int first, int rows,
                              std::ptrdiff_t pitch, T* HWY_RESTRICT target) {
  const Tag<T> tag;
  constexpr std::ptrdiff_t lanes = hn::MaxLanes(Tag<T>());
  const auto before = [&](std::ptrdiff_t lane)
                          HWY_ATTR { return hn::FirstN(tag, std::clamp(lane, {}, lanes)); };
  for (std::ptrdiff_t x = 0; x < pitch; x += lanes) {
    const auto inside = hn::AndNot(before(-first - x), before(width - first - x));
    for (int row = 0; row < rows; ++row) {
      hn::Store(hn::IfThenElseZero(inside, hn::LoadU(tag, source + row * width + x)), tag,
                target + row * pitch + x);
    }
  }
}

/// For a row that has a stride, or reaches past the tensor's memory.
template <typename T>
HWY_NOINLINE void sort_row(const T* row, int width, int first, int stride, int phase_width,
                           T* HWY_RESTRICT target) {
  const Tag<T> tag;
  for (int phase = 0; phase < stride; ++phase, target += phase_width) {
    const int start = first + phase;
    const int begin = std::min(divide_up(std::max(-start, 0), stride), phase_width);
    const int end = std::clamp(divide_up(width - start, stride), begin, phase_width);
    for (int x = 0; x < phase_width; x += static_cast<int>(hn::Lanes(tag))) {
      hn::Store(hn::Zero(tag), tag, target + x);
    }
    if (stride == 1) {
      std::copy(row + (start + begin), row + (start + end), target + begin);
      continue;
    }
    for (int x = begin; x < end; ++x) {
      target[x] = row[start + x * stride];
    }
  }
}

/// Copies the first `rows` of one input channel's window.
template <typename T>
HWY_INLINE void fill_window(const Step<T>& step, const WindowPlan& plan, int channel, TilePart tile,
                            int rows, T* target) {
  const Tag<T> tag;
  const Shape shape = step.input.shape;
  const int first = step.across.source(tile.left);
  const int first_row = step.down.source(tile.top);
  const std::ptrdiff_t pitch = plan.pitch;
  const int above = std::clamp(-first_row, 0, rows);
  const int inside = std::clamp(shape.height - first_row, above, rows) - above;
  std::fill_n(target, above * pitch, 0);
  target += above * pitch;
  std::fill_n(target + inside * pitch, (rows - above - inside) * pitch, 0);
  if (inside == 0) {
    return;
  }
  const T* row = &step.input.at(channel, first_row + above, 0);
  const std::ptrdiff_t start = row - step.input.data + first;
  if (step.across.stride > 1 || start < 0 ||
      start + std::ptrdiff_t{inside - 1} * shape.width + pitch > shape.size()) {
    for (int y = 0; y < inside; ++y, row += shape.width, target += pitch) {
      sort_row(row, shape.width, first, step.across.stride, plan.phase_width, target);
    }
  } else if (first < 0 || first + pitch > shape.width) {
    copy_masked(row + first, shape.width, first, inside, pitch, target);
  } else {
    for (int y = 0; y < inside; ++y, row += shape.width, target += pitch) {
      for (int x = 0; x < pitch; x += static_cast<int>(hn::Lanes(tag))) {
        hn::Store(hn::LoadU(tag, row + first + x), tag, target + x);
      }
      // For the next tile. There are too many rows for the processor to see the pattern.
      for (int x = 0; x < cpu_tile_width; x += 64 / sizeof(T)) {
        hwy::Prefetch(row + first + pitch + x);
      }
    }
  }
}

/// Adds each weight times each vector of values to their sum.
template <typename T, typename Values, std::size_t Bundle>
HWY_INLINE void add_products(std::array<Values, Bundle>& sums, const Values& values,
                             const T* weights) {
  constexpr std::size_t count = std::tuple_size_v<Values>;
#pragma GCC unroll 24
  for (std::size_t place = 0; place < Bundle * count; ++place) {
    auto& sum = sums[place / count][place % count];
    sum = hn::MulAdd(values[place % count], hn::Set(Tag<T>(), weights[place / count]), sum);
  }
}

template <typename T>
using Rows = std::array<hn::Vec<Tag<T>>, rows_at_once>;

/// With all of the activation but a sigmoid.
template <typename T>
HWY_INLINE void store_rows(const Step<T>& step, Rows<T> sums, int channel, int y, int x) {
  const Tag<T> tag;
  const Activator<T> activate = step.activate;
  const Shape shape = step.output.shape;
  T* const first = step.output.data + ((channel * shape.height + y) * shape.width + x);
  const bool whole =
      x + static_cast<int>(hn::Lanes(tag)) <= shape.width && y + rows_at_once <= shape.height;
  TWINBENCH_UNROLL
  for (int row = 0; row < rows_at_once; ++row) {
    auto sum = sums[row];
    if (activate.has_slopes) {
      sum = hn::IfThenElse(hn::Lt(sum, hn::Zero(tag)),
                           hn::Mul(sum, hn::Set(tag, activate.slopes[channel])), sum);
    }
    // In this order of operands, x86 keeps a NaN.
    sum = hn::Min(hn::Set(tag, activate.high), hn::Max(hn::Set(tag, activate.low), sum));
    T* const target = first + static_cast<std::ptrdiff_t>(row) * shape.width;
    if (HWY_LIKELY(whole)) {
      hn::StoreU(sum, tag, target);
      hwy::Prefetch(target + cpu_tile_width + hn::Lanes(tag));
    } else if (y + row < shape.height) {
      hn::BlendedStore(sum, hn::FirstN(tag, std::min<int>(hn::Lanes(tag), shape.width - x)), tag,
                       target);
    }
  }
}

template <typename T>
HWY_INLINE void finish_sigmoid(const Step<T>& step, TilePart tile, int first, int channels) {
  const Shape out = step.output.shape;
  const Activator<T> only_sigmoid{.low = -INFINITY, .high = INFINITY, .sigmoid = true};
  for (int channel = first; step.activate.sigmoid && channel < first + channels; ++channel) {
    for (int y = tile.top; y < std::min(tile.top + cpu_tile_height, out.height); ++y) {
      for (int x = tile.left; x < std::min(tile.left + cpu_tile_width, out.width); ++x) {
        step.output.at(channel, y, x) = only_sigmoid(step.output.at(channel, y, x), channel);
      }
    }
  }
}

}  // namespace twinbench::convcache::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
