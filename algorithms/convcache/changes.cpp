#include "algorithms/convcache/changes.hpp"

#include "algorithms/convcache/program.hpp"

namespace twinbench::convcache {
namespace {

using Reaches = std::vector<Reach>;

Reach joined(const Reaches& reaches, int first, int end) {
  Reach all;
  for (int index = std::max(first, 0); index < std::min<std::ptrdiff_t>(end, std::ssize(reaches));
       ++index) {
    all.include(reaches[index]);
  }
  return all;
}

/// The cells that each row, or each column, of each tensor can see.
std::vector<Reaches> reaches_along(const Network& network, int Shape::* length,
                                   Window Layer::* window, std::vector<Blend> Layer::* blends,
                                   PatchSide patch_side) {
  std::vector<Reaches> tensors(1);
  for (int pixel = 0; pixel < network.input.*length; ++pixel) {
    tensors[0].push_back({cell_of(pixel), cell_of(pixel)});
  }
  const Reach everything = joined(tensors[0], 0, network.input.*length);
  for (const Layer& layer : network.layers) {
    if (is_whole(layer, network.shape_of(layer.inputs.front()))) {
      tensors.emplace_back(layer.shape.*length, everything);
      continue;
    }
    Reaches own(layer.shape.*length);
    const int side = patch_side(layer);
    for (int place = 0; place < std::ssize(own); ++place) {
      const int patch = place / side * side;
      int first = (layer.*window).source(patch);
      int end = (layer.*window).source(patch + side - 1) + (layer.*window).extent();
      if (layer.operation == Operation::resize) {
        first = (layer.*blends)[place].first;
        end = (layer.*blends)[place].second + 1;
      }
      for (const int input : layer.inputs) {
        own[place].include(joined(tensors[input], first, end));
      }
    }
    tensors.push_back(std::move(own));
  }
  return tensors;
}

Reaches in_tiles(const Reaches& reaches, int side) {
  Reaches tiles;
  for (int first = 0; first < std::ssize(reaches); first += side) {
    tiles.push_back(joined(reaches, first, first + side));
  }
  return tiles;
}

}  // namespace

std::vector<TileReach> tile_reaches(const Network& network, int tile_width, int tile_height,
                                    PatchSide patch_side) {
  const std::vector<Reaches> rows =
      reaches_along(network, &Shape::height, &Layer::down, &Layer::rows, patch_side);
  const std::vector<Reaches> columns =
      reaches_along(network, &Shape::width, &Layer::across, &Layer::columns, patch_side);
  std::vector<TileReach> tensors(rows.size());
  std::ranges::transform(
      rows, columns, tensors.begin(), [&](const Reaches& down, const Reaches& across) {
        return TileReach{in_tiles(down, tile_height), in_tiles(across, tile_width)};
      });
  return tensors;
}

ActivityMap::ActivityMap(const Network& network, PatchSide patch_side)
    : pitch_(cells_over(network.input.width)) {
  int shown = std::min(network.last(), 1);
  for (int tensor = 1; tensor <= network.last(); ++tensor) {
    const Layer& layer = network.layers[tensor - 1];
    if (is_whole(layer, network.shape_of(layer.inputs.front()))) {
      break;
    }
    shown = 2 * layer.shape.width >= network.input.width ? tensor : shown;
  }
  reach_ = tile_reaches(network, 16, 16, patch_side)[shown];
}

Activity ActivityMap::of(std::span<const std::uint8_t> cells) const {
  Activity activity{
      static_cast<int>(reach_.columns.size()), static_cast<int>(reach_.rows.size()), {}};
  const bool any = std::ranges::count(cells, 1) > 0;
  for (const Reach rows : reach_.rows) {
    for (const Reach columns : reach_.columns) {
      activity.recomputed.push_back(sees_change(rows, columns, cells.data(), pitch_, any) ? 1 : 0);
    }
  }
  return activity;
}

}  // namespace twinbench::convcache
