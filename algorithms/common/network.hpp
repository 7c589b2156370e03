#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

/// A neural network for one picture at a time. Tensor 0 is the input, and layer i writes tensor i
/// + 1.
namespace twinbench {

struct Shape {
  int channels = 1;
  int height = 1;
  int width = 1;

  [[nodiscard]] constexpr int pixels() const { return height * width; }
  [[nodiscard]] constexpr int size() const { return channels * pixels(); }
  bool operator==(const Shape&) const = default;
};

/// A sliding window along one axis.
struct Window {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;  ///< Padding, as is the next.
  int after = 0;

  [[nodiscard]] constexpr int extent() const { return (size - 1) * dilation + 1; }
  /// Whether it moves by single pixels, and has no gaps.
  [[nodiscard]] constexpr bool slides() const { return stride == 1 && dilation == 1; }
  [[nodiscard]] constexpr bool is_padded() const { return before + after > 0; }
  [[nodiscard]] constexpr bool is_plain() const { return slides() && !is_padded(); }
  /// Where a tap of the window at `place` lies in the input.
  [[nodiscard]] constexpr int source(int place, int tap = 0) const {
    return place * stride - before + tap * dilation;
  }
  /// Throws BadInput.
  void validate() const;
  /// How many places it has on an input of `length`. Throws BadInput if it has none.
  [[nodiscard]] int places(int length, bool round_up = false) const;
  bool operator==(const Window&) const = default;
};

/// Negative values are scaled by their channel's slope, all are clipped, and then comes the
/// sigmoid.
struct Activation {
  std::vector<double> slopes;  ///< Empty for 1.
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool sigmoid = false;

  static Activation relu() { return {.low = 0}; }
  bool operator==(const Activation&) const = default;
};

/// One row or column of a resized tensor, as a mix of two of the input's.
struct Blend {
  int first = 0;
  int second = 0;
  double share_of_second = 0;
};

enum class Operation : std::uint8_t {
  convolution,  ///< Also a fully connected layer, a batch norm, and an activation on its own.
  max_pool,
  average_pool,
  add,
  concat,  ///< Of channels.
  resize,
  gather,  ///< Any other rearrangement.
  softmax,
};

struct Layer {
  Operation operation = Operation::convolution;
  std::vector<int> inputs;
  Shape shape;  ///< Of its output.
  Window down;
  Window across;
  int groups = 1;
  std::vector<double> weights;  ///< By output channel, input channel of its group, row and column.
  std::vector<double> bias;     ///< For each output channel.
  bool counts_padding = false;  ///< In an average.
  std::vector<Blend> rows;
  std::vector<Blend> columns;
  /// For a gather: each element's index in the inputs, laid end to end and channels first.
  std::vector<int> sources;
  int softmax_length = 1;
  int softmax_stride = 1;
  Activation activation;

  [[nodiscard]] int taps() const { return down.size * across.size; }
  /// Of a convolution.
  [[nodiscard]] int inputs_in_group() const {
    return static_cast<int>(weights.size() / shape.channels / taps());
  }
};

struct Network {
  struct Output {
    std::string name;
    int tensor = 0;
    std::vector<std::uint64_t> dimensions;  ///< As the model has them, without the batch.
  };

  Shape input;
  /// For each channel: a frame's byte b enters as (b - mean) * scale.
  std::vector<double> mean;
  std::vector<double> scale;
  std::vector<Layer> layers;
  std::vector<Output> outputs;

  /// Bytes enter as they are. Throws BadInput.
  explicit Network(Shape frame);

  [[nodiscard]] Shape shape_of(int tensor) const {
    return tensor == 0 ? input : layers.at(tensor - 1).shape;
  }
  [[nodiscard]] int last() const { return static_cast<int>(layers.size()); }
  [[nodiscard]] double multiplications() const;

  /// Returns its tensor. Works out the shape of a convolution, given its bias, and of an add or a
  /// concat. Throws BadInput if the parts do not fit.
  int add(Layer layer);
  /// Multiplies each channel by its scale, adds its shift, and activates.
  int add_elementwise(int tensor, std::vector<double> scales, std::vector<double> shifts,
                      Activation activation = {});
  int add_activation(int tensor, Activation activation);
  void add_output(int tensor);
};

/// Throws BadInput for an empty tensor, or one that is too large to index.
Shape checked_shape(std::int64_t channels, std::int64_t height, std::int64_t width);

}  // namespace twinbench
