#include "reference_cpu/convcache.hpp"

#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using ::testing::DoubleNear;

/// On the picture 1 2 3 / 4 5 6 / 7 8 200.
std::vector<double> output_of(const std::vector<Layer>& layers) {
  Network network({1, 3, 3});
  for (const Layer& layer : layers) {
    network.add(layer);
  }
  network.add_output(network.last());
  const std::array<std::uint8_t, 9> frame{1, 2, 3, 4, 5, 6, 7, 8, 200};
  return reference::evaluate(network, frame.data()).at(0);
}

TEST(ConvcacheReference, ConvolvesWithoutFlippingAndReadsBytesAsUnsigned) {
  EXPECT_THAT(
      output_of(
          {{.inputs = {0}, .down = {2}, .across = {2}, .weights = {10, 0, 0, 1}, .bias = {0.5}}}),
      ElementsAre(15.5, 26.5, 48.5, 250.5));
}

TEST(ConvcacheReference, PadsStridesAndDilates) {
  // Rows 0 and 2, of the columns (-1, 1), (0, 2) and (1, 3).
  EXPECT_THAT(output_of({{.inputs = {0},
                          .down = {.stride = 2},
                          .across = {2, 1, 2, 1, 1},
                          .weights = {100, 1},
                          .bias = {0}}}),
              ElementsAre(2, 103, 200, 8, 900, 800));
}

TEST(ConvcacheReference, KeepsGroupsApartAndActivates) {
  const Layer first_two{.inputs = {0},
                        .down = {.stride = 3},
                        .across = {.stride = 3},
                        .weights = {2, -3},
                        .bias = {0, 0}};
  EXPECT_THAT(output_of({first_two,
                         {.inputs = {1},
                          .groups = 2,
                          .weights = {1, 10, 1, 10},
                          .bias = {0, 0, 0, 0},
                          .activation = {.slopes = {1, 1, 0.5, 0.25}, .low = -7, .high = 6}}}),
              ElementsAre(2, 6, -1.5, -7));
  EXPECT_THAT(
      output_of({first_two,
                 {.operation = Operation::add, .inputs = {1, 1}, .activation = {.sigmoid = true}}}),
      ElementsAre(DoubleNear(0.982014, 1e-6), DoubleNear(0.002473, 1e-6)));
  EXPECT_THAT(
      output_of(
          {first_two,
           {.operation = Operation::softmax, .inputs = {1}, .shape = {2}, .softmax_length = 2}}),
      ElementsAre(DoubleNear(0.993307, 1e-6), DoubleNear(0.006693, 1e-6)));
}

TEST(ConvcacheReference, Pools) {
  constexpr Window window{.size = 2, .stride = 2, .before = 1};
  Layer pool{.operation = Operation::max_pool,
             .inputs = {0},
             .shape = {1, 2, 2},
             .down = window,
             .across = window};
  EXPECT_THAT(output_of({pool}), ElementsAre(1, 3, 7, 200));
  pool.operation = Operation::average_pool;
  EXPECT_THAT(output_of({pool}), ElementsAre(1, 2.5, 5.5, 54.75));
  pool.counts_padding = true;
  EXPECT_THAT(output_of({pool}), ElementsAre(0.25, 1.25, 2.75, 54.75));
}

TEST(ConvcacheReference, ResizesAndGathers) {
  const Layer resize{.operation = Operation::resize,
                     .inputs = {0},
                     .shape = {1, 1, 2},
                     .rows = {{0, 1, 0.25}},
                     .columns = {{0, 0, 0}, {1, 2, 0.5}}};
  EXPECT_THAT(output_of({resize}), ElementsAre(1.75, 3.25));
  EXPECT_THAT(output_of({resize,
                         {.operation = Operation::gather,
                          .inputs = {1, 0},
                          .shape = {3},
                          .sources = {10, 1, 2}}}),
              ElementsAre(200, 3.25, 1));
}

}  // namespace
}  // namespace twinbench::testing
