// The network is set up in each likely layout, with the fastest engine for each layer, and the
// fastest of those is kept. A layer is fused unless it is quicker with a separate pass for its bias
// and activation.

#include <cuda_fp16.h>

#include <optional>

#include "algorithms/common/cuda_graph.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/gpu_launch.cuh"
#include "algorithms/convcache/program.hpp"
#include "bench/suites/convcache/cudnn_layer.hpp"
#include "bench/suites/convcache/peers.hpp"

namespace twinbench::suites {
namespace {

using convcache::for_each_index;
using convcache::Precision;
using convcache::Sum;

template <typename T>
struct Laid {
  T* data;
  Shape shape;  ///< Padded.
  CudnnLayout layout;

  __device__ T& at(int channel, int pixel) const {
    return data[layout.index(shape, channel, pixel)];
  }
};

template <typename T>
struct TakePixel {
  const std::uint8_t* frame;
  int channels;
  convcache::Normaliser<Sum<T>> normalise;
  Laid<T> input;

  __device__ void operator()(int pixel) const {
    for (int channel = 0; channel < channels; ++channel) {
      input.at(channel, pixel) =
          static_cast<T>(normalise(frame[pixel * channels + channel], channel));
    }
  }
};

template <typename T>
struct AddBias {
  Laid<T> tensor;
  const T* bias;
  Sum<T> low;

  __device__ void operator()(int index) const {
    const int channel =
        tensor.layout.channels_last ? index % tensor.shape.channels : index / tensor.shape.pixels();
    tensor.data[index] = static_cast<T>(std::max(
        static_cast<Sum<T>>(tensor.data[index]) + static_cast<Sum<T>>(bias[channel]), low));
  }
};

template <typename T>
struct Export {
  Laid<T> tensor;
  Sum<T>* values;

  __device__ void operator()(int index) const {
    values[index] = static_cast<Sum<T>>(
        tensor.at(index / tensor.shape.pixels(), index % tensor.shape.pixels()));
  }
};

template <typename T>
class CudnnRunner final : public convcache::Runner {
 public:
  CudnnRunner(const Network& network, Precision precision, CudnnLayout layout)
      : normalise_(network),
        channels_(network.input.channels),
        outputs_(network.shape_of(network.last()).size()) {
    const auto add_tensor = [&](Shape shape) {
      tensors_.push_back(
          {arena_.zeros<T>(layout.padded(shape).size()), layout.padded(shape), layout});
    };
    add_tensor(network.input);
    // Tensor cores draw less power on zeros, which would make every engine look faster than it is.
    gpu::fill(nullptr, tensors_.front().data, 0x35, tensors_.front().shape.size() * sizeof(T));
    for (const Layer& layer : network.layers) {
      add_tensor(layer.shape);
      add_layer(layer, network.shape_of(layer.inputs.front()), precision);
    }
    gpu::synchronize_device();
  }

  [[nodiscard]] double seconds() const { return seconds_; }

  void run(Stream stream, const std::uint8_t* frame, float /*threshold*/) override {
    run_stage(stream, "input", [&] {
      for_each_index(stream, tensors_.front().shape.pixels(),
                     TakePixel<T>{frame, channels_, normalise_, tensors_.front()});
    });
    if (!graph_) {
      graph_.emplace([&](Stream captured) {
        for (const auto& launch : launches_) {
          launch(captured);
        }
      });
    }
    run_stage(stream, "layers", [&] { graph_->launch(stream); });
  }

  void export_output(Stream stream, int /*output*/, void* values) override {
    for_each_index(stream, outputs_, Export<T>{tensors_.back(), static_cast<Sum<T>*>(values)});
  }

 private:
  void add_layer(const Layer& layer, Shape input, Precision precision) {
    const Laid<T>& from = tensors_[tensors_.size() - 2];
    const Laid<T> to = tensors_.back();
    const Shape filter{from.shape.channels, layer.down.size, layer.across.size};
    std::vector<double> weights(static_cast<std::size_t>(to.shape.channels) * filter.size());
    for (int index = 0; index < std::ssize(layer.weights); ++index) {
      const int row = index / layer.taps();
      weights[row / input.channels * filter.size() +
              to.layout.index(filter, row % input.channels, index % layer.taps())] =
          layer.weights[index];
    }
    std::vector<double> padded_bias = layer.bias;
    padded_bias.resize(to.shape.channels);
    T* const bias = arena_.add<T>(padded_bias);
    const CudnnBuffers buffers{from.data, arena_.add<T>(weights), bias, to.data};

    std::function<void(Stream)> best =
        tune_cudnn_layer(layer, input, precision, to.layout, true, buffers);
    double seconds = best ? seconds_of(best) : HUGE_VAL;
    if (layer.activation != Activation() ||
        std::ranges::count(layer.bias, 0.0) != layer.shape.channels) {
      if (const auto alone = tune_cudnn_layer(layer, input, precision, to.layout, false, buffers)) {
        const auto unfused =
            [alone, finish = AddBias<T>{to, bias, static_cast<Sum<T>>(layer.activation.low)}](
                Stream stream) {
              alone(stream);
              for_each_index(stream, finish.tensor.shape.size(), finish);
            };
        if (const double own = seconds_of(unfused); own < seconds) {
          seconds = own;
          best = unfused;
        }
      }
    }
    seconds_ += seconds;
    launches_.push_back(best);
  }

  convcache::Arena arena_{Device::gpu};
  convcache::Normaliser<Sum<T>> normalise_;
  int channels_;
  int outputs_;
  std::vector<Laid<T>> tensors_;
  std::vector<std::function<void(Stream)>> launches_;
  std::optional<CudaGraph> graph_;
  double seconds_ = 0;
};

template <typename T>
std::unique_ptr<convcache::Runner> fastest_of(const Network& network, Precision precision,
                                              const std::vector<CudnnLayout>& layouts) {
  std::unique_ptr<CudnnRunner<T>> best;
  for (const CudnnLayout layout : layouts) {
    auto runner = std::make_unique<CudnnRunner<T>>(network, precision, layout);
    if (runner->seconds() < (best ? best->seconds() : HUGE_VAL)) {
      best = std::move(runner);
    }
  }
  if (!best) {
    throw BadInput("cuDNN has no engine for one of the layers");
  }
  return best;
}

}  // namespace

std::unique_ptr<convcache::Runner> make_cudnn_runner(const Network& network, Precision precision) {
  if (precision == Precision::fp16) {
    return fastest_of<__half>(network, precision, {{true, 8}, {true, 4}});
  }
  const std::vector<CudnnLayout> layouts{{false, 1}, {true, 1}, {true, 4}};
  return precision == Precision::fp64 ? fastest_of<double>(network, precision, layouts)
                                      : fastest_of<float>(network, precision, layouts);
}

}  // namespace twinbench::suites
