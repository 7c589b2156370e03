#include "algorithms/laplacian/laplacian.hpp"

#include <fmt/core.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/random.hpp"
#include "bench/array_error.hpp"
#include "reference_cpu/laplacian.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using laplacian::Parameters;
using laplacian::Result;

constexpr std::array formats{PixelFormat::rgb, PixelFormat::i420, PixelFormat::nv12};

/// Runs `filter` on noise, at `offset` values into buffers that end where the frames do, and
/// compares with the reference. Values before the output must stay as they were.
template <typename Sample>
bench::Metrics compare_as(laplacian::Filter& filter, Device device, Memory memory,
                          std::size_t offset) {
  const Parameters& parameters = filter.parameters();
  const int frames = parameters.max_frames;
  const Bytes source(Memory::host, offset + frames * parameters.input.bytes());
  Random(parameters.input.width).fill(source.span());
  std::vector<Sample> expected(offset + frames * parameters.samples(), static_cast<Sample>(0x5555));
  reference::make_laplacian(parameters)
      ->run({}, source.data() + offset, expected.data() + offset, frames);

  const OwnedStream stream(device);
  const Bytes input(memory, source.size());
  const Buffer<Sample> output(memory, expected.size());
  const Buffer<Sample> actual(Memory::host, expected.size());
  copy(stream.view(), input.region(), source.region());
  fill(stream.view(), output.region(), 0x55);
  filter.run(stream.view(), input.data() + offset, output.data() + offset, frames);
  stream.synchronize();
  copy(stream.view(), actual.region(), output.region());
  stream.synchronize();
  bench::ArrayError error;
  error.add<Sample>(actual.span(), expected);
  return error.metrics();
}

bench::Metrics compare(laplacian::Filter& filter, Device device, Memory memory,
                       std::size_t offset = 0) {
  return filter.parameters().result == Result::clipped
             ? compare_as<std::uint8_t>(filter, device, memory, offset)
             : compare_as<std::int16_t>(filter, device, memory, offset);
}

bench::Metrics compare(const laplacian::Variant& variant, const Parameters& parameters,
                       std::size_t offset = 0) {
  return compare(*laplacian::make(variant.name, parameters), variant.device,
                 memory_of(variant.device), offset);
}

double largest(const bench::Metrics& metrics) { return bench::value_of(metrics, "max_abs_error"); }

void expect_right_at(const laplacian::Variant& variant, std::initializer_list<FrameSize> sizes) {
  for (const FrameSize size : sizes) {
    for (const PixelFormat format : formats) {
      for (const Result result : {Result::clipped, Result::signed16}) {
        EXPECT_LE(largest(compare(variant, {{size.width, size.height, format}, 0.5, result, 2})), 1)
            << fmt::format("{}x{} format {} result {}", size.width, size.height,
                           static_cast<int>(format), static_cast<int>(result));
      }
    }
  }
}

class LaplacianVariant : public ::testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { need(variant().device); }
  static const laplacian::Variant& variant() {
    return find_variant(laplacian::variants(), GetParam());
  }
};

TEST_P(LaplacianVariant, IsRightAtAwkwardSizes) {
  // Around a SIMD vector, a 160x64 tile and its seams.
  expect_right_at(variant(), {{1, 1},    {2, 1},    {1, 2},    {3, 3},    {1, 131},   {5, 4},
                              {16, 2},   {25, 3},   {26, 5},   {63, 7},   {64, 64},   {65, 65},
                              {159, 63}, {160, 66}, {161, 17}, {162, 18}, {163, 19},  {165, 17},
                              {48, 131}, {49, 65},  {176, 67}, {319, 17}, {321, 129}, {512, 511}});
}

TEST_P(LaplacianVariant, IsRightForAnyParametersAndAddresses) {
  EXPECT_TRUE(rc::check([] {
    const Result result = *rc::gen::element(Result::clipped, Result::signed16);
    const double least =
        result == Result::clipped ? laplacian::least_sigma : laplacian::least_signed_sigma;
    const Parameters parameters{{any_in(1, 500), any_in(1, 80), *rc::gen::elementOf(formats),
                                 *rc::gen::element(ColorMatrix::bt601, ColorMatrix::bt709),
                                 *rc::gen::element(ColorRange::limited, ColorRange::full)},
                                least * std::pow(4 / least, any_in(0, 100) / 100.0),
                                result,
                                any_in(1, 4)};
    RC_ASSERT(largest(compare(variant(), parameters, any_in(0, 17))) <= 1);
  }));
}

TEST_P(LaplacianVariant, ConvertsColourExactly) {
  // At this sigma one level in the RGB frame moves the result by ten, so any slip would show.
  for (const ColorMatrix matrix : {ColorMatrix::bt601, ColorMatrix::bt709}) {
    for (const ColorRange range : {ColorRange::limited, ColorRange::full}) {
      const bench::Metrics metrics =
          compare(variant(), {{640, 480, PixelFormat::i420, matrix, range}, 0.2, Result::signed16});
      EXPECT_LE(largest(metrics), 1);
      EXPECT_LT(bench::value_of(metrics, "differing_share"), 0.01);
    }
  }
}

TEST_P(LaplacianVariant, StreamsManyChunksBetweenHostBuffers) {
  const Device device = variant().device;
  const auto filter = laplacian::make_for_host(
      variant(), {{801, 600, PixelFormat::nv12}, 0.5, Result::signed16, 9});
  EXPECT_LE(largest(compare(*filter, device, host_memory_for(device))), 1);
  EXPECT_LE(largest(compare(*filter, device, Memory::host)), 1);
}

INSTANTIATE_TEST_SUITE_P(All, LaplacianVariant,
                         ::testing::ValuesIn(names_of(laplacian::variants())), name_from_parameter);

TEST(LaplacianCpu, IsRightWithEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    expect_right_at(laplacian::choose(Device::cpu, {}), {{9, 5}, {17, 4}, {33, 6}, {131, 9}});
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(LaplacianCpu, IsRightForBatchesThatBypassTheCache) {
  EXPECT_LE(
      largest(compare(laplacian::choose(Device::cpu, {}), {{1919, 1079}, 0.5, Result::clipped, 3})),
      1);
}

TEST(Laplacian, RefusesBadParameters) {
  const auto making = [](const Parameters& parameters) {
    return [=] { laplacian::make("cpu", parameters); };
  };
  for (const double sigma : {0.0, -1.0, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT(making({{4, 4}, sigma}), refuses("sigma"));
  }
  EXPECT_THAT(making({{4, 4}, 0.1, Result::signed16}), refuses("overflow"));
  EXPECT_THAT(making({{0, 4}}), refuses("0x4"));
  EXPECT_THAT(making({{60000, 60000}}), refuses("limits"));
  EXPECT_THAT([] { laplacian::make("fastest", {{4, 4}}); }, refuses("fastest", "gpu-tuned"));
  EXPECT_THAT([] { laplacian::make("cpu", {{4, 4}})->run({}, nullptr, nullptr, 2); },
              refuses("up to 1 frames"));
}

TEST(Laplacian, TheSignedResultFitsAtTheLeastSigmaAllowed) {
  const std::array<double, 5> kernel = reference::laplacian_kernel(laplacian::least_signed_sigma);
  EXPECT_LT(255 * 2 * std::abs(kernel[2]), 32767);
}

TEST(ZeroCrossings, MarksChangesOfSignThatAreSteepEnough) {
  const auto marks = [](const std::vector<std::int16_t>& line, bool upright, int least_step) {
    std::vector<std::int16_t> response;
    for (const std::int16_t value : line) {
      response.insert(response.end(), {0, value, 1});
    }
    std::vector<std::uint8_t> all(response.size(), 7);
    const int length = static_cast<int>(line.size());
    laplacian::zero_crossings(response.data(),
                              upright ? FrameSize{1, length} : FrameSize{length, 1}, least_step,
                              all.data());
    std::string green;
    for (std::size_t value = 0; value < all.size(); value += 3) {
      EXPECT_EQ(all[value] | all[value + 2], 0);
      green += all[value + 1] == 255 ? 'x' : '.';
    }
    return green;
  };
  for (const bool upright : {false, true}) {
    EXPECT_EQ(marks({5, 3, -4, -2, 0, 6, 0, 6, 0}, upright, 1), ".x..x....");
    EXPECT_EQ(marks({5, 3, -4, -2, 0, 6, 0, 6, 0}, upright, 8), "....x....");
    EXPECT_EQ(marks({-3}, upright, 1), ".");
  }
}

}  // namespace
}  // namespace twinbench::testing
