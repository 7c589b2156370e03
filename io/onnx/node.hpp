#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/common/network.hpp"

namespace twinbench::io::onnx_import {

using Integers = std::vector<std::int64_t>;

/// A tensor of the network, or numbers that are known beforehand.
struct Value {
  Integers dimensions;
  std::optional<int> tensor;
  std::vector<double> numbers;

  [[nodiscard]] int rank() const { return static_cast<int>(dimensions.size()); }
};

/// Throws BadInput unless it is at most 2^30.
std::int64_t product(const Integers& dimensions, int first = 0, int end = INT32_MAX);

/// Batch and channels come first, and all after the third axis count as the width.
Shape stored_shape(const Integers& dimensions);

Value constant_of(const onnx::TensorProto& tensor);

void require(bool holds, const char* otherwise);

/// One operator with its inputs. Errors are BadInput.
struct Node {
  const onnx::NodeProto& proto;
  const std::map<std::string, Value>& values;
  Network& network;
  std::int64_t opset;

  [[nodiscard]] const std::string& type() const { return proto.op_type(); }
  [[nodiscard]] bool has_input(int index) const {
    return index < proto.input_size() && !proto.input(index).empty();
  }
  [[nodiscard]] const Value& input(int index) const;
  /// The input, which must be constant.
  [[nodiscard]] const std::vector<double>& numbers(int index) const;
  /// The input, which must not be.
  [[nodiscard]] int tensor(int index = 0) const;

  [[nodiscard]] const onnx::AttributeProto* attribute(std::string_view name) const;
  [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
  [[nodiscard]] double real(std::string_view name, double otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, const std::string& otherwise) const;
  /// Later versions of ONNX made inputs of many attributes, so this also looks at `as_input`.
  [[nodiscard]] Integers integers(std::string_view name, const Integers& otherwise,
                                  int as_input = INT32_MAX) const;
  /// Counted from the front.
  [[nodiscard]] static int axis_within(std::int64_t axis, int rank);
};

using Importer = Value (*)(const Node&);
using Importers = std::map<std::string, Importer>;

/// Operators that compute.
const Importers& layer_importers();
/// Operators that rearrange tensors, or work out shapes.
const Importers& shape_importers();

}  // namespace twinbench::io::onnx_import
