#include "algorithms/alignment/model.hpp"

#include <fmt/core.h>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/random.hpp"

namespace twinbench::alignment {
namespace {

/// More would cost time and gain nothing: noise moves a fit of this many by a hundredth of a pixel.
constexpr int most_samples_at_full_size = 12288;
constexpr int most_samples = 4096;

struct Sample {
  Point place;  ///< In its level's pixels.
  float grey = 0;
  float slope_x = 0;
  float slope_y = 0;
  float curvature = 0;
};

Sample sample_at(Picture picture, int x, int y) {
  // The spline of `smooth_grey` at whole pixels, where it has three weights.
  std::array<std::array<int, 3>, 5> across{};
  for (int row = 0; row < 5; ++row) {
    std::array<int, 5> grey{};
    for (int column = 0; column < 5; ++column) {
      grey[column] = picture.at(x + column - 2, y + row - 2);
    }
    for (int column = 0; column < 3; ++column) {
      across[row][column] = grey[column] + 4 * grey[column + 1] + grey[column + 2];
    }
  }
  const auto smooth = [&](int dx, int dy) {
    const int sum = across[dy + 1][dx + 1] + 4 * across[dy + 2][dx + 1] + across[dy + 3][dx + 1];
    return static_cast<float>(sum) / 36;
  };
  const float grey = smooth(0, 0);
  return {{static_cast<double>(x), static_cast<double>(y)},
          grey,
          (smooth(1, 0) - smooth(-1, 0)) / 2,
          (smooth(0, 1) - smooth(0, -1)) / 2,
          smooth(1, 0) + smooth(-1, 0) + smooth(0, 1) + smooth(0, -1) - 4 * grey};
}

/// Every pixel of the rectangle on a level or, if those are too many, one from each cell of a grid.
/// They are picked at random because a regular choice would beat with a board's regular tracks.
std::vector<Sample> samples_of(const Pyramid& reference, Rect rect, int level) {
  const auto first_inside = [level](int edge) {
    return static_cast<int>(std::ceil(to_level(edge - 0.5, level)));
  };
  const int left = first_inside(rect.x);
  const int top = first_inside(rect.y);
  const Rect pixels{left, top, std::max(first_inside(rect.x + rect.width) - left, 1),
                    std::max(first_inside(rect.y + rect.height) - top, 1)};
  const int most = level == 0 ? most_samples_at_full_size : most_samples;
  const int cell = static_cast<int>(std::ceil(std::sqrt(1.0 * pixels.area() / most)));
  Random random(level);
  std::vector<Sample> samples;
  for (int y = top; y < top + pixels.height; y += cell) {
    for (int x = left; x < left + pixels.width; x += cell) {
      const Rect choice = Rect{x, y, cell, cell} & pixels;
      const auto pick = static_cast<int>(random.below(choice.area()));
      samples.push_back(
          sample_at(reference[level], x + pick % choice.width, y + pick / choice.width));
    }
  }
  return samples;
}

template <int Size>
void add_row(Symmetric<double, Size>& products, const std::array<double, std::size_t{Size}>& row) {
  for (int first = 0; first < Size; ++first) {
    for (int second = 0; second <= first; ++second) {
      products(first, second) += row[first] * row[second];
    }
  }
}

/// The standard deviation that is left once a slope of light is taken out.
double detail_of(const std::vector<Sample>& samples) {
  Symmetric<double, 4> products{};
  for (const Sample& sample : samples) {
    const Point place = sample.place - samples.front().place;
    add_row(products, {1, place.x, place.y, sample.grey});
  }
  return std::sqrt(std::max(solve_least_squares(products).back(), 0.0) / products(0, 0));
}

/// The products of the changes that a shift in x, one in y and a turn about `origin` make.
Symmetric<double, 3> stiffness_of(const std::vector<Sample>& samples, Point origin) {
  Symmetric<double, 3> products{};
  for (const Sample& sample : samples) {
    const Point arm = sample.place - origin;
    add_row(products,
            {sample.slope_x, sample.slope_y, arm.x * sample.slope_y - arm.y * sample.slope_x});
  }
  return products;
}

Point point_at_level(Point point, int level) {
  return {to_level(point.x, level), to_level(point.y, level)};
}

void require_detail(const std::vector<Sample>& samples, Rect rect) {
  const std::string name =
      fmt::format("the patch {},{},{},{}", rect.x, rect.y, rect.width, rect.height);
  constexpr double least_detail = 1.5;
  if (const double detail = detail_of(samples); detail < least_detail) {
    throw BadInput(
        fmt::format("{} is too flat to teach: its detail is {:.1f} grey levels, and {} are needed",
                    name, detail, least_detail));
  }
  const Symmetric<double, 3> stiffness = stiffness_of(samples, {});
  const double mean = (stiffness(0, 0) + stiffness(1, 1)) / 2;
  const double spread = std::hypot(stiffness(0, 0) - mean, stiffness(1, 0));
  if (mean - spread < 0.01 * (mean + spread)) {
    throw BadInput(name + " has edges in one direction only, so it could slide along them");
  }
}

Point pivot_of(const std::vector<Sample>& samples, Rect rect, int level) {
  const Point centre = rect.centre();
  const auto shift = solve_least_squares(stiffness_of(samples, point_at_level(centre, level)));
  const double scale = 1 << level;
  return {centre.x + std::clamp(scale * shift[1], -0.4 * rect.width, 0.4 * rect.width),
          centre.y + std::clamp(-scale * shift[0], -0.4 * rect.height, 0.4 * rect.height)};
}

/// How far a turn of one radian moves the edges across themselves, in the level's pixels.
double lever_of(const std::vector<Sample>& samples, Point pivot) {
  const Symmetric<double, 3> stiffness = stiffness_of(samples, pivot);
  return std::sqrt(2 * stiffness(2, 2) / (stiffness(0, 0) + stiffness(1, 1) + 1e-9));
}

Layer add_layer(Model& model, const std::vector<Sample>& samples, Point pivot, float mean,
                float least_seen_share) {
  const auto count = static_cast<int>(samples.size());
  Layer layer{.first_block = static_cast<int>(model.samples.size()),
              .blocks = divide_up(count, samples_in_block),
              .least_seen = least_seen_share * static_cast<float>(count),
              .contrast = static_cast<float>(detail_of(samples))};
  SampleBlock unseen{};
  unseen.x.fill(1e6F);  // What pads the last block falls outside any scene.
  model.samples.resize(model.samples.size() + layer.blocks, unseen);
  for (int index = 0; index < count; ++index) {
    const Sample& sample = samples[index];
    SampleBlock& block = model.samples[layer.first_block + index / samples_in_block];
    const int lane = index % samples_in_block;
    block.x[lane] = static_cast<float>(sample.place.x - pivot.x);
    block.y[lane] = static_cast<float>(sample.place.y - pivot.y);
    block.grey[lane] = sample.grey - mean;
    block.slope_x[lane] = sample.slope_x;
    block.slope_y[lane] = sample.slope_y;
    block.steepness[lane] = static_cast<float>(length({sample.slope_x, sample.slope_y}));
    block.curvature[lane] = sample.curvature;
    layer.radius = std::max({layer.radius, std::abs(block.x[lane]), std::abs(block.y[lane])});
  }
  return layer;
}

void add_layers(Model& model, PatchModel& patch, const Pyramid& reference, int finest,
                float least_seen_share) {
  float mean = 0;
  for (int level = patch.layers.coarsest; level >= finest; --level) {
    const std::vector<Sample> samples = samples_of(reference, patch.rect, level);
    if (level == patch.layers.coarsest) {
      for (const Sample& sample : samples) {
        mean += sample.grey / static_cast<float>(samples.size());
      }
    }
    // The spline does not reach a level's outer pixel and a half, which on the coarsest level can
    // be a quarter of a patch that lies in the scene's corner.
    const float share = least_seen_share * (level == patch.layers.coarsest ? 0.75F : 1);
    patch.layers.layers[level] =
        add_layer(model, samples, point_at_level(patch.pivot, level), mean, share);
  }
  model.levels = std::max(model.levels, patch.layers.coarsest + 1);
}

/// Fine texture vanishes on coarse levels, so such a patch is searched on a finer one.
int level_with_detail(const Pyramid& reference, Rect rect) {
  const int coarsest = coarsest_level_for(rect);
  const int finest = std::max(coarsest - 2, 0);
  const double wanted = std::max(0.2 * detail_of(samples_of(reference, rect, finest)), 1.0);
  int level = coarsest;
  while (level > finest && detail_of(samples_of(reference, rect, level)) < wanted) {
    --level;
  }
  return level;
}

}  // namespace

int coarsest_level_for(Rect patch) {
  // Fewer pixels than this match too many places by chance.
  constexpr int least_area = 100;
  constexpr int least_side = 4;
  int level = 0;
  while (level + 2 < most_levels && patch.area() >> (2 * level + 2) >= least_area &&
         patch.shorter_side() >> (level + 1) >= least_side) {
    ++level;
  }
  return level;
}

void add_patch(Model& model, const Pyramid& reference, Rect rect, double max_angle) {
  // On level 0 a camera's noise would pass for detail.
  require_detail(samples_of(reference, rect, std::min(coarsest_level_for(rect), 1)), rect);
  PatchModel patch{.rect = rect};
  const int coarsest = level_with_detail(reference, rect);
  patch.layers.coarsest = coarsest;
  // Noise and a change of focus weigh most on level 0, so only small patches are judged there.
  patch.layers.judged = std::max(coarsest - 2, std::min(patch.screened(), 1));

  const int judged = patch.layers.judged;
  const std::vector<Sample> samples = samples_of(reference, rect, judged);
  patch.pivot = pivot_of(samples, rect, judged);
  add_layers(model, patch, reference, 0, 0.7F);
  const double lever =
      lever_of(samples_of(reference, rect, coarsest), point_at_level(patch.pivot, coarsest));
  patch.probe = make_probe(reference[coarsest], patch, lever, max_angle);
  model.patches.push_back(std::move(patch));
  ++model.marked;
}

int add_area(Model& model, const Pyramid& reference, Rect rect, int judged) {
  PatchModel area{.rect = rect, .pivot = rect.centre()};
  area.layers.coarsest = std::min(judged + 1, model.levels - 1);
  area.layers.judged = judged;
  add_layers(model, area, reference, judged, 0.1F);
  model.patches.push_back(std::move(area));
  return static_cast<int>(model.patches.size()) - 1;
}

float smooth_grey(Picture picture, Point place) {
  const int left = static_cast<int>(std::floor(place.x));
  const int top = static_cast<int>(std::floor(place.y));
  std::array<std::uint32_t, 4> rows{};
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 4; ++column) {
      rows[row] |= static_cast<std::uint32_t>(picture.at(left + column - 1, top + row - 1))
                   << (8 * column);
    }
  }
  return spline(rows, static_cast<float>(place.x - left), static_cast<float>(place.y - top));
}

}  // namespace twinbench::alignment
