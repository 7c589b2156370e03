#include "algorithms/convcache/cpu_kernels.hpp"

#include <hwy/cache_control.h>

#include <cstring>

#include "algorithms/common/buffer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/convcache/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinbench::convcache::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, 64 / sizeof(T)>;

/// With a bundle of up to six channels, this many rows of sums fill the registers.
constexpr int rows_at_once = HWY_MAX_BYTES >= 64 && HWY_TARGET != HWY_EMU128 ? 4 : 2;

/// For a row that is not wholly inside the tensor, or has a stride.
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

template <typename T>
HWY_INLINE void fill_window(const Step<T>& step, const WindowPlan& plan, int group, int left,
                            int top, int rows, T* window) {
  const Tag<T> tag;
  const Shape shape = step.input.shape;
  const int channels = shape.channels / step.groups;
  const int first = step.across.source(left);
  const int first_row = step.down.source(top);
  const int pitch = plan.pitch;
  const bool plain = step.across.stride == 1 && first >= 0 && first + pitch <= shape.width;
  for (int channel = 0; channel < channels; ++channel) {
    const T* const plane = &step.input.at(group * channels + channel, 0);
    T* target = window + static_cast<std::ptrdiff_t>(channel) * plan.rows * pitch;
    for (int y = first_row; y < first_row + rows; ++y, target += pitch) {
      if (y < 0 || y >= shape.height) {
        std::fill_n(target, pitch, 0);
        continue;
      }
      const T* const row = plane + static_cast<std::ptrdiff_t>(y) * shape.width;
      if (!plain) {
        sort_row(row, shape.width, first, step.across.stride, plan.phase_width, target);
        continue;
      }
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

/// Where one block of sums goes.
struct Block {
  int channel;
  int channels;
  int x;
  int y;
};

template <typename T>
using Rows = std::array<hn::Vec<Tag<T>>, rows_at_once>;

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

template <typename T, int Bundle>
HWY_INLINE void convolve_block(const Step<T>& step, const WindowPlan& plan, const T* window,
                               const T* weights, Block block) {
  const Tag<T> tag;
  std::array<Rows<T>, Bundle> sums;
#pragma GCC unroll 24
  for (int place = 0; place < Bundle * rows_at_once; ++place) {
    sums[place / rows_at_once][place % rows_at_once] =
        hn::Set(tag, step.bias[block.channel + place / rows_at_once]);
  }
  const std::ptrdiff_t row_step = static_cast<std::ptrdiff_t>(plan.pitch) * step.down.stride;
  for (const int offset : plan.offsets) {
    Rows<T> values;
    TWINBENCH_UNROLL
    for (int row = 0; row < rows_at_once; ++row) {
      values[row] = hn::LoadU(tag, window + row * row_step + offset);
    }
#pragma GCC unroll 24
    for (int place = 0; place < Bundle * rows_at_once; ++place) {
      auto& sum = sums[place / rows_at_once][place % rows_at_once];
      sum = hn::MulAdd(values[place % rows_at_once], hn::Set(tag, weights[place / rows_at_once]),
                       sum);
    }
    weights += Bundle;
  }
  TWINBENCH_UNROLL
  for (int channel = 0; channel < Bundle; ++channel) {
    if (channel < block.channels) {
      store_rows(step, sums[channel], block.channel + channel, block.y, block.x);
    }
  }
}

template <typename T, int Bundle>
HWY_NOINLINE void convolve_bundles(const Step<T> step, const WindowPlan& plan, int left, int top) {
  thread_local Buffer<T> storage;
  const Shape out = step.output.shape;
  storage.reserve(Memory::host, static_cast<std::size_t>(step.input.shape.channels / step.groups) *
                                    plan.rows * plan.pitch);
  const int width = std::min(cpu_tile_width, out.width - left);
  const int height =
      divide_up(std::min(cpu_tile_height, out.height - top), rows_at_once) * rows_at_once;
  const int in_group = out.channels / step.groups;
  const T* weights = step.weights;
  for (int group = 0; group < step.groups; ++group) {
    fill_window(step, plan, group, left, top, (height - 1) * step.down.stride + step.down.extent(),
                storage.data());
    for (int first = 0; first < in_group;
         first += Bundle, weights += plan.offsets.size() * Bundle) {
      for (int y = 0; y < height; y += rows_at_once) {
        for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(Tag<T>()))) {
          convolve_block<T, Bundle>(
              step, plan, storage.data() + (y * step.down.stride * plan.pitch + x), weights,
              {group * in_group + first, in_group - first, left + x, top + y});
        }
      }
    }
  }
}

template <typename T>
HWY_INLINE void convolve(const Step<T>& step, const WindowPlan& plan, int left, int top) {
  constexpr std::array kernels{convolve_bundles<T, 1>, convolve_bundles<T, 2>,
                               convolve_bundles<T, 3>, convolve_bundles<T, 4>,
                               convolve_bundles<T, 5>, convolve_bundles<T, 6>};
  kernels[plan.bundle - 1](step, plan, left, top);
  const Shape out = step.output.shape;
  const Activator<T> only_sigmoid{.low = -INFINITY, .high = INFINITY, .sigmoid = true};
  for (int channel = 0; step.activate.sigmoid && channel < out.channels; ++channel) {
    for (int y = top; y < std::min(top + cpu_tile_height, out.height); ++y) {
      for (int x = left; x < std::min(left + cpu_tile_width, out.width); ++x) {
        step.output.at(channel, y, x) = only_sigmoid(step.output.at(channel, y, x), channel);
      }
    }
  }
}

void convolve_floats(const Step<float>& step, const WindowPlan& plan, int left, int top) {
  convolve(step, plan, left, top);
}
void convolve_doubles(const Step<double>& step, const WindowPlan& plan, int left, int top) {
  convolve(step, plan, left, top);
}

HWY_FLATTEN bool drifted(const std::uint8_t* frame, const std::uint8_t* held, std::ptrdiff_t stride,
                         int bytes, int rows, float threshold) {
  Drift drift;
  // Many cells show their change in the first row.
  for (int row = 0; row < rows && !drift.exceeds(threshold, bytes * rows); ++row) {
    if (std::memcmp(frame + row * stride, held + row * stride, bytes) == 0) {
      continue;
    }
    if (threshold == 0) {
      return true;
    }
    for (int index = 0; index < bytes; ++index) {
      const unsigned difference =
          std::abs(frame[row * stride + index] - held[row * stride + index]);
      drift = {std::max(drift.largest, difference), drift.squares + difference * difference};
    }
  }
  return drift.exceeds(threshold, bytes * rows);
}

template <typename T>
HWY_INLINE void normalise_run(const std::uint8_t* frame, const Normaliser<T> normalise,
                              const Tensor<T>& input, int first, int count) {
  const auto convert = [&](auto channels) {
    const std::uint8_t* const bytes = frame + std::ptrdiff_t{first} * channels;
    for (int channel = 0; channel < channels; ++channel) {
      T* const HWY_RESTRICT target = &input.at(channel, first);
      for (std::ptrdiff_t x = 0; x < count; ++x) {
        target[x] = normalise(bytes[x * channels + channel], channel);
      }
    }
  };
  // Only a known stride can be vectorised.
  if (input.shape.channels == 3) {
    convert(std::integral_constant<int, 3>());
  } else {
    convert(input.shape.channels);
  }
}

HWY_FLATTEN void normalise_floats(const std::uint8_t* frame, const Normaliser<float>& normalise,
                                  const Tensor<float>& input, int first, int count) {
  normalise_run(frame, normalise, input, first, count);
}

HWY_FLATTEN void normalise_doubles(const std::uint8_t* frame, const Normaliser<double>& normalise,
                                   const Tensor<double>& input, int first, int count) {
  normalise_run(frame, normalise, input, first, count);
}

}  // namespace
}  // namespace twinbench::convcache::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinbench::convcache {

HWY_EXPORT(convolve_floats);
HWY_EXPORT(convolve_doubles);
HWY_EXPORT(drifted);
HWY_EXPORT(normalise_floats);
HWY_EXPORT(normalise_doubles);

WindowPlan::WindowPlan(const Layer& layer) {
  constexpr int widest_bundle = 6;
  constexpr int widest_vector = 16;
  const int in_group = layer.shape.channels / layer.groups;
  const Window& across = layer.across;
  bundle = divide_up(in_group, divide_up(in_group, widest_bundle));
  rows = (cpu_tile_height - 1) * layer.down.stride + layer.down.extent();
  phase_width = divide_up(cpu_tile_width + (across.extent() - 1) / across.stride, widest_vector) *
                widest_vector;
  pitch = phase_width * across.stride;
  checked_shape(layer.inputs_in_group(), rows, pitch);
  for (int tap = 0; tap < layer.taps(); ++tap) {
    const int row = tap / across.size * layer.down.dilation;
    const int column = tap % across.size * across.dilation;
    for (int channel = 0; channel < layer.inputs_in_group(); ++channel) {
      offsets.push_back((channel * rows + row) * pitch + column % across.stride * phase_width +
                        column / across.stride);
    }
  }
}

void convolve_tile(const Step<float>& step, const WindowPlan& plan, int left, int top) {
  HWY_DYNAMIC_DISPATCH(convolve_floats)(step, plan, left, top);
}

void convolve_tile(const Step<double>& step, const WindowPlan& plan, int left, int top) {
  HWY_DYNAMIC_DISPATCH(convolve_doubles)(step, plan, left, top);
}

bool has_drifted(const std::uint8_t* frame, const std::uint8_t* held, int stride, int bytes,
                 int rows, float threshold) {
  return HWY_DYNAMIC_DISPATCH(drifted)(frame, held, stride, bytes, rows, threshold);
}

void normalise_pixels(const std::uint8_t* frame, const Normaliser<float>& normalise,
                      const Tensor<float>& input, int first, int count) {
  HWY_DYNAMIC_DISPATCH(normalise_floats)(frame, normalise, input, first, count);
}

void normalise_pixels(const std::uint8_t* frame, const Normaliser<double>& normalise,
                      const Tensor<double>& input, int first, int count) {
  HWY_DYNAMIC_DISPATCH(normalise_doubles)(frame, normalise, input, first, count);
}

}  // namespace twinbench::convcache
#endif
