#include "bench/array_suite.hpp"

#include "bench/verify.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

TEST(ArraySuite, AMetricThatOverlooksNanDoesNotPassAnUnwrittenOutput) {
  using Floats = std::span<const float>;
  const auto copies = [](Stream, Floats in, std::span<float> out, const bench::Json&) {
    std::ranges::copy(in, out.begin());
  };
  const auto suite = bench::make_suite<float, float>(
      {.name = "copy",
       .input = [](const bench::Job&) { return std::vector{1.0F, 2.0F}; },
       .reference = copies,
       .variants = {{"right", Device::cpu, copies},
                    {"idle", Device::cpu,
                     [](Stream, Floats, std::span<float>, const bench::Json&) {}}},
       .metrics = {{"blind", [](Floats, Floats) { return 0.0; }}},
       .limits = {{"blind", bench::Bound::at_most, 1}}});
  const std::unique_ptr<bench::Workload> workload = suite->load({});
  for (const bench::VariantSpec& variant : suite->description().variants) {
    const bench::Verdict verdict =
        verify(*workload->make_trial(variant), Device::cpu, variant.check);
    EXPECT_EQ(verdict.fault.has_value(), variant.name == "idle") << variant.name;
  }
}

TEST(Examples, AnAlgorithmOfOnesOwnGetsClaimsAndCheckedParameters) {
  const Scratch folder;
  const Outcome outcome =
      shell(folder, "softplus reproduce '" +
                        (project_root() / "examples/softplus/softplus.json").string() + "'");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("Floats are enough +holds"));
  folder.write("e.json", R"({"algorithm": "softplus", "inputs": [{"generator": "random"}],
                             "parameters": {"length": -1}})");
  EXPECT_EQ(shell(folder, "softplus verify e.json").status, 2);
}

TEST(Examples, AVariantOfOnesOwnIsCheckedLikeTheOthers) {
  const Scratch folder;
  folder.write("e.json", R"({"algorithm": "laplacian", "inputs": [{"generator": "noise"}],
      "parameters": {"size": "33x17", "frames": 2}, "variants": ["one-thread", "cpu"]})");
  EXPECT_THAT(shell(folder, "laplacian_variant verify e.json").out, HasSubstr("2 passed"));
}

}  // namespace
}  // namespace twinbench::testing
