#include "algorithms/convcache/published.hpp"

#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/factories.hpp"

namespace twinbench::convcache {
namespace {

/// With channels first, a reshape moves nothing.
bool is_reshape(const Layer& layer) {
  return layer.operation == Operation::gather && layer.inputs.size() == 1 &&
         layer.activation == Activation() && std::ranges::is_sorted(layer.sources) &&
         layer.sources.back() == layer.shape.size() - 1;
}

class CpuCached final : public Runner {
 public:
  CpuCached(const Network& network, Precision precision)
      : published_(fuse(network), precision, Device::cpu, true) {}

  void reset() override { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) override {
    const Tensor<double>& input = published_.program.tensors.front();
    run_stage(stream, "input", [&] {
      for (int index = 0; index < input.shape.size(); ++index) {
        take_byte(input, published_.normalise, frame, index, fresh_ ? 0 : threshold);
      }
    });
    run_stage(stream, "layers", [&] {
      for (const PublishedLayer& layer : published_.layers) {
        run_layer(layer);
      }
    });
    fresh_ = false;
  }

  void export_output(Stream /*stream*/, int output, void* values) override {
    const Tensor<double>& tensor = published_.program.output(output);
    std::copy_n(tensor.data, tensor.shape.size(), static_cast<double*>(values));
  }

 private:
  void run_layer(const PublishedLayer layer) const {
    const int inputs = layer.step.input.shape.size();
    const int outputs = layer.step.output.shape.size();
    if (fresh_) {
      std::fill_n(layer.last_input, inputs, 0);
      for (int index = 0; index < outputs; ++index) {
        layer.clear(index);
      }
    }
    for (int index = 0; index < inputs; ++index) {
      layer.scatter(index, [](double& sum, double amount) { sum += amount; });
    }
    for (int index = 0; layer.has_activation() && index < outputs; ++index) {
      layer.activate(index);
    }
  }

  PublishedProgram published_;
  bool fresh_ = true;
};

}  // namespace

PublishedProgram::PublishedProgram(const Network& network, Precision precision, Device device,
                                   bool caches)
    : program(network, device), normalise(network) {
  if (precision != Precision::fp64) {
    throw BadInput("the published forms work in fp64 only");
  }
  for (int index = 0; index < network.last(); ++index) {
    const Layer& layer = network.layers[index];
    Step<double> step = program.steps[index];
    step.input = program.tensors[layer.inputs.front()];
    if (is_reshape(layer)) {
      program.tensors[index + 1].data = step.input.data;
      continue;
    }
    if (layer.operation != Operation::convolution) {
      throw BadInput("the published forms have only convolutions and fully connected layers");
    }
    step.weights = program.arena.add<double>(layer.weights);
    const bool own_sums = caches && layer.activation != Activation();
    layers.push_back(
        {step, program.arena.zeros<double>(caches ? step.input.shape.size() : 0),
         own_sums ? program.arena.zeros<double>(layer.shape.size()) : step.output.data});
  }
}

std::unique_ptr<Runner> make_cpu_cached(const Network& network, Precision precision) {
  return std::make_unique<CpuCached>(network, precision);
}

}  // namespace twinbench::convcache
