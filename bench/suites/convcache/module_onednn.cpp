// oneDNN's own choice of layouts is not always its fastest for few channels, so channels last is
// timed beside it, and the faster is kept.

#include <algorithm>
#include <cmath>
#include <oneapi/dnnl/dnnl.hpp>

#include "algorithms/common/stopwatch.hpp"
#include "bench/suites/convcache/peers.hpp"

namespace twinbench::suites {
namespace {

using dnnl::memory;
using Layout = memory::format_tag;

memory::desc floats(const memory::dims& dimensions, Layout layout) {
  return {dimensions, memory::data_type::f32, layout};
}
memory::dims dimensions_of(Shape shape) { return {1, shape.channels, shape.height, shape.width}; }

class OneDnnRunner final : public convcache::Runner {
 public:
  OneDnnRunner(const Network& network, Layout layout)
      : dimensions_(dimensions_of(network.input)),
        frame_({dimensions_, memory::data_type::u8, Layout::nhwc}, engine_, nullptr),
        last_(frame_) {
    if (network.mean != std::vector<double>(network.mean.size()) ||
        std::ranges::count(network.scale, network.scale[0]) != network.input.channels) {
      throw BadInput(
          "this peer is set up only for inputs that are all scaled alike, and not shifted");
    }
    for (Layer layer : network.layers) {
      // Bytes then go in as they are, by oneDNN's own reorder.
      for (double& weight : layer.weights) {
        weight *= layer.inputs.front() == 0 ? network.scale[0] : 1;
      }
      add_convolution(layer, layout);
    }
  }

  void run(Stream /*stream*/, const std::uint8_t* frame, float /*threshold*/) override {
    frame_.set_data_handle(const_cast<std::uint8_t*>(frame));
    for (const auto& [primitive, arguments] : steps_) {
      primitive.execute(stream_, arguments);
    }
    stream_.wait();
  }

  void export_output(Stream /*stream*/, int /*output*/, void* values) override {
    memory target(floats(dimensions_, Layout::nchw), engine_, values);
    dnnl::reorder(last_, target).execute(stream_, last_, target);
    stream_.wait();
  }

  [[nodiscard]] double seconds_on(const std::uint8_t* frame) {
    double best = HUGE_VAL;
    for (int trial = 0; trial < 4; ++trial) {
      const WallClock clock;
      run({}, frame, 0);
      best = std::min(best, clock.seconds());
    }
    return best;
  }

 private:
  memory constant(const std::vector<double>& values, const memory::desc& plain,
                  const memory::desc& wanted) {
    std::vector<float> narrowed(values.begin(), values.end());
    memory source(plain, engine_, narrowed.data());
    memory target(wanted, engine_);
    dnnl::reorder(source, target).execute(stream_, source, target);
    stream_.wait();
    return target;
  }

  void add_convolution(const Layer& layer, Layout layout) {
    const memory::dims filter{layer.shape.channels, layer.inputs_in_group(), layer.down.size,
                              layer.across.size};
    const memory::desc bias = floats({layer.shape.channels}, Layout::x);
    const memory::dims padding{layer.down.before, layer.across.before};
    const memory::desc source = floats(dimensions_, layout);
    dimensions_ = dimensions_of(layer.shape);
    const memory::dims strides{layer.down.stride, layer.across.stride};
    const memory::dims gaps{layer.down.dilation - 1, layer.across.dilation - 1};
    dnnl::post_ops relu;
    dnnl::primitive_attr attributes;
#if DNNL_VERSION_MAJOR >= 3
    relu.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
#else
    relu.append_eltwise(1, dnnl::algorithm::eltwise_relu, 0, 0);
#endif
    if (layer.activation != Activation()) {
      attributes.set_post_ops(relu);
    }
    const auto plan_for = [&](const auto&... job) {
#if DNNL_VERSION_MAJOR >= 3
      return dnnl::convolution_forward::primitive_desc(engine_, job..., attributes);
#else
      return dnnl::convolution_forward::primitive_desc(dnnl::convolution_forward::desc(job...),
                                                       attributes, engine_);
#endif
    };
    const auto plan =
        plan_for(dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_auto, source,
                 floats(filter, Layout::any), bias, floats(dimensions_, layout), strides, gaps,
                 padding, padding);
    if (plan.src_desc() != last_.get_desc()) {
      const memory reordered(plan.src_desc(), engine_);
      steps_.push_back(
          {dnnl::reorder(last_, reordered), {{DNNL_ARG_FROM, last_}, {DNNL_ARG_TO, reordered}}});
      last_ = reordered;
    }
    const memory output(plan.dst_desc(), engine_);
    steps_.push_back({dnnl::convolution_forward(plan),
                      {{DNNL_ARG_SRC, last_},
                       {DNNL_ARG_WEIGHTS,
                        constant(layer.weights, floats(filter, Layout::oihw), plan.weights_desc())},
                       {DNNL_ARG_BIAS, constant(layer.bias, bias, bias)},
                       {DNNL_ARG_DST, output}}});
    last_ = output;
  }

  struct Step {
    dnnl::primitive primitive;
    std::unordered_map<int, memory> arguments;
  };

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
  memory::dims dimensions_;
  memory frame_;
  memory last_;
  std::vector<Step> steps_;
};

}  // namespace

extern "C" convcache::Runner* twinbench_make_runner(const Network& network) {
  const std::vector<std::uint8_t> frame(network.input.size(), 100);
  auto own_choice = std::make_unique<OneDnnRunner>(network, Layout::any);
  auto channels_last = std::make_unique<OneDnnRunner>(network, Layout::nhwc);
  return (own_choice->seconds_on(frame.data()) < channels_last->seconds_on(frame.data())
              ? own_choice
              : channels_last)
      .release();
}

}  // namespace twinbench::suites
