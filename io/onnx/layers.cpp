#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/host_device.hpp"
#include "io/onnx/node.hpp"

namespace twinbench::io::onnx_import {
namespace {

Shape picture_shape(const Node& node) {
  require(node.input(0).rank() == 4 && node.input(0).dimensions[0] == 1,
          "its input must have a batch of 1, channels, height and width");
  return node.network.shape_of(node.tensor());
}

Value picture_from(const Node& node, Layer layer) {
  const int tensor = node.network.add(std::move(layer));
  const Shape shape = node.network.shape_of(tensor);
  return {{1, shape.channels, shape.height, shape.width}, tensor};
}

Layer sliding(const Node& node, Operation operation, const Integers& kernel) {
  const Shape input = picture_shape(node);
  const Integers strides = node.integers("strides", {1, 1});
  const Integers dilations = node.integers("dilations", {1, 1});
  const Integers pads = node.integers("pads", {0, 0, 0, 0});
  require(kernel.size() == 2 && strides.size() == 2 && dilations.size() == 2 && pads.size() == 4,
          "its window must have two axes");
  const std::string automatic = node.text("auto_pad", "NOTSET");
  const auto window_of = [&](int axis, int length) {
    Window window{static_cast<int>(kernel[axis]), static_cast<int>(strides[axis]),
                  static_cast<int>(dilations[axis]), static_cast<int>(pads[axis]),
                  static_cast<int>(pads[axis + 2])};
    window.validate();
    if (automatic.starts_with("SAME")) {
      const int padding = std::max(
          (divide_up(length, window.stride) - 1) * window.stride + window.extent() - length, 0);
      window.before = automatic == "SAME_UPPER" ? padding / 2 : padding - padding / 2;
      window.after = padding - window.before;
    }
    return window;
  };
  return {.operation = operation,
          .inputs = {node.tensor()},
          .down = window_of(0, input.height),
          .across = window_of(1, input.width)};
}

Value convolution(const Node& node) {
  const Integers& shape = node.input(1).dimensions;
  require(shape.size() == 4, "its weights must have four axes");
  Layer layer = sliding(node, Operation::convolution, {shape[2], shape[3]});
  layer.groups = static_cast<int>(std::clamp<std::int64_t>(node.integer("group", 1), 0, INT32_MAX));
  layer.weights = node.numbers(1);
  layer.bias = node.has_input(2) ? node.numbers(2) : std::vector<double>(shape[0]);
  require(std::ssize(layer.bias) == shape[0], "its bias does not fit its weights");
  return picture_from(node, std::move(layer));
}

Value pool(const Node& node) {
  const Shape input = picture_shape(node);
  Layer layer = sliding(
      node, node.type().ends_with("MaxPool") ? Operation::max_pool : Operation::average_pool,
      node.integers("kernel_shape", {input.height, input.width}));
  require(std::max(layer.down.before, layer.down.after) < layer.down.size &&
              std::max(layer.across.before, layer.across.after) < layer.across.size,
          "its padding must be smaller than its window");
  const bool round_up = node.integer("ceil_mode", 0) != 0;
  layer.shape = checked_shape(input.channels, layer.down.places(input.height, round_up),
                              layer.across.places(input.width, round_up));
  layer.counts_padding = node.integer("count_include_pad", 0) != 0;
  return picture_from(node, std::move(layer));
}

int channels_of(const Node& node, int index = 0) {
  return node.network.shape_of(node.tensor(index)).channels;
}

/// A constant that is broadcast over the tensor at `other`, as one number for each channel.
std::vector<double> per_channel(const Node& node, int index, int other = 0) {
  const std::vector<double>& numbers = node.numbers(index);
  const int channels = channels_of(node, other);
  if (numbers.size() == 1) {
    return std::vector(channels, numbers.front());
  }
  // Before opset 7 a broadcast named its axis, and PRelu's slopes were one plain list.
  const int trailing = node.input(other).rank() - node.input(index).rank();
  const std::int64_t first_axis =
      node.integer("axis", node.type() == "PRelu" && node.opset < 7 ? 1 : trailing);
  const Integers& dimensions = node.input(index).dimensions;
  require(first_axis >= 0 && first_axis <= 1 && 1 - first_axis < std::ssize(dimensions) &&
              dimensions[1 - first_axis] == channels && std::ssize(numbers) == channels &&
              node.input(other).dimensions[0] == 1,
          "its constant must be one number, or one for each channel");
  return numbers;
}

Value activation(const Node& node) {
  Activation activation{.sigmoid = node.type() == "Sigmoid"};
  const auto limit = [&](const char* name, int index, double otherwise) {
    require(!node.has_input(index) || node.numbers(index).size() == 1,
            "its limits must be single numbers");
    return node.has_input(index) ? node.numbers(index).front() : node.real(name, otherwise);
  };
  if (node.type() == "Relu") {
    activation.low = 0;
  } else if (node.type() == "LeakyRelu") {
    activation.slopes.assign(channels_of(node), node.real("alpha", 0.01F));
  } else if (node.type() == "PRelu") {
    activation.slopes = per_channel(node, 1);
  } else if (node.type() == "Clip") {
    activation.low = limit("min", 1, activation.low);
    activation.high = limit("max", 2, activation.high);
  }
  return {node.input(0).dimensions, node.network.add_activation(node.tensor(), activation)};
}

Value batch_norm(const Node& node) {
  require(node.integer("training_mode", 0) == 0, "it is in training mode");
  const std::size_t channels = channels_of(node);
  for (int index = 1; index <= 4; ++index) {
    require(node.numbers(index).size() == channels, "its parameters do not fit its channels");
  }
  std::vector<double> scales(channels);
  std::vector<double> shifts(channels);
  for (std::size_t channel = 0; channel < channels; ++channel) {
    scales[channel] = node.numbers(1)[channel] /
                      std::sqrt(node.numbers(4)[channel] + node.real("epsilon", 1e-5F));
    shifts[channel] = node.numbers(2)[channel] - node.numbers(3)[channel] * scales[channel];
  }
  return {node.input(0).dimensions, node.network.add_elementwise(node.tensor(), scales, shifts)};
}

Value arithmetic(const Node& node) {
  const std::string& type = node.type();
  if (node.input(0).tensor && node.input(1).tensor) {
    require(type == "Add", "one of its inputs must be constant");
    require(node.input(0).dimensions == node.input(1).dimensions, "its inputs differ in shape");
    return {node.input(0).dimensions,
            node.network.add(
                {.operation = Operation::add, .inputs = {node.tensor(0), node.tensor(1)}})};
  }
  const int own = node.input(0).tensor ? 0 : 1;
  require(own == 0 || type != "Div", "its divisor must be constant");
  const std::vector<double> constants = per_channel(node, 1 - own, own);
  std::vector<double> scales(constants.size(), type == "Sub" && own == 1 ? -1 : 1);
  std::vector<double> shifts(constants.size());
  for (std::size_t channel = 0; channel < constants.size(); ++channel) {
    if (type == "Mul" || type == "Div") {
      scales[channel] = type == "Mul" ? constants[channel] : 1 / constants[channel];
    } else {
      shifts[channel] = type == "Sub" && own == 0 ? -constants[channel] : constants[channel];
    }
  }
  return {node.input(own).dimensions,
          node.network.add_elementwise(node.tensor(own), scales, shifts)};
}

Value fully_connected(const Node& node) {
  const Integers& shape = node.input(1).dimensions;
  require(node.input(0).rank() == 2 && node.input(0).dimensions[0] == 1 && shape.size() == 2 &&
              node.integer("transA", 0) == 0,
          "it must multiply one row by a matrix");
  const bool by_output = node.integer("transB", 0) != 0;
  const std::int64_t inputs = shape[by_output ? 1 : 0];
  const std::int64_t outputs = shape[by_output ? 0 : 1];
  const std::vector<double>& matrix = node.numbers(1);
  const std::vector<double> bias = node.has_input(2) ? node.numbers(2) : std::vector{0.0};
  require(bias.size() == 1 || std::ssize(bias) == outputs, "its bias does not fit its weights");
  const double alpha = node.real("alpha", 1);
  Layer layer{.inputs = {node.tensor()}};
  for (std::int64_t output = 0; output < outputs; ++output) {
    layer.bias.push_back(node.real("beta", 1) * bias[bias.size() == 1 ? 0 : output]);
    for (std::int64_t input = 0; input < inputs; ++input) {
      layer.weights.push_back(
          alpha * matrix[by_output ? output * inputs + input : input * outputs + output]);
    }
  }
  return {{1, outputs}, node.network.add(std::move(layer))};
}

Value softmax(const Node& node) {
  const Integers& dimensions = node.input(0).dimensions;
  // Before opset 13 it ran over all axes from that one on.
  const bool one_axis = node.opset >= 13;
  const int axis = Node::axis_within(node.integer("axis", one_axis ? -1 : 1), node.input(0).rank());
  const int end = one_axis ? axis + 1 : INT32_MAX;
  return {dimensions,
          node.network.add({.operation = Operation::softmax,
                            .inputs = {node.tensor()},
                            .shape = stored_shape(dimensions),
                            .softmax_length = static_cast<int>(product(dimensions, axis, end)),
                            .softmax_stride = static_cast<int>(product(dimensions, end))})};
}

double source_place(const std::string& mode, int place, int from, int to, double scale) {
  if (mode == "asymmetric") {
    return place / scale;
  }
  if (mode == "align_corners") {
    return to == 1 ? 0 : 1.0 * place * (from - 1) / (to - 1);
  }
  if (mode != "half_pixel" && mode != "pytorch_half_pixel") {
    throw BadInput(fmt::format("its coordinate mode {} is not supported", mode));
  }
  return to == 1 && mode == "pytorch_half_pixel" ? 0 : (place + 0.5) / scale - 0.5;
}

double nearest_to(const std::string& rounding, double place) {
  if (rounding == "floor" || rounding == "ceil") {
    return rounding == "floor" ? std::floor(place) : std::ceil(place);
  }
  return rounding == "round_prefer_ceil" ? std::floor(place + 0.5) : std::ceil(place - 0.5);
}

std::vector<Blend> blends_of(const Node& node, int from, int to, double scale) {
  const std::string mode = node.text("mode", "nearest");
  if (mode != "nearest" && !mode.ends_with("linear")) {
    throw BadInput(fmt::format("its mode {} is not supported", mode));
  }
  const bool early = node.opset < 11;
  const std::string coordinates =
      node.text("coordinate_transformation_mode", early ? "asymmetric" : "half_pixel");
  const char* const early_rounding = scale < 1 ? "ceil" : "floor";
  const std::string rounding =
      node.text("nearest_mode", early ? early_rounding : "round_prefer_floor");
  std::vector<Blend> blends;
  for (int place = 0; place < to; ++place) {
    double source =
        std::clamp<double>(source_place(coordinates, place, from, to, scale), 0, from - 1);
    source = mode == "nearest" ? nearest_to(rounding, source) : source;
    blends.push_back({static_cast<int>(source), static_cast<int>(std::ceil(source)),
                      source - std::floor(source)});
  }
  return blends;
}

Value resize(const Node& node) {
  const Shape input = picture_shape(node);
  require(node.integer("antialias", 0) == 0 && node.attribute("axes") == nullptr &&
              node.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "antialias, axes and keep_aspect_ratio_policy are not supported");
  Integers sizes = node.integers("sizes", {}, 3);
  std::vector<double> scales;
  if (const onnx::AttributeProto* const listed = node.attribute("scales")) {
    scales.assign(listed->floats().begin(), listed->floats().end());
  } else if (sizes.empty()) {
    scales = node.numbers(node.opset < 11 ? 1 : 2);
  }
  require(sizes.size() + scales.size() == 4, "it needs four scales or four sizes");
  for (std::size_t axis = 0; axis < 4; ++axis) {
    const auto length = static_cast<double>(node.input(0).dimensions[axis]);
    if (scales.size() == axis) {
      scales.push_back(static_cast<double>(sizes[axis]) / length);
    } else {
      sizes.push_back(static_cast<std::int64_t>(
          std::fmin(std::fmax(static_cast<float>(length * scales[axis]), 0), INT32_MAX)));
    }
  }
  require(sizes[0] == 1 && sizes[1] == input.channels, "it may change only the height and width");
  const Shape shape = checked_shape(input.channels, sizes[2], sizes[3]);
  return picture_from(node, {.operation = Operation::resize,
                             .inputs = {node.tensor()},
                             .shape = shape,
                             .rows = blends_of(node, input.height, shape.height, scales[2]),
                             .columns = blends_of(node, input.width, shape.width, scales[3])});
}

}  // namespace

const Importers& layer_importers() {
  static const Importers importers{
      {"Add", arithmetic},       {"AveragePool", pool},       {"BatchNormalization", batch_norm},
      {"Clip", activation},      {"Conv", convolution},       {"Div", arithmetic},
      {"Gemm", fully_connected}, {"GlobalAveragePool", pool}, {"GlobalMaxPool", pool},
      {"LeakyRelu", activation}, {"MatMul", fully_connected}, {"MaxPool", pool},
      {"Mul", arithmetic},       {"PRelu", activation},       {"Relu", activation},
      {"Resize", resize},        {"Sigmoid", activation},     {"Softmax", softmax},
      {"Sub", arithmetic},       {"Upsample", resize}};
  return importers;
}

}  // namespace twinbench::io::onnx_import
