#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/onnx/node.hpp"

namespace twinbench::io::onnx_import {
namespace {

/// `sources` index the inputs, laid end to end. Constants are rearranged at once.
Value gathered(const Node& node, const std::vector<Value>& inputs, const Integers& dimensions,
               std::vector<int> sources) {
  Layer layer{.operation = Operation::gather, .sources = std::move(sources)};
  std::vector<double> numbers;
  for (const Value& input : inputs) {
    numbers.insert(numbers.end(), input.numbers.begin(), input.numbers.end());
    if (input.tensor) {
      layer.inputs.push_back(*input.tensor);
    }
  }
  if (layer.inputs.empty()) {
    Value constant{dimensions};
    for (const int source : layer.sources) {
      constant.numbers.push_back(numbers[source]);
    }
    return constant;
  }
  require(layer.inputs.size() == inputs.size(), "it mixes constants with tensors");
  layer.shape = stored_shape(dimensions);
  return {dimensions, node.network.add(std::move(layer))};
}

Value reshaped(const Node& node, Value input, const Integers& dimensions) {
  require(product(dimensions) == product(input.dimensions),
          "the new shape does not hold as many values as the old");
  if (!input.tensor || stored_shape(dimensions) == stored_shape(input.dimensions)) {
    input.dimensions = dimensions;
    return input;
  }
  std::vector<int> sources(product(dimensions));
  std::iota(sources.begin(), sources.end(), 0);
  return gathered(node, {input}, dimensions, std::move(sources));
}

Value transposed(const Node& node, const Value& input, const Integers& order) {
  Integers axes(input.rank());
  std::iota(axes.begin(), axes.end(), 0);
  require(std::ranges::is_permutation(order, axes), "its order is not one of its input's axes");
  Integers dimensions;
  std::vector sources{0};
  for (const std::int64_t axis : order) {
    dimensions.push_back(input.dimensions[axis]);
    const std::int64_t stride = product(input.dimensions, static_cast<int>(axis) + 1);
    std::vector<int> longer;
    for (const int first : sources) {
      for (std::int64_t index = 0; index < dimensions.back(); ++index) {
        longer.push_back(static_cast<int>(first + index * stride));
      }
    }
    sources = std::move(longer);
  }
  return gathered(node, {input}, dimensions, std::move(sources));
}

/// The given places along one axis, which is replaced by `axes`.
Value picked(const Node& node, const Value& input, int axis, const Integers& places,
             const Integers& axes) {
  const std::int64_t length = input.dimensions[axis];
  const std::int64_t inner = product(input.dimensions, axis + 1);
  Integers dimensions = input.dimensions;
  dimensions.insert(dimensions.erase(dimensions.begin() + axis), axes.begin(), axes.end());
  std::vector<int> sources;
  sources.reserve(product(dimensions));
  for (std::int64_t outer = 0; outer < product(input.dimensions, 0, axis); ++outer) {
    for (const std::int64_t place : places) {
      const std::int64_t first =
          (outer * length + Node::axis_within(place, static_cast<int>(length))) * inner;
      for (std::int64_t index = 0; index < inner; ++index) {
        sources.push_back(static_cast<int>(first + index));
      }
    }
  }
  return gathered(node, {input}, dimensions, std::move(sources));
}

Value reshape(const Node& node) {
  const Value& input = node.input(0);
  Integers dimensions = node.integers("shape", {}, 1);
  for (int axis = 0; axis < std::min<std::int64_t>(input.rank(), std::ssize(dimensions)); ++axis) {
    dimensions[axis] = dimensions[axis] == 0 ? input.dimensions[axis] : dimensions[axis];
  }
  if (const auto open = std::ranges::find(dimensions, -1); open != dimensions.end()) {
    *open = 1;
    *open = product(input.dimensions) / std::max<std::int64_t>(product(dimensions), 1);
  }
  return reshaped(node, input, dimensions);
}

Value flatten(const Node& node) {
  const Value& input = node.input(0);
  const std::int64_t given = node.integer("axis", 1);
  const int axis = given == input.rank() ? input.rank() : Node::axis_within(given, input.rank());
  return reshaped(node, input,
                  {product(input.dimensions, 0, axis), product(input.dimensions, axis)});
}

Value squeeze(const Node& node) {
  const Value& input = node.input(0);
  const Integers axes = node.integers("axes", {}, 1);
  Integers dimensions;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool named =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - input.rank()) > 0;
    if (axes.empty() ? input.dimensions[axis] != 1 : !named) {
      dimensions.push_back(input.dimensions[axis]);
    }
  }
  return reshaped(node, input, dimensions);
}

Value unsqueeze(const Node& node) {
  Integers axes = node.integers("axes", {}, 1);
  Integers dimensions = node.input(0).dimensions;
  for (std::int64_t& axis : axes) {
    axis = Node::axis_within(axis, static_cast<int>(dimensions.size() + axes.size()));
  }
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) {
    dimensions.insert(dimensions.begin() + std::min<std::int64_t>(axis, std::ssize(dimensions)), 1);
  }
  return reshaped(node, node.input(0), dimensions);
}

Value transpose(const Node& node) {
  Integers reversed(node.input(0).rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return transposed(node, node.input(0), node.integers("perm", reversed));
}

Value depth_to_space(const Node& node) {
  const Integers& from = node.input(0).dimensions;
  const std::int64_t block = node.integer("blocksize", 0);
  require(from.size() == 4 && block > 0 && block <= from[1], "it needs four axes and a block size");
  const std::int64_t channels = from[1] / block / block;
  const bool depth_first = node.text("mode", "DCR") == "DCR";
  const Value split =
      reshaped(node, node.input(0),
               depth_first ? Integers{from[0], block, block, channels, from[2], from[3]}
                           : Integers{from[0], channels, block, block, from[2], from[3]});
  return reshaped(node,
                  transposed(node, split,
                             depth_first ? Integers{0, 3, 4, 1, 5, 2} : Integers{0, 1, 4, 2, 5, 3}),
                  {from[0], channels, from[2] * block, from[3] * block});
}

Value concat(const Node& node) {
  const Value& first = node.input(0);
  const int axis = Node::axis_within(node.integer("axis", 1), first.rank());
  std::vector<Value> inputs;
  Layer of_channels{.operation = Operation::concat};
  Integers dimensions = first.dimensions;
  dimensions[axis] = 0;
  for (int index = 0; index < node.proto.input_size(); ++index) {
    Integers own = inputs.emplace_back(node.input(index)).dimensions;
    require(own.size() == dimensions.size(), "its inputs differ in shape");
    own[axis] = dimensions[axis] += own[axis];
    require(own == dimensions, "its inputs differ in shape");
    of_channels.inputs.push_back(inputs.back().tensor.value_or(-1));
  }
  if (axis == 1 && first.rank() == 4 && dimensions[0] == 1 &&
      std::ranges::count(of_channels.inputs, -1) == 0) {
    return {dimensions, node.network.add(of_channels)};
  }
  std::vector<int> sources;
  sources.reserve(product(dimensions));
  for (std::int64_t outer = 0; outer < product(dimensions, 0, axis); ++outer) {
    std::int64_t start = 0;
    for (const Value& input : inputs) {
      const std::int64_t run = product(input.dimensions, axis);
      for (std::int64_t index = 0; index < run; ++index) {
        sources.push_back(static_cast<int>(start + outer * run + index));
      }
      start += product(input.dimensions);
    }
  }
  return gathered(node, inputs, dimensions, std::move(sources));
}

Value gather(const Node& node) {
  return picked(node, node.input(0),
                Node::axis_within(node.integer("axis", 0), node.input(0).rank()),
                node.integers("indices", {}, 1), node.input(1).dimensions);
}

Value slice(const Node& node) {
  const Integers starts = node.integers("starts", {}, 1);
  const Integers ends = node.integers("ends", {}, 2);
  Integers in_order(starts.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  const Integers axes = node.integers("axes", in_order, 3);
  const Integers steps = node.integers("steps", Integers(starts.size(), 1), 4);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "its lists differ in length");
  Value value = node.input(0);
  for (std::size_t index = 0; index < starts.size(); ++index) {
    require(steps[index] > 0, "its steps must be positive");
    const int axis = Node::axis_within(axes[index], value.rank());
    const auto within = [length = value.dimensions[axis]](std::int64_t place) {
      return std::clamp<std::int64_t>(place < 0 ? place + length : place, 0, length);
    };
    Integers places;
    for (std::int64_t place = within(starts[index]); place < within(ends[index]);
         place += steps[index]) {
      places.push_back(place);
    }
    value = picked(node, value, axis, places, {std::ssize(places)});
  }
  return value;
}

Value shape(const Node& node) {
  require(node.proto.attribute_size() == 0, "start and end are not supported");
  const Integers& dimensions = node.input(0).dimensions;
  return {.dimensions = {std::ssize(dimensions)},
          .numbers = {dimensions.begin(), dimensions.end()}};
}

Value constant(const Node& node) {
  require(node.proto.attribute_size() == 1, "it needs one value");
  const onnx::AttributeProto& value = node.proto.attribute(0);
  if (value.has_t()) {
    return constant_of(value.t());
  }
  if (value.has_i() || value.has_f()) {
    return {.numbers = {value.has_i() ? static_cast<double>(value.i()) : value.f()}};
  }
  std::vector<double> numbers(value.ints().begin(), value.ints().end());
  numbers.insert(numbers.end(), value.floats().begin(), value.floats().end());
  return {.dimensions = {std::ssize(numbers)}, .numbers = numbers};
}

Value cast(const Node& node) {
  Value value = node.input(0);
  const std::int64_t type = node.integer("to", 0);
  if (type != onnx::TensorProto::FLOAT && type != onnx::TensorProto::DOUBLE &&
      type != onnx::TensorProto::FLOAT16) {
    require(!value.tensor && (type == onnx::TensorProto::INT32 || type == onnx::TensorProto::INT64),
            "only constants may become integers");
    std::ranges::transform(value.numbers, value.numbers.begin(),
                           [](double number) { return std::trunc(number); });
  }
  return value;
}

Value identity(const Node& node) { return node.input(0); }

}  // namespace

const Importers& shape_importers() {
  static const Importers importers{{"Cast", cast},           {"Concat", concat},
                                   {"Constant", constant},   {"DepthToSpace", depth_to_space},
                                   {"Dropout", identity},    {"Flatten", flatten},
                                   {"Gather", gather},       {"Identity", identity},
                                   {"Reshape", reshape},     {"Shape", shape},
                                   {"Slice", slice},         {"Squeeze", squeeze},
                                   {"Transpose", transpose}, {"Unsqueeze", unsqueeze}};
  return importers;
}

}  // namespace twinbench::io::onnx_import
