#include "io/onnx/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "algorithms/common/errors.hpp"

namespace twinbench::io::onnx_import {
namespace {

template <typename Stored, typename Listed>
std::vector<double> numbers_of(const onnx::TensorProto& tensor, const Listed& listed) {
  if (!tensor.has_raw_data()) {
    return {listed.begin(), listed.end()};
  }
  std::vector<Stored> stored(tensor.raw_data().size() / sizeof(Stored));
  std::copy_n(tensor.raw_data().data(), stored.size() * sizeof(Stored),
              reinterpret_cast<char*>(stored.data()));
  return {stored.begin(), stored.end()};
}

std::vector<double> numbers_of(const onnx::TensorProto& tensor) {
  require(tensor.data_location() != onnx::TensorProto::EXTERNAL,
          "its weights are in a separate file; save the model with its data inside");
  switch (tensor.data_type()) {
    case onnx::TensorProto::FLOAT:
      return numbers_of<float>(tensor, tensor.float_data());
    case onnx::TensorProto::DOUBLE:
      return numbers_of<double>(tensor, tensor.double_data());
    case onnx::TensorProto::INT32:
      return numbers_of<std::int32_t>(tensor, tensor.int32_data());
    case onnx::TensorProto::INT64:
      return numbers_of<std::int64_t>(tensor, tensor.int64_data());
    case onnx::TensorProto::BOOL:
      return numbers_of<std::uint8_t>(tensor, tensor.int32_data());
    case onnx::TensorProto::FLOAT16: {
      cv::Mat bits;
      cv::Mat(numbers_of<std::uint16_t>(tensor, tensor.int32_data()), true).convertTo(bits, CV_16U);
      std::vector<double> numbers;
      cv::Mat(bits.size(), CV_16F, bits.data).convertTo(numbers, CV_64F);
      return numbers;
    }
    default:
      throw BadInput(fmt::format("the tensor {} is of type {}, which is not supported",
                                 tensor.name(),
                                 onnx::TensorProto::DataType_Name(tensor.data_type())));
  }
}

}  // namespace

void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw BadInput(otherwise);
  }
}

std::int64_t product(const Integers& dimensions, int first, int end) {
  constexpr std::int64_t most = 1 << 30;
  std::int64_t count = 1;
  for (int axis = first; axis < std::min<std::int64_t>(end, std::ssize(dimensions)); ++axis) {
    require(dimensions[axis] >= 0 && dimensions[axis] <= most && count * dimensions[axis] <= most,
            "a tensor has a negative size, or more than 2^30 values");
    count *= dimensions[axis];
  }
  return count;
}

Shape stored_shape(const Integers& dimensions) {
  return checked_shape(product(dimensions, 0, 2), product(dimensions, 2, 3),
                       product(dimensions, 3));
}

Value constant_of(const onnx::TensorProto& tensor) {
  Value value{.dimensions = {tensor.dims().begin(), tensor.dims().end()},
              .numbers = numbers_of(tensor)};
  require(std::ssize(value.numbers) == product(value.dimensions),
          "a tensor's data does not fit its shape");
  return value;
}

const Value& Node::input(int index) const {
  const auto found = has_input(index) ? values.find(proto.input(index)) : values.end();
  if (found == values.end()) {
    throw BadInput(
        fmt::format("its input {} is missing, or is a second output of another node", index + 1));
  }
  return found->second;
}

const std::vector<double>& Node::numbers(int index) const {
  if (input(index).tensor) {
    throw BadInput(fmt::format("its input {} must be constant", index + 1));
  }
  return input(index).numbers;
}

int Node::tensor(int index) const {
  const std::optional<int> tensor = input(index).tensor;
  if (!tensor) {
    throw BadInput(fmt::format("its input {} must not be constant", index + 1));
  }
  return *tensor;
}

const onnx::AttributeProto* Node::attribute(std::string_view name) const {
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    if (attribute.name() == name) {
      return &attribute;
    }
  }
  return nullptr;
}

std::int64_t Node::integer(std::string_view name, std::int64_t otherwise) const {
  const onnx::AttributeProto* const found = attribute(name);
  return found == nullptr ? otherwise : found->i();
}

double Node::real(std::string_view name, double otherwise) const {
  const onnx::AttributeProto* const found = attribute(name);
  return found == nullptr ? otherwise : found->f();
}

std::string Node::text(std::string_view name, const std::string& otherwise) const {
  const onnx::AttributeProto* const found = attribute(name);
  return found == nullptr ? otherwise : found->s();
}

Integers Node::integers(std::string_view name, const Integers& otherwise, int as_input) const {
  // Models write "to the end" as the largest integer, and no size here is near this.
  constexpr double largest = INT32_MAX;
  std::vector<double> given(otherwise.begin(), otherwise.end());
  if (const onnx::AttributeProto* const found = attribute(name)) {
    given.assign(found->ints().begin(), found->ints().end());
  } else if (has_input(as_input)) {
    given = numbers(as_input);
  }
  Integers result(given.size());
  std::ranges::transform(given, result.begin(), [&](double number) {
    return static_cast<std::int64_t>(std::fmin(std::fmax(number, -largest), largest));
  });
  return result;
}

int Node::axis_within(std::int64_t axis, int rank) {
  require(axis >= -rank && axis < rank, "an axis is out of range");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace twinbench::io::onnx_import
