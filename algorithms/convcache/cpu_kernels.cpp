#include "algorithms/convcache/cpu_kernels.hpp"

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

template <typename T>
HWY_INLINE void copy_row(const T* row, int width, int first, const Window& across, int phase_width,
                         T* HWY_RESTRICT target) {
  const Tag<T> tag;
  if (across.stride == 1 && first >= 0 && first + phase_width <= width) {
    for (int x = 0; x < phase_width; x += static_cast<int>(hn::Lanes(tag))) {
      hn::Store(hn::LoadU(tag, row + first + x), tag, target + x);
    }
    return;
  }
  for (int phase = 0; phase < across.stride; ++phase, target += phase_width) {
    const int start = first + phase;
    const int begin = std::min(divide_up(std::max(-start, 0), across.stride), phase_width);
    const int end = std::clamp(divide_up(width - start, across.stride), begin, phase_width);
    for (int x = 0; x < phase_width; x += static_cast<int>(hn::Lanes(tag))) {
      hn::Store(hn::Zero(tag), tag, target + x);
    }
    if (across.stride == 1) {
      std::copy(row + (start + begin), row + (start + end), target + begin);
      continue;
    }
    for (int x = begin; x < end; ++x) {
      target[x] = row[start + x * across.stride];
    }
  }
}

template <typename T>
HWY_INLINE void fill_window(const Step<T>& step, const WindowPlan& plan, int group, int left,
                            int top, int rows, T* window) {
  const Shape shape = step.input.shape;
  const int channels = shape.channels / step.groups;
  for (int channel = 0; channel < channels; ++channel) {
    for (int row = 0; row < rows; ++row) {
      const int y = step.down.source(top) + row;
      T* const target =
          window + static_cast<std::ptrdiff_t>(channel * plan.rows + row) * plan.pitch;
      if (y >= 0 && y < shape.height) {
        copy_row(&step.input.at(group * channels + channel, y, 0), shape.width,
                 step.across.source(left), step.across, plan.phase_width, target);
      } else {
        std::fill_n(target, plan.pitch, 0);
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
HWY_INLINE void store_sums(const Step<T>& step, hn::Vec<Tag<T>> sums, int channel, int y, int x) {
  const Tag<T> tag;
  const Activator<T>& activate = step.activate;
  const int count = std::min<int>(hn::Lanes(tag), step.output.shape.width - x);
  T* const target = &step.output.at(channel, y, x);
  if (activate.has_slopes) {
    sums = hn::IfThenElse(hn::Lt(sums, hn::Zero(tag)),
                          hn::Mul(sums, hn::Set(tag, activate.slopes[channel])), sums);
  }
  // In this order of operands, x86 keeps a NaN.
  sums = hn::Min(hn::Set(tag, activate.high), hn::Max(hn::Set(tag, activate.low), sums));
  if (count == static_cast<int>(hn::Lanes(tag))) {
    hn::StoreU(sums, tag, target);
  } else {
    hn::BlendedStore(sums, hn::FirstN(tag, count), tag, target);
  }
}

template <typename T, int Bundle>
HWY_INLINE void convolve_block(const Step<T>& step, const WindowPlan& plan, const T* window,
                               const T* weights, Block block) {
  const Tag<T> tag;
  std::array<hn::Vec<Tag<T>>, std::size_t{Bundle} * rows_at_once> sums;
#pragma GCC unroll 24
  for (int place = 0; place < Bundle * rows_at_once; ++place) {
    sums[place] = hn::Set(tag, step.bias[block.channel + place / rows_at_once]);
  }
  const std::ptrdiff_t row_step = static_cast<std::ptrdiff_t>(plan.pitch) * step.down.stride;
  for (const int offset : plan.offsets) {
    std::array<hn::Vec<Tag<T>>, rows_at_once> values;
    TWINBENCH_UNROLL
    for (int row = 0; row < rows_at_once; ++row) {
      values[row] = hn::LoadU(tag, window + row * row_step + offset);
    }
#pragma GCC unroll 24
    for (int place = 0; place < Bundle * rows_at_once; ++place) {
      sums[place] = hn::MulAdd(values[place % rows_at_once],
                               hn::Set(tag, weights[place / rows_at_once]), sums[place]);
    }
    weights += Bundle;
  }
#pragma GCC unroll 24
  for (int place = 0; place < Bundle * rows_at_once; ++place) {
    const int y = block.y + place % rows_at_once;
    if (place / rows_at_once < block.channels && y < step.output.shape.height) {
      store_sums(step, sums[place], block.channel + place / rows_at_once, y, block.x);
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

HWY_FLATTEN bool refresh(const std::uint8_t* frame, std::uint8_t* HWY_RESTRICT held,
                         std::ptrdiff_t stride, int bytes, int rows, float threshold) {
  Drift drift;
  // Many cells show their change in the first row.
  for (int row = 0; row < rows && !drift.exceeds(threshold, bytes * rows); ++row) {
    if (std::memcmp(frame + row * stride, held + row * stride, bytes) == 0) {
      continue;
    }
    for (int index = 0; index < bytes; ++index) {
      const unsigned difference =
          std::abs(frame[row * stride + index] - held[row * stride + index]);
      drift = {std::max(drift.largest, difference), drift.squares + difference * difference};
    }
  }
  if (!drift.exceeds(threshold, bytes * rows)) {
    return false;
  }
  for (int row = 0; row < rows; ++row) {
    std::memcpy(held + row * stride, frame + row * stride, bytes);
  }
  return true;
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
HWY_EXPORT(refresh);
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

bool refresh_cell(const std::uint8_t* frame, std::uint8_t* held, int stride, int bytes, int rows,
                  float threshold) {
  return HWY_DYNAMIC_DISPATCH(refresh)(frame, held, stride, bytes, rows, threshold);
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
