// Each lane of a vector has one of a tile's 32 patches.

#include "algorithms/convcache/cpu_winograd.hpp"

#include <numeric>

#include "algorithms/common/buffer.hpp"
#include "algorithms/convcache/program.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "algorithms/convcache/cpu_winograd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "algorithms/convcache/cpu_window_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace twinbench::convcache::HWY_NAMESPACE {
namespace {

using namespace winograd;

constexpr int patches_across = cpu_tile_width / patch_side;
constexpr int patches = patches_across * cpu_tile_height / patch_side;

/// The transforms take a row of patches at once, and the products a block of two whole vectors.
using Across = hn::CappedTag<float, patches_across>;
using Line = std::array<hn::Vec<Across>, span>;
using Block = std::array<hn::Vec<Tag<float>>, 2>;
constexpr int lanes_across = hn::MaxLanes(Across());
constexpr int lanes = hn::MaxLanes(Tag<float>());
constexpr int block_patches = 2 * lanes;

HWY_INLINE hn::Vec<Across> scale_add(float factor, hn::Vec<Across> scaled, hn::Vec<Across> added) {
  return hn::MulAdd(hn::Set(Across(), factor), scaled, added);
}

HWY_INLINE Line to_points(const Line& in) {
  const auto outer = [&](int first) HWY_ATTR {
    return scale_add(near * near * far * far, in[first],
                     scale_add(-near * near - far * far, in[first + 2], in[first + 4]));
  };
  const auto near_even = scale_add(-far * far, in[2], in[4]);
  const auto near_odd = scale_add(-far * far, in[1], in[3]);
  const auto far_even = scale_add(-near * near, in[2], in[4]);
  const auto far_odd = scale_add(-near * near, in[1], in[3]);
  return {outer(0),
          scale_add(near, near_odd, near_even),
          scale_add(-near, near_odd, near_even),
          scale_add(far, far_odd, far_even),
          scale_add(-far, far_odd, far_even),
          outer(1)};
}

HWY_INLINE std::array<hn::Vec<Across>, patch_side> from_points(const Line& in) {
  const auto near_even = hn::Add(in[1], in[2]);
  const auto near_odd = hn::Sub(in[1], in[2]);
  const auto far_even = hn::Add(in[3], in[4]);
  const auto far_odd = hn::Sub(in[3], in[4]);
  return {hn::Add(hn::Add(near_even, far_even), in[0]),
          scale_add(near, near_odd, hn::Mul(hn::Set(Across(), far), far_odd)),
          scale_add(near * near, near_even, hn::Mul(hn::Set(Across(), far * far), far_even)),
          scale_add(near * near * near, near_odd, scale_add(far * far * far, far_odd, in[5]))};
}

HWY_INLINE Line load_line(const float* first, std::ptrdiff_t stride) {
  Line line;
  TWINBENCH_UNROLL
  for (int index = 0; index < span; ++index) {
    line[index] = hn::Load(Across(), first + index * stride);
  }
  return line;
}

template <std::size_t Count>
HWY_INLINE void store_line(const std::array<hn::Vec<Across>, Count>& line, float* first,
                           std::ptrdiff_t stride) {
  TWINBENCH_UNROLL
  for (int index = 0; index < static_cast<int>(Count); ++index) {
    hn::Store(line[index], Across(), first + index * stride);
  }
}

/// A tile's input at the points: by point, block of patches, channel, and patch of the block.
struct Transformed {
  std::ptrdiff_t block_floats;
  /// One block more keeps the points from falling into the same sets of the cache.
  std::ptrdiff_t point_floats = block_floats * (patches / block_patches) + block_patches;
  float* data = nullptr;

  [[nodiscard]] float* at(int point, int patch, std::ptrdiff_t channel) const {
    return data + (point * point_floats + patch / block_patches * block_floats +
                   channel * block_patches + patch % block_patches);
  }
};

HWY_NOINLINE void transform_input(const float* window, std::ptrdiff_t pitch, int channel,
                                  const Transformed transformed) {
  constexpr std::ptrdiff_t row_floats = std::ptrdiff_t{span} * patches_across;
  HWY_ALIGN std::array<float, (cpu_tile_height + 2) * row_floats> rows;
  for (int row = 0; row < cpu_tile_height + 2; ++row) {
    for (int patch = 0; patch < patches_across; patch += lanes_across) {
      const float* const first = window + (row * pitch + std::ptrdiff_t{patch} * patch_side);
      Line line;
      hn::LoadInterleaved4(Across(), first + 2, line[2], line[3], line[4], line[5]);
      hn::LoadInterleaved4(Across(), first, line[0], line[1], line[2], line[3]);
      store_line(to_points(line), &rows[row * row_floats + patch], patches_across);
    }
  }
  for (int patch = 0; patch < patches; patch += lanes_across) {
    const float* first =
        &rows[row_floats * (patch / patches_across) * patch_side + patch % patches_across];
    for (int column = 0; column < span; ++column, first += patches_across) {
      store_line(to_points(load_line(first, row_floats)), transformed.at(column, patch, channel),
                 span * transformed.point_floats);
    }
  }
}

/// Leaves the sums by channel, point and patch.
HWY_NOINLINE void multiply(const Transformed transformed, int inputs, const float* weights,
                           int used_patches, float* products) {
  const Tag<float> tag;
  for (int point = 0; point < points; ++point, weights += std::ptrdiff_t{inputs} * widest_bundle) {
    for (int patch = 0; patch < used_patches; patch += block_patches) {
      std::array<Block, widest_bundle> sums;
      TWINBENCH_UNROLL
      for (int channel = 0; channel < widest_bundle; ++channel) {
        sums[channel] = {hn::Zero(tag), hn::Zero(tag)};
      }
      const float* values = transformed.at(point, patch, 0);
#pragma GCC unroll 2
      for (std::ptrdiff_t input = 0; input < inputs; ++input, values += block_patches) {
        add_products(sums, Block{hn::Load(tag, values), hn::Load(tag, values + lanes)},
                     weights + input * widest_bundle);
      }
      TWINBENCH_UNROLL
      for (int channel = 0; channel < widest_bundle; ++channel) {
        float* const target = products + ((channel * points + point) * patches + patch);
        hn::Store(sums[channel][0], tag, target);
        hn::Store(sums[channel][1], tag, target + lanes);
      }
    }
  }
}

/// One row of patches of one channel.
HWY_INLINE void store_patches(const Step<float>& step, const float* products, int channel, int left,
                              int top) {
  constexpr std::ptrdiff_t row_floats = std::ptrdiff_t{span} * patches_across;
  HWY_ALIGN std::array<float, patch_side * row_floats> rows;
  HWY_ALIGN std::array<std::array<float, cpu_tile_width>, patch_side> pixels;
  for (std::ptrdiff_t patch = 0; patch < patches_across; patch += lanes_across) {
    for (std::ptrdiff_t column = 0; column < span; ++column) {
      store_line(from_points(load_line(products + column * patches + patch,
                                       std::ptrdiff_t{span} * patches)),
                 &rows[column * patches_across + patch], row_floats);
    }
    for (int row = 0; row < patch_side; ++row) {
      const auto four = from_points(load_line(&rows[row * row_floats + patch], patches_across));
      hn::StoreInterleaved4(four[0], four[1], four[2], four[3], Across(),
                            &pixels[row][patch * patch_side]);
    }
  }
  const Tag<float> tag;
  const auto bias = hn::Set(tag, step.bias[channel]);
  const int width = std::min(cpu_tile_width, step.output.shape.width - left);
  for (int y = 0; y < patch_side && top + y < step.output.shape.height; y += rows_at_once) {
    for (int x = 0; x < width; x += lanes) {
      Rows<float> sums;
      TWINBENCH_UNROLL
      for (int row = 0; row < rows_at_once; ++row) {
        sums[row] = hn::Add(hn::Load(tag, &pixels[y + row][x]), bias);
      }
      store_rows(step, sums, channel, top + y, left + x);
    }
  }
}

void convolve_patches(const Step<float> step, const WindowPlan& plan, TilePart tile) {
  const Shape out = step.output.shape;
  const int inputs = step.input.shape.channels;
  thread_local Buffer<float> window;
  thread_local Buffer<float> storage;
  Transformed transformed{std::ptrdiff_t{inputs} * block_patches};
  window.reserve(Memory::host, static_cast<std::size_t>(plan.rows) * plan.pitch);
  storage.reserve(Memory::host, points * transformed.point_floats);
  transformed.data = storage.data();
  for (int input = 0; input < inputs; ++input) {
    fill_window(step, plan, input, tile, plan.rows, window.data());
    transform_input(window.data(), plan.pitch, input, transformed);
  }

  const int patch_rows = divide_up(std::min(cpu_tile_height, out.height - tile.top), patch_side);
  HWY_ALIGN std::array<std::array<float, std::size_t{points} * patches>, widest_bundle> products;
  const auto [begin, end] = tile.share_of(divide_up(out.channels, widest_bundle));
  for (int first = begin * widest_bundle; first < end * widest_bundle; first += widest_bundle) {
    multiply(transformed, inputs, step.weights + std::ptrdiff_t{first} * points * inputs,
             patch_rows * patches_across, products.front().data());
    const int channels = std::min(widest_bundle, out.channels - first);
    for (int own = 0; own < channels; ++own) {
      for (int row = 0; row < patch_rows; ++row) {
        store_patches(step, &products[own][std::ptrdiff_t{row} * patches_across], first + own,
                      tile.left, tile.top + row * patch_side);
      }
    }
    finish_sigmoid(step, tile, first, channels);
  }
}

}  // namespace
}  // namespace twinbench::convcache::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinbench::convcache {

namespace {

using namespace winograd;

HWY_EXPORT(convolve_patches);

/// A filter's polynomial at a point, over the product of that point's distances from the others.
double share_of_tap(int point, int tap) {
  constexpr std::array<double, span - 1> places{0, near, -near, far, -far};
  if (point == span - 1) {
    return tap == 2 ? 1 : 0;
  }
  double share = std::pow(places[point], tap);
  for (const double other : places) {
    share /= other == places[point] ? 1 : places[point] - other;
  }
  return share;
}

}  // namespace

bool suits_winograd(const Layer& layer) {
  if (layer.operation != Operation::convolution || layer.groups != 1 || !is_plain_3x3(layer)) {
    return false;
  }
  const auto [fewer, more] = std::minmax({layer.inputs_in_group(), layer.shape.channels});
  // The weights take four times the memory, which bounds the channels.
  return fewer >= 8 && more <= 512 && layer.shape.width > 8;
}

std::vector<double> winograd_weights(const Layer& layer) {
  std::array<std::array<double, 9>, points> shares{};
  for (int index = 0; index < points * 9; ++index) {
    const int point = index / 9;
    const int tap = index % 9;
    shares[point][tap] = share_of_tap(point / span, tap / 3) * share_of_tap(point % span, tap % 3);
  }
  // As a layer with a tap for each point.
  Layer at_points{.shape = layer.shape, .down = {span}, .across = {span}};
  at_points.weights.reserve(layer.weights.size() / 9 * points);
  for (auto filter = layer.weights.begin(); filter != layer.weights.end(); filter += 9) {
    for (const auto& of_taps : shares) {
      at_points.weights.push_back(std::inner_product(of_taps.begin(), of_taps.end(), filter, 0.0));
    }
  }
  return bundled_weights(at_points, widest_bundle);
}

void convolve_by_winograd(const Step<float>& step, const WindowPlan& plan, TilePart tile) {
  HWY_DYNAMIC_DISPATCH(convolve_patches)(step, plan, tile);
}

}  // namespace twinbench::convcache
#endif
