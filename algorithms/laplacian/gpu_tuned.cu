// The published form is bound by its one-byte loads. Here a block stages a tile in shared memory
// with 16-byte loads, and a thread makes 16 values a row from packed sums, at about ten
// instructions a value. That leaves the kernel bound by memory, as a copy is.

#include "algorithms/common/stage.hpp"
#include "algorithms/laplacian/factories.hpp"
#include "algorithms/laplacian/tile_filter.cuh"
#include "algorithms/laplacian/tile_kernel.cuh"
#include "algorithms/laplacian/tile_sources.cuh"

namespace twinbench::laplacian {
namespace {

class Tuned final : public Filter {
 public:
  using Filter::Filter;

 private:
  void filter(Stream stream, const std::uint8_t* input, void* output, int frames) override {
    run_stage(stream, "filter", [&] {
      with_samples(parameters().result, output, [&](auto* samples) {
        launch_tiles(stream, RgbSource{parameters().input}, operation_, input, samples, frames);
      });
    });
  }

  TileFilter operation_{weights_for(parameters().sigma)};
};

}  // namespace

std::unique_ptr<Filter> make_gpu_tiles(const Parameters& parameters) {
  return with_conversion(construct<Tuned>, parameters);
}

std::unique_ptr<Filter> make_gpu_tuned(const Parameters& parameters) {
  // A few large tiles leave most of the GPU idle, and a thin frame most of each tile. One thread a
  // pixel does neither.
  const FrameFormat& format = parameters.input;
  const std::size_t tiled_pixels = std::size_t{tile_width} * tile_height *
                                   divide_up(format.width, tile_width) *
                                   divide_up(format.height, tile_height);
  const bool aligned = channels * format.width % lane_values == 0;
  const bool few = format.pixels() * parameters.max_frames < (aligned ? 200'000U : 500'000U);
  return few || tiled_pixels > 8 * format.pixels() ? make_gpu_interleaved(parameters)
                                                   : make_gpu_tiles(parameters);
}

}  // namespace twinbench::laplacian
