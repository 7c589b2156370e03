#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "algorithms/common/network.hpp"
#include "algorithms/common/variant.hpp"

/// Runs a network on frame after frame, and works only where the picture has changed.
namespace twinbench::convcache {

/// In fp16, which needs a GPU, tensors and the weights of wide layers have 16 bits, and sums 32.
enum class Precision : std::uint8_t { fp64, fp32, fp16 };

/// Outputs are handed over as doubles in fp64, and else as floats.
constexpr std::size_t output_value_bytes(Precision precision) {
  return precision == Precision::fp64 ? sizeof(double) : sizeof(float);
}

/// Which parts of the last frame were computed anew: a grid of equal tiles over the frame.
struct Activity {
  int columns = 1;
  int rows = 1;
  std::vector<std::uint8_t> recomputed{1};

  [[nodiscard]] double share() const;
};

/// Frames and outputs are in the memory of the variant's device.
class Runner {
 public:
  Runner() = default;
  virtual ~Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  /// Forgets all frames so far.
  virtual void reset() {}

  /// `frame` has interleaved bytes. A variant that caches leaves a part of the picture as it last
  /// saw it while no value there is more than `threshold` grey levels off. The tuned ones also hold
  /// its root mean square to a quarter of that. With 0, nothing is approximated.
  virtual void run(Stream stream, const std::uint8_t* frame, float threshold) = 0;

  /// Writes one of the network's outputs for the last frame, channels first.
  virtual void export_output(Stream stream, int output, void* values) = 0;

  /// Waits for the stream.
  virtual Activity activity(Stream /*stream*/) { return {}; }
};

/// Throws BadInput for a precision or a layer that the variant does not have.
using Factory = std::unique_ptr<Runner>(const Network&, Precision);

struct Variant : VariantRow<Factory> {
  bool caches = false;
};

std::span<const Variant> variants();

/// The fastest variant on the device.
const Variant& choose(Device device);
/// Its twin without a cache, whose outputs are the same bit for bit if the threshold is 0.
const Variant& dense_on(Device device);

std::unique_ptr<Runner> make(std::string_view variant, const Network& network, Precision precision);

/// 3-5-4-3 channels with kernels of 5, 4 and 3; weights and biases from N(1, 1); bytes unscaled.
Network published_network(int width, int height, std::uint64_t seed = 1);

/// 3-64-64-64-64-16, 3x3 and padded, with ReLU between; He-normal weights, no bias; bytes / 255.
Network wide_network(int width, int height, std::uint64_t seed = 1);

}  // namespace twinbench::convcache
