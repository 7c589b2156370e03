#include "algorithms/convcache/cpu_kernels.hpp"

#include <cstring>

#include "algorithms/common/buffer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/convcache/cpu_kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "algorithms/convcache/cpu_window_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinbench::convcache::HWY_NAMESPACE {
namespace {

/// Where one block of sums goes.
struct Block {
  int channel;
  int channels;
  int x;
  int y;
};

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
    add_products(sums, values, weights);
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
HWY_NOINLINE void convolve_bundles(const Step<T> step, const WindowPlan& plan, TilePart tile) {
  thread_local Buffer<T> storage;
  const Shape out = step.output.shape;
  const int inputs = step.input.shape.channels / step.groups;
  const std::ptrdiff_t plane = std::ptrdiff_t{plan.rows} * plan.pitch;
  storage.reserve(Memory::host, inputs * plane);
  const int width = std::min(cpu_tile_width, out.width - tile.left);
  const int height =
      divide_up(std::min(cpu_tile_height, out.height - tile.top), rows_at_once) * rows_at_once;
  const int in_group = out.channels / step.groups;
  const int bundles = divide_up(in_group, Bundle);
  const auto [begin, end] = tile.share_of(step.groups * bundles);
  for (int bundle = begin; bundle < end; ++bundle) {
    const int group = bundle / bundles;
    const int first = bundle % bundles * Bundle;
    for (int input = 0; input < inputs && (bundle == begin || first == 0); ++input) {
      fill_window(step, plan, group * inputs + input, tile,
                  (height - 1) * step.down.stride + step.down.extent(),
                  storage.data() + input * plane);
    }
    const T* const weights = step.weights + plan.offsets.size() * bundle * Bundle;
    const int channel = group * in_group + first;
    const int channels = std::min(in_group - first, Bundle);
    for (int y = 0; y < height; y += rows_at_once) {
      for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(Tag<T>()))) {
        convolve_block<T, Bundle>(step, plan,
                                  storage.data() + (y * step.down.stride * plan.pitch + x), weights,
                                  {channel, channels, tile.left + x, tile.top + y});
      }
    }
    finish_sigmoid(step, tile, channel, channels);
  }
}

template <typename T>
HWY_INLINE void convolve(const Step<T>& step, const WindowPlan& plan, TilePart tile) {
  constexpr std::array kernels{convolve_bundles<T, 1>, convolve_bundles<T, 2>,
                               convolve_bundles<T, 3>, convolve_bundles<T, 4>,
                               convolve_bundles<T, 5>, convolve_bundles<T, 6>};
  static_assert(kernels.size() == widest_bundle);
  kernels[plan.bundle - 1](step, plan, tile);
}

void convolve_floats(const Step<float>& step, const WindowPlan& plan, TilePart tile) {
  convolve(step, plan, tile);
}
void convolve_doubles(const Step<double>& step, const WindowPlan& plan, TilePart tile) {
  convolve(step, plan, tile);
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

void convolve_tile(const Step<float>& step, const WindowPlan& plan, TilePart tile) {
  HWY_DYNAMIC_DISPATCH(convolve_floats)(step, plan, tile);
}

void convolve_tile(const Step<double>& step, const WindowPlan& plan, TilePart tile) {
  HWY_DYNAMIC_DISPATCH(convolve_doubles)(step, plan, tile);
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
