#include "algorithms/common/network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/host_device.hpp"

namespace twinbench {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw BadInput(otherwise);
  }
}

Shape convolved(const Layer& layer, Shape input) {
  const auto channels = std::ssize(layer.bias);
  require(layer.groups > 0 && input.channels % layer.groups == 0 && channels % layer.groups == 0,
          "its groups do not divide its channels");
  const Shape shape =
      checked_shape(channels, layer.down.places(input.height), layer.across.places(input.width));
  require(std::ssize(layer.weights) / channels / layer.down.size / layer.across.size ==
              input.channels / layer.groups,
          "its weights do not fit its input's channels");
  return shape;
}

}  // namespace

void Window::validate() const {
  constexpr int largest = 1 << 14;
  require(std::min({size, stride, dilation}) >= 1 && std::min(before, after) >= 0 &&
              std::max({size, stride, dilation, before, after}) <= largest,
          "a window's size, stride, dilation or padding is out of range");
}

int Window::places(int length, bool round_up) const {
  validate();
  const int room = length + before + after - extent();
  if (room < 0) {
    throw BadInput(fmt::format("a window of {} does not fit an input of {}", extent(), length));
  }
  const int count = (round_up ? divide_up(room, stride) : room / stride) + 1;
  // No window starts in the padding at the end for rounding's sake.
  return round_up && source(count - 1) >= length ? count - 1 : count;
}

Shape checked_shape(std::int64_t channels, std::int64_t height, std::int64_t width) {
  // Channels may be padded to sixteen, and every index must still fit an int.
  constexpr double most_values = 1 << 30;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  if (std::min({channels, height, width}) < 1 ||
      std::max(real(channels), 16.0) * real(height) * real(width) > most_values) {
    throw BadInput(fmt::format(
        "a tensor of {}x{}x{} is empty, or past the limit of 2^30 values or 2^26 pixels", channels,
        height, width));
  }
  return {static_cast<int>(channels), static_cast<int>(height), static_cast<int>(width)};
}

Network::Network(Shape frame) : input(checked_shape(frame.channels, frame.height, frame.width)) {
  if (frame.channels > 4) {
    throw BadInput(
        fmt::format("the input has {} channels, but a frame has 1 to 4", frame.channels));
  }
  mean.assign(frame.channels, 0);
  scale.assign(frame.channels, 1);
}

double Network::multiplications() const {
  double sum = 0;
  for (const Layer& layer : layers) {
    sum += static_cast<double>(layer.weights.size()) * layer.shape.pixels();
  }
  return sum;
}

int Network::add(Layer layer) {
  require(!layer.inputs.empty(), "it has no input");
  const Shape first = shape_of(layer.inputs.front());
  if (layer.operation == Operation::convolution) {
    layer.shape = convolved(layer, first);
  } else if (layer.operation == Operation::add) {
    require(layer.inputs.size() == 2 && shape_of(layer.inputs.back()) == first,
            "its inputs differ in shape");
    layer.shape = first;
  } else if (layer.operation == Operation::concat) {
    std::int64_t channels = 0;
    for (const int tensor : layer.inputs) {
      const Shape shape = shape_of(tensor);
      require(shape.height == first.height && shape.width == first.width,
              "its inputs differ in size");
      channels += shape.channels;
    }
    layer.shape = checked_shape(channels, first.height, first.width);
  }
  require(layer.activation.slopes.empty() ||
              std::ssize(layer.activation.slopes) == layer.shape.channels,
          "its slopes do not fit its channels");
  layers.push_back(std::move(layer));
  return last();
}

int Network::add_elementwise(int tensor, std::vector<double> scales, std::vector<double> shifts,
                             Activation activation) {
  return add({.inputs = {tensor},
              .groups = shape_of(tensor).channels,
              .weights = std::move(scales),
              .bias = std::move(shifts),
              .activation = std::move(activation)});
}

int Network::add_activation(int tensor, Activation activation) {
  const int channels = shape_of(tensor).channels;
  return add_elementwise(tensor, std::vector(channels, 1.0), std::vector(channels, 0.0),
                         std::move(activation));
}

void Network::add_output(int tensor) {
  const Shape shape = shape_of(tensor);
  const std::vector dimensions{shape.channels, shape.height, shape.width};
  outputs.push_back({"output", tensor, {dimensions.begin(), dimensions.end()}});
}

}  // namespace twinbench
