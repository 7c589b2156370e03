#include "bench/suites/convcache/cudnn_layer.hpp"

#include <cudnn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "algorithms/common/shared_library.hpp"
#include "algorithms/common/stopwatch.hpp"

#define TWINBENCH_CUDNN(name) TWINBENCH_FUNCTION_OF(library(), name)

namespace twinbench::suites {
namespace {

using convcache::Precision;
using Integers = std::vector<std::int64_t>;

const SharedLibrary& library() {
  static const SharedLibrary loaded(fmt::format("libcudnn.so.{}", CUDNN_MAJOR));
  return loaded;
}

void check(cudnnStatus_t status, const char* action) {
  if (status != CUDNN_STATUS_SUCCESS) {
    throw GpuError(
        fmt::format("cuDNN, {}: {}", action, TWINBENCH_CUDNN(cudnnGetErrorString)(status)));
  }
}

/// One for the process, since making it loads cuDNN's engines.
cudnnHandle_t handle() {
  static cudnnContext* const made = [] {
    cudnnHandle_t created = nullptr;
    check(TWINBENCH_CUDNN(cudnnCreate)(&created), "starting");
    return created;
  }();
  return made;
}

/// Keeps alive the descriptors that it refers to.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    void* made = nullptr;
    check(TWINBENCH_CUDNN(cudnnBackendCreateDescriptor)(type, &made), "making a descriptor");
    raw_.reset(made, TWINBENCH_CUDNN(cudnnBackendDestroyDescriptor));
  }

  template <typename T>
  Descriptor& list(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   const std::vector<T>& values) {
    check(TWINBENCH_CUDNN(cudnnBackendSetAttribute)(raw(), name, type, std::ssize(values),
                                                    static_cast<const void*>(values.data())),
          "setting an attribute");
    return *this;
  }
  template <typename T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
    return list(name, type, std::vector{value});
  }
  Descriptor& integers(cudnnBackendAttributeName_t name, const Integers& values) {
    return list(name, CUDNN_TYPE_INT64, values);
  }
  Descriptor& refer(cudnnBackendAttributeName_t name, const std::vector<Descriptor>& others) {
    parts_.insert(parts_.end(), others.begin(), others.end());
    return list(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raws_of(others));
  }

  /// False if cuDNN cannot do what it describes.
  [[nodiscard]] bool is_supported() const {
    return TWINBENCH_CUDNN(cudnnBackendFinalize)(raw()) == CUDNN_STATUS_SUCCESS;
  }
  Descriptor& finish() {
    check(TWINBENCH_CUDNN(cudnnBackendFinalize)(raw()), "finishing a descriptor");
    return *this;
  }

  template <typename T>
  [[nodiscard]] std::vector<T> get(cudnnBackendAttributeName_t name,
                                   cudnnBackendAttributeType_t type, std::vector<T> room) const {
    std::int64_t count = 0;
    const cudnnStatus_t status = TWINBENCH_CUDNN(cudnnBackendGetAttribute)(
        raw(), name, type, std::ssize(room), &count, static_cast<void*>(room.data()));
    room.resize(status == CUDNN_STATUS_SUCCESS ? std::min<std::size_t>(count, room.size()) : 0);
    return room;
  }

  /// Up to `most` descriptors that cuDNN fills in.
  [[nodiscard]] std::vector<Descriptor> children(cudnnBackendAttributeName_t name,
                                                 cudnnBackendDescriptorType_t type,
                                                 int most) const {
    std::vector<Descriptor> made;
    made.reserve(most);
    for (int index = 0; index < most; ++index) {
      made.emplace_back(type);
    }
    made.erase(made.begin() + std::ssize(get(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, raws_of(made))),
               made.end());
    return made;
  }

  [[nodiscard]] void* raw() const { return raw_.get(); }

 private:
  static std::vector<void*> raws_of(const std::vector<Descriptor>& descriptors) {
    std::vector<void*> raws(descriptors.size());
    std::ranges::transform(descriptors, raws.begin(), &Descriptor::raw);
    return raws;
  }

  std::vector<Descriptor> parts_;
  std::shared_ptr<void> raw_;
};

class LayerGraph {
 public:
  LayerGraph(const Layer& layer, Shape input, Precision precision, CudnnLayout layout, bool fused,
             const CudnnBuffers& buffers)
      : stored_(std::array{CUDNN_DATA_DOUBLE, CUDNN_DATA_FLOAT, CUDNN_DATA_HALF}.at(
            static_cast<std::size_t>(precision))),
        summed_(precision == Precision::fp64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT),
        layout_(layout) {
    const Shape from = layout.padded(input);
    const Shape to = layout.padded(layer.shape);
    const bool biased = fused && std::ranges::count(layer.bias, 0.0) != layer.shape.channels;
    const bool activated = fused && layer.activation != Activation();
    const auto result = [&](bool last) { return tensor(1, to, last ? buffers.output : nullptr); };
    Descriptor current = result(!biased && !activated);
    add_convolution(
        layer, tensor(1, from, buffers.input),
        tensor(to.channels, {from.channels, layer.down.size, layer.across.size}, buffers.weights),
        current);
    if (biased) {
      current =
          add_pointwise(CUDNN_POINTWISE_ADD, {current, tensor(1, {to.channels}, buffers.bias)},
                        result(!activated));
    }
    if (activated) {
      add_pointwise(CUDNN_POINTWISE_RELU_FWD, {current}, result(true));
    }
  }

  [[nodiscard]] std::vector<Descriptor> configurations() const {
    Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle())
        .refer(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations_);
    std::vector<Descriptor> all;
    if (!graph.is_supported()) {
      return all;
    }
    for (const auto& [mode, most] :
         {std::pair(CUDNN_HEUR_MODE_A, 16), std::pair(CUDNN_HEUR_MODE_FALLBACK, 4)}) {
      Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
      if (heuristic.refer(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {graph})
              .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
              .is_supported()) {
        // Engines that round fp32 to TF32 must not use up the places.
        constexpr int most_listed = 256;
        std::vector<Descriptor> listed = heuristic.children(
            CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_listed);
        std::erase_if(listed, [&](const Descriptor& one) { return loses_precision(one); });
        std::copy_n(listed.begin(), std::min<std::ptrdiff_t>(most, std::ssize(listed)),
                    std::back_inserter(all));
      }
    }
    return all;
  }

  /// Empty if the configuration cannot run.
  [[nodiscard]] std::function<void(Stream)> launch_of(const Descriptor& configuration) const {
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    if (!plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle())
             .refer(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {configuration})
             .is_supported()) {
      return {};
    }
    const std::size_t bytes =
        plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, Integers(1)).at(0);
    if (bytes > gpu::free_memory() / 8) {
      return {};
    }
    const auto workspace = std::make_shared<Bytes>(Memory::device, bytes + 1);
    Descriptor arguments(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    arguments.integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, identifiers_)
        .list(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses_)
        .set<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace->data())
        .finish();
    return [plan, arguments, workspace](Stream stream) {
      check(TWINBENCH_CUDNN(cudnnSetStream)(handle(), stream.handle), "setting the stream");
      check(TWINBENCH_CUDNN(cudnnBackendExecute)(handle(), plan.raw(), arguments.raw()),
            "convolving");
    };
  }

 private:
  [[nodiscard]] bool loses_precision(const Descriptor& configuration) const {
    return std::ranges::any_of(
        configuration.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1),
        [&](const Descriptor& engine) {
          const auto notes =
              engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                         std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
          return std::ranges::count(notes, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) > 0 ||
                 (stored_ == CUDNN_DATA_FLOAT &&
                  std::ranges::count(notes, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0);
        });
  }

  /// Without an address it stays inside the fused kernel.
  Descriptor tensor(int count, Shape shape, void* address) {
    const std::int64_t identifier = ++tensors_;
    if (address != nullptr) {
      identifiers_.push_back(identifier);
      addresses_.push_back(address);
    }
    const char is_virtual = address == nullptr ? 1 : 0;
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             address == nullptr ? summed_ : stored_)
        .integers(CUDNN_ATTR_TENSOR_DIMENSIONS, {count, shape.channels, shape.height, shape.width})
        .integers(CUDNN_ATTR_TENSOR_STRIDES,
                  {shape.size(), layout_.index(shape, 1, 0), layout_.index(shape, 0, shape.width),
                   layout_.index(shape, 0, 1)})
        .integers(CUDNN_ATTR_TENSOR_UNIQUE_ID, {identifier})
        .integers(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {16})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
        .finish();
  }

  void add_convolution(const Layer& layer, const Descriptor& input, const Descriptor& weights,
                       const Descriptor& output) {
    const Integers padding{layer.down.before, layer.across.before};
    Descriptor window(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    window.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, summed_)
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
        .integers(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
        .integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, padding)
        .integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, padding)
        .integers(CUDNN_ATTR_CONVOLUTION_DILATIONS, {layer.down.dilation, layer.across.dilation})
        .integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {layer.down.stride, layer.across.stride})
        .finish();
    Descriptor& operation =
        operations_.emplace_back(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR);
    for (const auto& [name, value] :
         {std::pair(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 1.0),
          std::pair(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 0.0)}) {
      if (summed_ == CUDNN_DATA_DOUBLE) {
        operation.set(name, CUDNN_TYPE_DOUBLE, value);
      } else {
        operation.set(name, CUDNN_TYPE_FLOAT, static_cast<float>(value));
      }
    }
    operation.refer(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, {input})
        .refer(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, {weights})
        .refer(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, {output})
        .refer(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, {window})
        .finish();
  }

  Descriptor add_pointwise(cudnnPointwiseMode_t mode, const std::vector<Descriptor>& inputs,
                           const Descriptor& output) {
    Descriptor function(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    function.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, summed_)
        .finish();
    Descriptor& operation = operations_.emplace_back(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    if (inputs.size() > 1) {
      operation.refer(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {inputs.back()});
    }
    operation.refer(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, {function})
        .refer(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {inputs.front()})
        .refer(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {output})
        .finish();
    return output;
  }

  cudnnDataType_t stored_;
  cudnnDataType_t summed_;
  CudnnLayout layout_;
  int tensors_ = 0;
  Integers identifiers_;
  std::vector<void*> addresses_;
  std::vector<Descriptor> operations_;
};

}  // namespace

double seconds_of(const std::function<void(Stream)>& work) {
  Stopwatch watch(Device::gpu);
  double best = HUGE_VAL;
  for (int trial = 0; trial < 3; ++trial) {
    work({});  // Keeps the GPU busy while the timed call is queued.
    watch.start({});
    work({});
    watch.stop({});
    best = std::min(best, watch.seconds());
  }
  return best;
}

std::function<void(Stream)> tune_cudnn_layer(const Layer& layer, Shape input, Precision precision,
                                             CudnnLayout layout, bool fused,
                                             const CudnnBuffers& buffers) {
  const LayerGraph graph(layer, input, precision, layout, fused, buffers);
  const std::vector<Descriptor> configurations = graph.configurations();
  // Some engines are compiled on the spot, which takes seconds, so a layer is tuned once a process.
  static std::map<std::string, std::size_t> winners;
  std::string key =
      fmt::format("{} {} {} {} {} {}", static_cast<int>(precision), layout.channels_last,
                  layout.channel_multiple, fused, layer.activation == Activation(),
                  std::ranges::count(layer.bias, 0.0));
  for (const Window& window : {layer.down, layer.across}) {
    key += fmt::format(" {} {} {} {}", window.size, window.stride, window.dilation, window.before);
  }
  key +=
      fmt::format(" {} {} {} {}", input.channels, input.height, input.width, layer.shape.channels);
  if (const auto known = winners.find(key); known != winners.end()) {
    return known->second < configurations.size() ? graph.launch_of(configurations[known->second])
                                                 : nullptr;
  }
  std::function<void(Stream)> best;
  double best_seconds = HUGE_VAL;
  winners[key] = configurations.size();
  for (std::size_t index = 0; index < configurations.size(); ++index) {
    const std::function<void(Stream)> launch = graph.launch_of(configurations[index]);
    if (const double seconds = launch ? seconds_of(launch) : HUGE_VAL; seconds < best_seconds) {
      best = launch;
      best_seconds = seconds;
      winners[key] = index;
    }
  }
  return best;
}

}  // namespace twinbench::suites
