#include <opencv2/dnn.hpp>

#include "algorithms/common/host_device.hpp"
#include "algorithms/common/parallel.hpp"
#include "bench/suites/convcache/peers.hpp"

namespace twinbench::suites {
namespace {

/// Writes a frame as floats, channels first, with OpenCV's SIMD on all cores.
void write_input(const Network& network, const std::uint8_t* frame, float* planes) {
  const Shape shape = network.input;
  constexpr int band = 16;
  parallel_for_each(divide_up(shape.height, band), [&](std::size_t index) {
    const int top = static_cast<int>(index) * band;
    const cv::Size size(shape.width, std::min(band, shape.height - top));
    const std::ptrdiff_t first = std::ptrdiff_t{top} * shape.width;
    std::vector<cv::Mat> channels;
    cv::split(cv::Mat(size, CV_8UC(shape.channels),
                      const_cast<std::uint8_t*>(frame + first * shape.channels)),
              channels);
    for (std::ptrdiff_t channel = 0; channel < shape.channels; ++channel) {
      channels[channel].convertTo(cv::Mat(size, CV_32F, planes + channel * shape.pixels() + first),
                                  CV_32F, network.scale[channel],
                                  -network.mean[channel] * network.scale[channel]);
    }
  });
}

cv::Mat blob_of(const std::vector<double>& values, const std::vector<int>& shape) {
  cv::Mat blob;
  cv::Mat(values).reshape(1, shape).convertTo(blob, CV_32F);
  return blob;
}

class OpenCvRunner final : public convcache::Runner {
 public:
  explicit OpenCvRunner(const Network& network)
      : network_(network),
        input_({1, network.input.channels, network.input.height, network.input.width}, CV_32F) {
    for (const Layer& layer : network.layers) {
      cv::dnn::LayerParams parameters;
      for (const auto& [suffix, window] :
           {std::pair("_h", layer.down), std::pair("_w", layer.across)}) {
        parameters.set(std::string("kernel") + suffix, window.size);
        parameters.set(std::string("stride") + suffix, window.stride);
        parameters.set(std::string("dilation") + suffix, window.dilation);
        parameters.set(std::string("pad") + suffix, window.before);
      }
      parameters.set("num_output", layer.shape.channels);
      parameters.blobs = {blob_of(layer.weights, {layer.shape.channels, layer.inputs_in_group(),
                                                  layer.down.size, layer.across.size}),
                          blob_of(layer.bias, {layer.shape.channels, 1})};
      const std::string name = std::to_string(layer.inputs.front());
      net_.addLayerToPrev("convolution" + name, "Convolution", parameters);
      if (layer.activation != Activation()) {
        cv::dnn::LayerParams none;
        net_.addLayerToPrev("relu" + name, "ReLU", none);
      }
    }
  }

  void run(Stream /*stream*/, const std::uint8_t* frame, float /*threshold*/) override {
    write_input(network_, frame, input_.ptr<float>());
    net_.setInput(input_);
    output_ = net_.forward();
  }

  void export_output(Stream /*stream*/, int /*output*/, void* values) override {
    std::copy_n(output_.ptr<float>(), output_.total(), static_cast<float*>(values));
  }

 private:
  Network network_;
  cv::dnn::Net net_;
  cv::Mat input_;
  cv::Mat output_;
};

}  // namespace

extern "C" convcache::Runner* twinbench_make_runner(const Network& network) {
  return new OpenCvRunner(network);
}

}  // namespace twinbench::suites
