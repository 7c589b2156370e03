#include "io/onnx/onnx.hpp"

#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include <numeric>
#include <opencv2/dnn.hpp>

#include "bench/datasets.hpp"
#include "reference_cpu/convcache.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using Values = std::vector<double>;

/// A model whose input is "x" and whose output is that of its last node.
class Model {
 public:
  explicit Model(const std::vector<int>& input, int opset = 13) {
    proto_.set_ir_version(7);
    proto_.add_opset_import()->set_version(opset);
    onnx::ValueInfoProto& info = *proto_.mutable_graph()->add_input();
    info.set_name("x");
    info.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
    for (const int length : input) {
      info.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim()->set_dim_value(length);
    }
    proto_.mutable_graph()->add_output()->mutable_type()->mutable_tensor_type()->mutable_shape();
  }

  /// Without `values`, they are seeded and positive.
  std::string floats(const std::vector<int>& dimensions, Values values = {}) {
    onnx::TensorProto& tensor = add_constant(onnx::TensorProto::FLOAT);
    int count = 1;
    for (const int length : dimensions) {
      tensor.add_dims(length);
      count *= length;
    }
    for (int index = 0; index < count; ++index) {
      const double any = dimensions.size() == 1 ? random_.uniform(0.1, 1) : random_.normal() / 3;
      tensor.add_float_data(static_cast<float>(values.empty() ? any : values[index]));
    }
    return tensor.name();
  }

  std::string integers(const std::vector<std::int64_t>& values) {
    onnx::TensorProto& tensor = add_constant(onnx::TensorProto::INT64);
    tensor.add_dims(std::ssize(values));
    tensor.set_raw_data(values.data(), values.size() * sizeof(std::int64_t));
    return tensor.name();
  }

  /// Attributes are in protobuf's text form.
  std::string node(const std::string& type, const std::vector<std::string>& inputs,
                   const std::vector<std::string>& attributes = {}) {
    onnx::NodeProto& added = *proto_.mutable_graph()->add_node();
    added.set_op_type(type);
    added.mutable_input()->Add(inputs.begin(), inputs.end());
    added.add_output(type + std::to_string(proto_.graph().node_size()));
    for (const std::string& attribute : attributes) {
      EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString("name: " + attribute,
                                                                added.add_attribute()));
    }
    proto_.mutable_graph()->mutable_output(0)->set_name(added.output(0));
    return added.output(0);
  }

  [[nodiscard]] std::string bytes() const { return proto_.SerializeAsString(); }

 private:
  onnx::TensorProto& add_constant(int type) {
    onnx::TensorProto& tensor = *proto_.mutable_graph()->add_initializer();
    tensor.set_name("c" + std::to_string(proto_.graph().initializer_size()));
    tensor.set_data_type(type);
    return tensor;
  }

  onnx::ModelProto proto_;
  Random random_{1};
};

Network load(const std::string& bytes, const io::InputSize& size = {}) {
  const Scratch folder;
  return io::read_onnx(folder.write("model.onnx", bytes), size);
}

/// On the bytes 0, 1, 2 and so on, unscaled.
Values on_a_ramp(const Model& model) {
  Network network = load(model.bytes());
  std::ranges::fill(network.scale, 1);
  std::vector<std::uint8_t> frame(network.input.size());
  std::iota(frame.begin(), frame.end(), 0);
  return reference::evaluate(network, frame.data()).at(0);
}

/// OpenCV's dnn shares no code with our reader or our reference.
double error_against_opencv(const std::string& bytes) {
  const Network network = load(bytes);
  cv::Mat frame(network.input.height, network.input.width, CV_8UC(network.input.channels));
  Random(1).fill({frame.data, frame.total() * frame.channels()});
  cv::dnn::Net oracle = cv::dnn::readNetFromONNX(bytes.data(), bytes.size());
  oracle.setInput(cv::dnn::blobFromImage(frame, 1.0 / 255));
  const cv::Mat expected = oracle.forward(network.outputs.back().name);
  return error_between(reference::evaluate(network, frame.data).back(),
                       {expected.ptr<float>(), expected.ptr<float>() + expected.total()});
}

Model small_detector() {
  Model model({1, 3, 24, 28}, 10);
  std::string x = model.node(
      "Conv", {"x", model.floats({8, 3, 3, 2}), model.floats({8})},
      {"'kernel_shape' ints: [3, 2]", "'strides' ints: [2, 1]", "'pads' ints: [1, 1, 1, 1]"});
  x = model.node("BatchNormalization",
                 {x, model.floats({8}), model.floats({8}), model.floats({8}), model.floats({8})});
  x = model.node("LeakyRelu", {x}, {"'alpha' f: 0.2"});
  std::string y = model.node("Conv", {x, model.floats({8, 2, 3, 3})},
                             {"'kernel_shape' ints: [3, 3]", "'group' i: 4",
                              "'dilations' ints: [2, 2]", "'pads' ints: [2, 2, 2, 2]"});
  y = model.node("Add", {x, model.node("PRelu", {y, model.floats({8, 1, 1})})});
  y = model.node(
      "Concat",
      {model.node("Sigmoid", {y}), model.node("Clip", {x}, {"'min' f: -0.1", "'max' f: 0.7"})},
      {"'axis' i: 1"});
  y = model.node(
      "MaxPool", {y},
      {"'kernel_shape' ints: [3, 3]", "'strides' ints: [2, 2]", "'pads' ints: [1, 1, 1, 1]"});
  y = model.node("AveragePool", {y}, {"'kernel_shape' ints: [2, 3]", "'strides' ints: [2, 3]"});
  y = model.node("Reshape", {model.node("Transpose", {y}, {"'perm' ints: [0, 2, 3, 1]"}),
                             model.integers({1, -1})});
  y = model.node("Gemm", {y, model.floats({5, 240}), model.floats({5})}, {"'transB' i: 1"});
  model.node("Softmax", {y}, {"'axis' i: 1"});
  return model;
}

TEST(Onnx, AgreesWithOpenCv) { EXPECT_LT(error_against_opencv(small_detector().bytes()), 1e-5); }

TEST(Onnx, TheSharedModelsLoadAndTheDetectorAgreesWithOpenCv) {
  std::filesystem::path folder;
  try {
    folder = bench::find_in_dataset("models", "");
  } catch (const Missing& missing) {
    GTEST_SKIP() << missing.what();
  }
  EXPECT_LT(error_against_opencv(Scratch().read(folder / "ultraface-slim-320.onnx")), 1e-4);
  EXPECT_THAT(io::read_onnx(folder / "super_resolution.onnx", {}).outputs.at(0).dimensions,
              ElementsAre(1, 672, 672));
}

TEST(Onnx, ResizesInEachMode) {
  const auto doubled = [](const std::vector<std::string>& attributes, int opset = 13) {
    Model model({1, 1, 1, 3}, opset);
    const std::string scales = model.floats({4}, {1, 1, 1, 2});
    model.node("Resize",
               opset < 11 ? std::vector<std::string>{"x", scales}
                          : std::vector<std::string>{"x", "", scales},
               attributes);
    return on_a_ramp(model);
  };
  EXPECT_THAT(doubled({}), ElementsAre(0, 0, 1, 1, 2, 2));
  EXPECT_THAT(doubled({"'mode' s: 'linear'"}), ElementsAre(0, 0.25, 0.75, 1.25, 1.75, 2));
  EXPECT_THAT(doubled({"'mode' s: 'linear'"}, 10), ElementsAre(0, 0.5, 1, 1.5, 2, 2));
  EXPECT_THAT(
      doubled({"'coordinate_transformation_mode' s: 'align_corners'", "'nearest_mode' s: 'floor'"}),
      ElementsAre(0, 0, 0, 1, 1, 2));
  EXPECT_THAT([&] { doubled({"'mode' s: 'cubic'"}); }, refuses("Resize", "cubic"));
}

TEST(Onnx, WorksOutShapesAsExportersWriteThem) {
  Model model({1, 1, 2, 3});
  const std::string width = model.node(
      "Slice", {model.node("Shape", {"x"}), model.integers({-1}), model.integers({INT64_MAX})});
  const std::string shape = model.node("Concat", {model.integers({0, -1}), width}, {"'axis' i: 0"});
  const std::string turned =
      model.node("Transpose", {model.node("Reshape", {"x", shape})}, {"'perm' ints: [0, 2, 1]"});
  model.node("Sub",
             {model.floats({}, {10}), model.node("Concat", {turned, turned}, {"'axis' i: -1"})});
  EXPECT_THAT(on_a_ramp(model), ElementsAre(10, 7, 10, 7, 9, 6, 9, 6, 8, 5, 8, 5));
  EXPECT_THAT(load(model.bytes()).outputs.at(0).dimensions, ElementsAre(3, 4));
}

TEST(Onnx, AnOpenSizeIsTheVideosAndSamePaddingKeepsIt) {
  Model model({0, 3, 0, 0});
  model.node("Conv", {"x", model.floats({2, 3, 4, 4})}, {"'auto_pad' s: 'SAME_UPPER'"});
  const Network network = load(model.bytes(), {{31, 17}});
  EXPECT_EQ(network.shape_of(1), (Shape{2, 17, 31}));
  EXPECT_EQ(network.layers[0].down, (Window{.size = 4, .before = 1, .after = 2}));
}

TEST(Onnx, NamesWhatItCannotRun) {
  Model model({1, 3, 8, 8});
  model.node("Erf", {model.node("LSTM", {model.node("Conv", {"x", model.floats({2, 5, 1, 1})})})});
  EXPECT_THAT([&] { load(model.bytes()); },
              refuses("model.onnx", "unsupported operators: Erf, LSTM"));
  Model mismatched({1, 3, 8, 8});
  mismatched.node("Conv", {"x", mismatched.floats({2, 5, 1, 1})});
  EXPECT_THAT([&] { load(mismatched.bytes()); }, refuses("Conv1", "channels"));
  EXPECT_THAT([&] { load(mismatched.bytes().substr(0, 60)); }, refuses("cut short"));
}

RC_GTEST_PROP(Onnx, ADamagedModelRunsOrIsRefused, ()) {
  std::string bytes = small_detector().bytes();
  // The nodes come first, and weights after them.
  bytes[any_in(0, 1000)] = static_cast<char>(any_in(0, 9));
  try {
    const Network network = load(bytes, {{8, 8}});
    const std::vector<std::uint8_t> frame(network.input.size());
    RC_ASSERT(!reference::evaluate(network, frame.data()).at(0).empty());
  } catch (const BadInput& error) {
    RC_ASSERT(std::string(error.what()).find("model.onnx") != std::string::npos);
  }
}

}  // namespace
}  // namespace twinbench::testing
