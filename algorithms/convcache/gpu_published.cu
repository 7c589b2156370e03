// The original's two GPU forms, in doubles.

#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/gpu_launch.cuh"
#include "algorithms/convcache/published.hpp"

namespace twinbench::convcache {
namespace {

struct TakeByte {
  Tensor<double> input;
  Normaliser<double> normalise;
  const std::uint8_t* frame;
  float threshold;
  __device__ void operator()(int index) const {
    take_byte(input, normalise, frame, index, threshold);
  }
};

struct Convolve {
  Step<double> step;

  __device__ void operator()(int index) const {
    const Shape out = step.output.shape;
    const int channel = index / out.pixels();
    const int y = index % out.pixels() / out.width;
    const int x = index % out.width;
    const int inputs = step.input.shape.channels / step.groups;
    const int first = channel / (out.channels / step.groups) * inputs;
    const double* weight = step.weights + static_cast<std::size_t>(channel) * inputs *
                                              step.down.size * step.across.size;
    double sum = step.bias[channel];
    for (int source = first; source < first + inputs; ++source) {
      for (int row = 0; row < step.down.size; ++row) {
        for (int column = 0; column < step.across.size; ++column, ++weight) {
          const int in_y = step.down.source(y, row);
          const int in_x = step.across.source(x, column);
          if (step.input.holds(in_y, in_x)) {
            sum += *weight * step.input.at(source, in_y, in_x);
          }
        }
      }
    }
    step.store(channel, index % out.pixels(), sum);
  }
};

struct Clear {
  PublishedLayer layer;
  __device__ void operator()(int index) const { layer.clear(index); }
};

struct Scatter {
  PublishedLayer layer;
  __device__ void operator()(int index) const {
    layer.scatter(index, [](double& sum, double amount) { atomicAdd(&sum, amount); });
  }
};

struct Activate {
  PublishedLayer layer;
  __device__ void operator()(int index) const { layer.activate(index); }
};

class GpuPublished final : public Runner {
 public:
  GpuPublished(const Network& network, Precision precision, bool caches)
      : published_(fuse(network), precision, Device::gpu, caches), caches_(caches) {}

  void reset() override { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) override {
    const Tensor<double>& input = published_.program.tensors.front();
    run_stage(stream, "input", [&] {
      for_each_index(
          stream, input.shape.size(),
          TakeByte{input, published_.normalise, frame, fresh_ || !caches_ ? 0 : threshold});
    });
    run_stage(stream, "layers", [&] {
      for (const PublishedLayer& layer : published_.layers) {
        run_layer(stream, layer);
      }
    });
    check_launch("a published layer");
    fresh_ = false;
  }

  void export_output(Stream stream, int output, void* values) override {
    const Tensor<double>& tensor = published_.program.output(output);
    gpu::copy(stream.handle, values, tensor.data, tensor.shape.size() * sizeof(double));
  }

 private:
  void run_layer(Stream stream, const PublishedLayer& layer) const {
    const int inputs = layer.step.input.shape.size();
    const int outputs = layer.step.output.shape.size();
    if (!caches_) {
      for_each_index(stream, outputs, Convolve{layer.step});
      return;
    }
    if (fresh_) {
      gpu::fill(stream.handle, layer.last_input, 0, inputs * sizeof(double));
      for_each_index(stream, outputs, Clear{layer});
    }
    for_each_index(stream, inputs, Scatter{layer});
    if (layer.has_activation()) {
      for_each_index(stream, outputs, Activate{layer});
    }
  }

  PublishedProgram published_;
  bool caches_;
  bool fresh_ = true;
};

}  // namespace

std::unique_ptr<Runner> make_gpu_plain(const Network& network, Precision precision) {
  return std::make_unique<GpuPublished>(network, precision, false);
}

std::unique_ptr<Runner> make_gpu_cached(const Network& network, Precision precision) {
  return std::make_unique<GpuPublished>(network, precision, true);
}

}  // namespace twinbench::convcache
