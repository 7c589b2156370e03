#include "reference_cpu/convcache.hpp"

#include <hwy/targets.h>

#include <numeric>

#include "algorithms/convcache/audit.hpp"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fixed_point.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using namespace convcache;
using Frame = std::vector<std::uint8_t>;
using Values = std::vector<double>;

Frame any_frame(Shape shape, std::uint64_t seed) {
  Frame frame(shape.size());
  Random(seed).fill(frame);
  return frame;
}

/// Changes one value, or a run of them.
void disturb(Frame& frame, Random& random) {
  const std::size_t first = random.below(frame.size());
  random.fill(std::span(frame).subspan(
      first, std::min<std::size_t>(random.below(2) * 40 + 1, frame.size() - first)));
}

class Session {
 public:
  Session(const Variant& variant, const Network& network, Precision precision)
      : network_(network),
        precision_(precision),
        device_(variant.device),
        stream_(device_),
        runner_(variant, network, precision) {}

  void run(const Frame& frame, float threshold = 0) {
    runner_.push(stream_.view(), frame.data(), threshold, nullptr);
    stream_.synchronize();
  }

  /// All of them, one after another.
  Values outputs() {
    Values all;
    for (int output = 0; output < std::ssize(network_.outputs); ++output) {
      precision_ == Precision::fp64 ? append<double>(output, all) : append<float>(output, all);
    }
    return all;
  }

  Runner& runner() { return runner_.runner(); }
  double share() { return runner().activity(stream_.view()).share(); }

 private:
  template <typename T>
  void append(int output, Values& all) {
    std::vector<T> values(network_.shape_of(network_.outputs[output].tensor).size());
    const Buffer<T> exported(memory_of(device_), values.size());
    runner().export_output(stream_.view(), output, exported.data());
    copy(stream_.view(), source_region<T>(values), exported.region());
    stream_.synchronize();
    all.insert(all.end(), values.begin(), values.end());
  }

  const Network& network_;
  Precision precision_;
  Device device_;
  OwnedStream stream_;
  HostRunner runner_;
};

Values expected_for(const Network& network, const Frame& frame) {
  Values all;
  for (const Values& output : reference::evaluate(network, frame.data())) {
    all.insert(all.end(), output.begin(), output.end());
  }
  return all;
}

/// The worst error over a few frames that differ little.
double worst_error(const Variant& variant, const Network& network, Precision precision,
                   int frames = 3) {
  Session session(variant, network, precision);
  Frame frame = any_frame(network.input, 1);
  Random random(2);
  double worst = 0;
  for (int count = 0; count < frames; ++count, disturb(frame, random)) {
    session.run(frame);
    const double error = error_between(session.outputs(), expected_for(network, frame));
    worst = std::max(worst, std::isnan(error) ? HUGE_VAL : error);
  }
  return worst;
}

double tolerance_of(Precision precision) {
  return std::array{1e-12, 1e-5, 5e-3}[static_cast<int>(precision)];
}

Window any_window(int length, bool slides) {
  Window window{any_in(1, 6), slides ? 1 : any_in(1, 4), slides ? 1 : any_in(1, 3), any_in(0, 3),
                any_in(0, 3)};
  window.after += std::max(window.extent() - length, 0);
  return window;
}

Network any_chain() {
  const bool narrow = any_in(0, 2) == 0;
  NetworkMaker maker({any_in(1, 5), any_in(1, 45), any_in(1, 70)});
  for (int layers = any_in(1, 4); layers > 0; --layers) {
    const Shape shape = maker.network.shape_of(maker.network.last());
    const int groups = narrow ? 1 : std::gcd(shape.channels, std::max(any_in(-6, 9), 1));
    const int channels = groups * any_in(1, narrow ? 7 : 20 / groups + 2);
    const std::array activations{Activation(), Activation{.slopes = maker.values(channels)},
                                 Activation{.low = -0.5, .high = 2}, Activation{.sigmoid = true}};
    maker.convolve(maker.network.last(), channels, any_window(shape.height, narrow),
                   any_window(shape.width, narrow), activations[any_in(0, 4)], groups);
  }
  return maker.finish();
}

/// Branches, every operation, and three outputs.
Network every_kind_of_layer() {
  NetworkMaker maker({3, 75, 101});
  Network& network = maker.network;
  const int stem = network.add_activation(
      network.add_elementwise(maker.convolve(0, 24, padded(3, 2), padded(3, 2)), maker.values(24),
                              maker.values(24)),
      Activation::relu());
  const int depthwise =
      maker.convolve(stem, 24, padded(3, 1, 2), padded(5), {.slopes = maker.values(24)}, 24);
  const int sum = network.add_activation(
      network.add({.operation = Operation::add, .inputs = {stem, depthwise}}),
      {.low = 0, .high = 6});
  const int largest = network.add({.operation = Operation::max_pool,
                                   .inputs = {sum},
                                   .shape = {24, 19, 26},
                                   .down = padded(3, 2),
                                   .across = padded(3, 2)});
  const int mean = network.add({.operation = Operation::average_pool,
                                .inputs = {maker.convolve(sum, 5, {}, {})},
                                .shape = {5, 19, 26},
                                .down = {2, 2},
                                .across = {2, 2, 1, 1},
                                .counts_padding = true});
  Layer resize{.operation = Operation::resize,
               .inputs = {network.add({.operation = Operation::concat, .inputs = {mean, largest}})},
               .shape = {29, 37, 26}};
  for (int place = 0; place < 37; ++place) {
    resize.rows.push_back({place / 2, (place + 1) / 2, place % 2 * 0.5});
    resize.columns.push_back({place, place, 0});
  }
  const int map = maker.convolve(network.add(resize), 2, padded(3), padded(3));
  network.add_output(map);

  Layer transpose{.operation = Operation::gather, .inputs = {map}, .shape = {37 * 26, 2}};
  for (int index = 0; index < 2 * 37 * 26; ++index) {
    transpose.sources.push_back(index % 2 * 37 * 26 + index / 2);
  }
  network.add_output(network.add({.operation = Operation::softmax,
                                  .inputs = {network.add(transpose)},
                                  .shape = transpose.shape,
                                  .softmax_length = 2}));
  maker.convolve(maker.convolve(largest, 40, {19}, {26}, Activation::relu()), 7, {}, {});
  return maker.finish();
}

const Variant& variant_named(std::string_view name) {
  static constexpr Variant portable{
      {"gpu-portable", Device::gpu, "", TWINBENCH_IF_CUDA(make_gpu_tuned_without_wgmma)}, true};
  return name == portable.name ? portable : find_variant(variants(), name);
}

class RunnerTest : public ::testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { need(variant.device); }

  [[nodiscard]] std::vector<Precision> precisions() const {
    if (variant.name == "gpu-portable") {
      return {Precision::fp32, Precision::fp16};
    }
    if (variant.name.ends_with("cached") || variant.name.ends_with("plain")) {
      return {Precision::fp64};
    }
    return variant.device == Device::gpu
               ? std::vector{Precision::fp64, Precision::fp32, Precision::fp16}
               : std::vector{Precision::fp64, Precision::fp32};
  }

  const Variant& variant = variant_named(GetParam());
};

class RunnerVariant : public RunnerTest {};
class TunedRunnerVariant : public RunnerTest {};

INSTANTIATE_TEST_SUITE_P(All, RunnerVariant, ::testing::ValuesIn(names_of(variants())),
                         name_from_parameter);
INSTANTIATE_TEST_SUITE_P(All, TunedRunnerVariant,
                         ::testing::Values("cpu-tuned", "gpu-tuned", "gpu-portable"),
                         name_from_parameter);

TEST_P(RunnerVariant, AgreesWithTheReferenceOnAnyChainOfConvolutions) {
  EXPECT_TRUE(rc::check([&] {
    const Precision precision = *rc::gen::elementOf(precisions());
    RC_ASSERT(worst_error(variant, any_chain(), precision, 2) < tolerance_of(precision));
  }));
}

TEST_P(RunnerVariant, HasThinLayersWithWideKernels) {
  for (int width = 6; width <= 11; ++width) {
    NetworkMaker maker({1 + width % 3, 21, 37});
    maker.convolve(0, 1 + width % 3, padded(3), padded(width), Activation::relu());
    maker.convolve(1, 2, {2}, {width - 4});
    maker.convolve(2, 3 - width % 3, {2}, {3});
    EXPECT_LT(worst_error(variant, maker.finish(), Precision::fp64, 2), 1e-12) << width;
  }
}

TEST_P(RunnerVariant, HasFullyConnectedLayersAnywhere) {
  NetworkMaker maker({3, 9, 11});
  Layer flatten{.operation = Operation::gather,
                .inputs = {maker.convolve(0, 4, {3}, {3}, Activation::relu())},
                .shape = {4 * 7 * 9}};
  flatten.sources.resize(flatten.shape.size());
  std::iota(flatten.sources.begin(), flatten.sources.end(), 0);
  maker.convolve(maker.convolve(maker.network.add(flatten), 33, {}, {}, Activation::relu()), 5, {},
                 {});
  EXPECT_LT(worst_error(variant, maker.finish(), Precision::fp64), 1e-12);
}

TEST_P(RunnerVariant, ThePublishedModelKeepsToItsToleranceFor751Frames) {
  const Network network = published_network(13, 12);
  Session session(variant, network, Precision::fp64);
  double worst = 0;
  for (int count = 0; count < 751; ++count) {
    const Frame frame = any_frame(network.input, count);
    session.run(frame);
    const Values expected = expected_for(network, frame);
    for (std::size_t index = 0; const double value : session.outputs()) {
      worst = std::max(std::abs(value - expected[index++]), worst);
    }
  }
  EXPECT_LT(worst, 1e-5);
}

TEST_P(RunnerVariant, AResetEqualsAFreshInstance) {
  const Network network = published_network(50, 40);
  Session used(variant, network, Precision::fp64);
  Session fresh(variant, network, Precision::fp64);
  Frame frame = any_frame(network.input, 1);
  used.run(frame);
  used.runner().reset();
  frame[100] ^= 1;
  used.run(frame, 50);
  fresh.run(frame, 50);
  // Atomics add in any order.
  EXPECT_LE(error_between(used.outputs(), fresh.outputs()),
            variant.name == "gpu-cached" ? 1e-14 : 0);
}

TEST_P(RunnerVariant, ASlowFadeIsFollowedUnderAThreshold) {
  Network network({1, 20, 30});
  network.add_output(network.add_elementwise(0, {1}, {0}));
  Session session(variant, network, Precision::fp64);
  for (int level = 0; level < 256; ++level) {
    session.run(Frame(network.input.size(), level), 8);
    ASSERT_THAT(session.outputs(), ::testing::Each(::testing::DoubleNear(level, 8)));
  }
}

TEST_P(TunedRunnerVariant, RunsEveryKindOfLayerAndEqualsTheDenseVariantBitForBit) {
  for (const Precision precision : precisions()) {
    for (const Network& network :
         {every_kind_of_layer(), wide_network(43, 21), published_network(150, 90)}) {
      if (precision == Precision::fp16 && network.last() == 3) {
        continue;  // The published model's values are too large for it.
      }
      EXPECT_LT(worst_error(variant, network, precision, 1), tolerance_of(precision))
          << network.last() << " layers";
      Session cached(variant, network, precision);
      Session dense(variant.name == "gpu-portable" ? variant : dense_on(variant.device), network,
                    precision);
      Frame frame = any_frame(network.input, 1);
      Random random(3);
      for (int count = 0; count < 12; ++count, disturb(frame, random)) {
        cached.run(frame);
        dense.runner().reset();
        dense.run(frame);
        ASSERT_EQ(error_between(cached.outputs(), dense.outputs()), 0)
            << network.last() << " layers, frame " << count;
      }
    }
  }
}

// On the GPU, such a network works on the frame's bytes, in integers.
TEST_P(TunedRunnerVariant, HasAnySingleLayerWithoutPadding) {
  EXPECT_TRUE(rc::check([&] {
    const int channels = any_in(1, 7);
    const Window down{any_in(1, 19)};
    const Window across{any_in(1, channels <= 3 ? 11 : 6)};
    NetworkMaker maker({any_in(1, 5), down.size + any_in(0, 40), across.size + any_in(0, 280)});
    maker.network.mean = maker.values(maker.network.input.channels, 100);
    maker.network.scale = maker.values(maker.network.input.channels, 0.01);
    maker.convolve(0, channels, down, across,
                   any_in(0, 2) == 0 ? Activation() : Activation{.slopes = maker.values(channels)});
    const Precision precision = *rc::gen::elementOf(precisions());
    RC_ASSERT(worst_error(variant, maker.finish(), precision, 2) < tolerance_of(precision));
  }));
}

TEST_P(TunedRunnerVariant, HasASingleLayerOnAFrameThatFillsAGpu) {
  NetworkMaker maker({3, 3001, 131});
  maker.convolve(0, 1, {9}, {2}, Activation::relu());
  const Network network = maker.finish();
  for (const Precision precision : precisions()) {
    EXPECT_LT(worst_error(variant, network, precision, 2), tolerance_of(precision));
  }
}

// The sums must not be the small difference of large ones.
TEST_P(TunedRunnerVariant, IsPreciseOnABlackFrame) {
  const Network network = published_network(20, 20);
  const Frame black(network.input.size(), 0);
  Session session(variant, network, Precision::fp32);
  session.run(black);
  EXPECT_LT(error_between(session.outputs(), expected_for(network, black)), 1e-6);
}

TEST_P(TunedRunnerVariant, SeesAChangeInAnyByteOfTheFrame) {
  NetworkMaker maker({3, 19, 133});
  maker.convolve(0, 1, {3}, {3});
  const Network network = maker.finish();
  Session session(variant, network, precisions().front());
  Frame frame = any_frame(network.input, 1);
  session.run(frame);
  session.run(frame);
  EXPECT_EQ(session.share(), 0);
  for (std::size_t index = 0; index < frame.size(); index += 20) {
    frame[index] ^= 1;
    session.run(frame);
    ASSERT_GT(session.share(), 0) << index;
  }
}

// On the GPU, such layers share each sum among several lanes.
TEST_P(TunedRunnerVariant, HasManyChannelsOnASmallPicture) {
  for (const auto& [side, inputs, outputs] : {std::tuple(11, 150, 5), {11, 19, 3}, {96, 18, 64}}) {
    NetworkMaker maker({3, side, side});
    maker.convolve(maker.convolve(0, inputs, {}, {}), outputs, padded(3), padded(3));
    const Network network = maker.finish();
    for (const Precision precision : precisions()) {
      EXPECT_LT(worst_error(variant, network, precision, 2), tolerance_of(precision)) << inputs;
    }
  }
}

// On Hopper, layers with this many outputs run on tensor cores in fp32 too.
TEST_P(TunedRunnerVariant, HasAnyLayerWithManyOutputs) {
  EXPECT_TRUE(rc::check([&] {
    const int outputs = any_in(1, 140);
    const int side = 1 + static_cast<int>(std::sqrt(40000 / outputs));
    const Window down = any_window(side, false);
    const Window across = any_window(side, false);
    NetworkMaker maker({1, side * down.stride + down.extent(),
                        (side + any_in(0, 9)) * across.stride + across.extent()});
    const int strides = down.stride * across.stride;
    const int inputs = any_in(1, 2 + std::min(60 / (down.size * across.size), outputs / strides));
    maker.convolve(maker.convolve(0, inputs, {}, {2}, Activation::relu()), outputs, down, across,
                   any_in(0, 2) == 0 ? Activation() : Activation{.slopes = maker.values(outputs)});
    RC_ASSERT(worst_error(variant, maker.finish(), Precision::fp32, 2) < 2e-6);
  }));
}

// Tensor cores round towards zero, and the bias of that must not add up along a sum. The larger
// pictures give each block several rounds of tiles, with each number of columns.
TEST_P(TunedRunnerVariant, KeepsThePrecisionOfFloatsInLongSums) {
  for (const auto& [side, inputs, outputs] :
       {std::tuple(24, 301, 64), {203, 21, 64}, {203, 35, 23}, {333, 37, 5}}) {
    NetworkMaker maker({3, side, side});
    maker.convolve(maker.convolve(0, inputs, {}, {}, Activation::relu()), outputs, padded(3),
                   padded(3));
    const Network network = maker.finish();
    Session floats(variant, network, Precision::fp32);
    Session doubles(variant, network, Precision::fp64);
    Frame frame = any_frame(network.input, 1);
    Random random(2);
    for (int count = 0; count < 2; ++count, disturb(frame, random)) {
      floats.run(frame);
      doubles.run(frame);
      EXPECT_LT(error_between(floats.outputs(), doubles.outputs()), 2e-6) << inputs;
    }
  }
}

TEST_P(TunedRunnerVariant, HasAny3x3LayerWithManyChannels) {
  EXPECT_TRUE(rc::check([&] {
    const auto any_padding = [] { return Window{3, 1, 1, any_in(0, 3), any_in(0, 3)}; };
    const int outputs = any_in(8, 30);
    NetworkMaker maker({1, any_in(3, 24), any_in(9, 45)});
    const std::array activations{Activation(), Activation{.slopes = maker.values(outputs)},
                                 Activation{.sigmoid = true}};
    maker.convolve(maker.convolve(0, any_in(8, 30), {}, {}, Activation::relu()), outputs,
                   any_padding(), any_padding(), activations[any_in(0, 3)]);
    RC_ASSERT(worst_error(variant, maker.finish(), Precision::fp32, 2) < 2e-6);
  }));
}

// A layer that is computed in patches rounds differently wherever a patch sees a change, which is
// further than its window reaches.
TEST_P(TunedRunnerVariant, EqualsTheDenseVariantAfterAChangeAtACellsEdge) {
  const Network network = wide_network(96, 64);
  Session cached(variant, network, Precision::fp32);
  Session anew(variant, network, Precision::fp32);
  Frame frame = any_frame(network.input, 1);
  cached.run(frame);
  for (const int place : {11, 12, 27, 28, 43, 44, 59, 60}) {
    frame[std::size_t{3} * (place * 96 + place)] ^= 128;
    cached.run(frame);
    anew.runner().reset();
    anew.run(frame);
    ASSERT_EQ(error_between(cached.outputs(), anew.outputs()), 0) << place;
  }
}

TEST_P(TunedRunnerVariant, WorksOnlyWhereThePictureChanges) {
  const Network network = wide_network(160, 128);
  for (const Precision precision : precisions()) {
    Session session(variant, network, precision);
    Frame frame = any_frame(network.input, 1);
    session.run(frame);
    EXPECT_EQ(session.share(), 1);
    session.run(frame);
    EXPECT_EQ(session.share(), 0);
    frame[std::size_t{3} * (70 * 160 + 70)] ^= 4;
    session.run(frame, 4);
    EXPECT_EQ(session.share(), 0);
    session.run(frame, 3);
    // Winograd's patches carry a change to 4x4 of the 80 tiles, where windows carry it to 3x3.
    const bool in_patches = variant.device == Device::cpu && precision == Precision::fp32;
    EXPECT_THAT(session.share(), AllOf(::testing::Gt(0), ::testing::Lt(in_patches ? 0.21 : 0.12)));
  }
}

TEST_P(TunedRunnerVariant, ErrorDoesNotGrowOver10000Frames) {
  NetworkMaker maker({3, 12, 20});
  maker.convolve(maker.convolve(0, 8, padded(3), padded(3), Activation::relu()), 2, padded(3),
                 padded(3));
  const Network network = maker.finish();
  for (const float threshold : {0.0F, 6.0F}) {
    Session session(variant, network, precisions().back());
    Frame frame = any_frame(network.input, 1);
    session.run(frame);
    const Values first = session.outputs();
    Random random(1);
    for (int count = 0; count < 10000; ++count) {
      disturb(frame, random);
      frame[count % frame.size()] += 1;
      session.run(frame, threshold);
    }
    session.run(any_frame(network.input, 1), threshold);
    EXPECT_EQ(session.outputs(), first);
  }
}

TEST_P(TunedRunnerVariant, ChoosesAThresholdThatUsesTheBudget) {
  const Network network = wide_network(40, 24);
  std::vector<Frame> frames(12, any_frame(network.input, 1));
  std::vector<const std::uint8_t*> clip;
  for (int level = 0; Frame& frame : frames) {
    std::ranges::transform(frame, frame.begin(), [&](int grey) { return grey / 2 + level; });
    clip.push_back(frame.data());
    ++level;
  }
  // The auditor runs the dense variant, which in fp32 has a kernel that the portable one lacks.
  const Precision precision = variant.name == "gpu-portable" ? Precision::fp64 : Precision::fp32;
  HostRunner runner(variant, network, precision);
  Auditor auditor(variant.device, network, precision);
  const float threshold = choose_threshold({}, runner, auditor, clip, 0.03);
  EXPECT_THAT(error_on({}, runner, auditor, clip, threshold, 1).relative(),
              AllOf(::testing::Gt(0), ::testing::Le(0.03)));
  EXPECT_GT(error_on({}, runner, auditor, clip, 1.03F * threshold, 1).relative(), 0.03);
  EXPECT_EQ(error_on({}, runner, auditor, clip, 0, 1).relative(), 0);
}

TEST(Convcache, EveryInstructionSetAgrees) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Network& network : {every_kind_of_layer(), wide_network(35, 6)}) {
      EXPECT_LT(worst_error(choose(Device::cpu), network, Precision::fp32, 2), 1e-5)
          << hwy::TargetName(target);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

RC_GTEST_PROP(Convcache, TwoLinearConvolutionsComposeIntoOne, ()) {
  NetworkMaker maker({any_in(1, 4), 13, 15});
  maker.convolve(0, any_in(1, 5), padded(any_in(1, 6)), {any_in(1, 6)});
  maker.convolve(1, any_in(1, 5), {any_in(1, 6)}, {any_in(1, 6)}, Activation::relu());
  const Network apart = maker.finish();
  Network together = apart;
  together.layers = {compose(apart.layers[0], apart.layers[1]).value_or(Layer())};
  together.outputs[0].tensor = 1;
  std::vector<std::uint8_t> frame(apart.input.size());
  maker.random.fill(frame);
  RC_ASSERT(error_between(reference::evaluate(together, frame.data())[0],
                          reference::evaluate(apart, frame.data())[0]) < 1e-12);
  RC_ASSERT(!compose(apart.layers[1], apart.layers[0]));
}

RC_GTEST_PROP(Convcache, FixedPointDigitsGiveBackTheWeights, ()) {
  NetworkMaker maker({1, 5, 5});
  maker.random = Random(any_in(0, 1000));
  maker.convolve(0, 1, {5}, {5});
  const int digits = *rc::gen::element(3, 7);
  const FixedPointLayer fixed = to_fixed_point(maker.network, digits);
  for (std::size_t tap = 0; tap < fixed.weights.size(); ++tap) {
    std::int64_t joined = 0;
    for (int place = digits - 1; place >= 0; --place) {
      joined = 256 * joined + digit_of(fixed.weights[tap], place);
    }
    RC_ASSERT(joined == fixed.weights[tap]);
    RC_ASSERT(std::abs(64 * fixed.unit[0] * static_cast<double>(joined) -
                       maker.network.layers[0].weights[tap]) < (digits == 3 ? 1e-7 : 3e-16));
  }
}

TEST(Convcache, FusingLeavesATensorThatIsUsedTwice) {
  EXPECT_EQ(fuse(every_kind_of_layer()).last(), every_kind_of_layer().last() - 3);
  NetworkMaker maker({3, 5, 5});
  const int shared = maker.convolve(0, 2, {3}, {3});
  maker.network.add({.operation = Operation::add,
                     .inputs = {shared, maker.network.add_activation(shared, Activation::relu())}});
  EXPECT_EQ(fuse(maker.finish()).last(), 3);
}

TEST(Convcache, VariantsSayWhatTheyCannotDo) {
  EXPECT_THAT([] { make("cpu-tuned", published_network(20, 20), Precision::fp16); },
              refuses("fp16"));
  EXPECT_THAT([] { make("cpu-cached", every_kind_of_layer(), Precision::fp64); },
              refuses("only convolutions"));
  EXPECT_THAT([] { published_network(9, 20); }, refuses("does not fit"));
}

}  // namespace
}  // namespace twinbench::testing
