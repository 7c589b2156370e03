#include "io/onnx/onnx.hpp"

#include <fmt/format.h>

#include <set>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"
#include "io/onnx/node.hpp"

namespace twinbench::io {
namespace {

using namespace onnx_import;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Importer importer_of(const onnx::NodeProto& node) {
  for (const Importers* const importers : {&layer_importers(), &shape_importers()}) {
    if (const auto found = importers->find(node.op_type());
        found != importers->end() && is_standard(node.domain())) {
      return found->second;
    }
  }
  return nullptr;
}

void require_supported(const onnx::GraphProto& graph) {
  std::set<std::string> unsupported;
  for (const onnx::NodeProto& node : graph.node()) {
    if (importer_of(node) == nullptr) {
      unsupported.insert(is_standard(node.domain()) ? node.op_type()
                                                    : node.domain() + "." + node.op_type());
    }
  }
  if (!unsupported.empty()) {
    throw BadInput(fmt::format("unsupported operators: {}", fmt::join(unsupported, ", ")));
  }
}

Shape shape_of(const onnx::ValueInfoProto& input, const InputSize& size) {
  const auto& dimensions = input.type().tensor_type().shape().dim();
  require(dimensions.size() == 4 && dimensions[0].dim_value() <= 1,
          "its input must have a batch of 1, channels, height and width");
  const auto length = [&](int axis, int otherwise) {
    return dimensions[axis].dim_value() > 0 ? dimensions[axis].dim_value() : otherwise;
  };
  if (size.forced) {
    return checked_shape(length(1, 3), size.forced->height, size.forced->width);
  }
  return checked_shape(length(1, 3), length(2, size.if_open.height), length(3, size.if_open.width));
}

Network import(const onnx::ModelProto& model, const InputSize& size) {
  const onnx::GraphProto& graph = model.graph();
  require_supported(graph);
  std::int64_t opset = 1;
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
    opset = is_standard(set.domain()) ? set.version() : opset;
  }
  std::map<std::string, Value> values;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    values[tensor.name()] = constant_of(tensor);
  }
  // Early models list their weights among the inputs.
  std::vector<onnx::ValueInfoProto> inputs(graph.input().begin(), graph.input().end());
  std::erase_if(inputs,
                [&](const onnx::ValueInfoProto& input) { return values.contains(input.name()); });
  require(inputs.size() == 1 && graph.output_size() > 0, "it must have one input, and an output");
  Network network(shape_of(inputs.front(), size));
  network.scale.assign(network.input.channels, 1.0 / 255);
  values[inputs.front().name()] = {
      {1, network.input.channels, network.input.height, network.input.width}, 0};

  for (const onnx::NodeProto& node : graph.node()) {
    require(node.output_size() > 0, "a node has no output");
    try {
      Value value = importer_of(node)({node, values, network, opset});
      values[node.output(0)] = std::move(value);
    } catch (const BadInput& error) {
      throw BadInput(
          fmt::format("the {} that gives '{}': {}", node.op_type(), node.output(0), error.what()));
    }
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    const Value& value = values[output.name()];
    if (!value.tensor) {
      throw BadInput(fmt::format("the output '{}' is not computed from the input", output.name()));
    }
    const bool has_batch = value.rank() > 0 && value.dimensions.front() == 1;
    network.outputs.push_back(
        {output.name(),
         *value.tensor,
         {value.dimensions.begin() + (has_batch ? 1 : 0), value.dimensions.end()}});
  }
  return network;
}

}  // namespace

Network read_onnx(const std::filesystem::path& path, const InputSize& size) {
  constexpr std::size_t most_bytes = std::size_t{2000} << 20;
  onnx::ModelProto model;
  if (!model.ParseFromString(read_file(path, most_bytes)) || !model.has_graph()) {
    throw BadInput(
        fmt::format("{} is not an ONNX model, or is damaged or cut short", path.string()));
  }
  try {
    return import(model, size);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace twinbench::io
