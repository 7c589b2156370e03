// gpu-tuned, with YUV converted on the way into the tile. The RGB frame never exists in global
// memory, so a pixel moves 4.5 bytes instead of 10.5.

#include "algorithms/common/stage.hpp"
#include "algorithms/laplacian/factories.hpp"
#include "algorithms/laplacian/tile_filter.cuh"
#include "algorithms/laplacian/tile_kernel.cuh"
#include "algorithms/laplacian/tile_sources.cuh"

namespace twinbench::laplacian {
namespace {

class Fused final : public Filter {
 public:
  using Filter::Filter;

 private:
  void filter(Stream stream, const std::uint8_t* input, void* output, int frames) override {
    run_stage(stream, "convert and filter", [&] {
      with_yuv_source(parameters().input, [&](auto source) {
        with_samples(parameters().result, output, [&](auto* samples) {
          launch_tiles(stream, source, operation_, input, samples, frames);
        });
      });
    });
  }

  TileFilter operation_{weights_for(parameters().sigma)};
};

}  // namespace

std::unique_ptr<Filter> make_gpu_fused(const Parameters& parameters) {
  return parameters.input.is_yuv() ? construct<Fused>(parameters) : make_gpu_tiles(parameters);
}

}  // namespace twinbench::laplacian
