#include "reference_cpu/matching.hpp"

#include <hwy/highway.h>

#include <numeric>

#include "tests/support/features.hpp"
#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using matching::Pair;
using matching::Parameters;
using Set = std::vector<std::vector<Descriptor>>;

std::vector<Pair> all_pairs(const Set& set) {
  std::vector<Pair> pairs;
  for (int first = 0; first < std::ssize(set); ++first) {
    for (int second = 0; second < std::ssize(set); ++second) {
      pairs.push_back({first, second});
    }
  }
  return pairs;
}

/// The number of matches, or -1 if they are not the reference's.
long compare(const matching::Variant& variant, const Set& set, const Parameters& parameters,
             std::vector<Pair> pairs = {}) {
  const std::vector<matching::Descriptors> images(set.begin(), set.end());
  if (pairs.empty()) {
    pairs = all_pairs(set);
  }
  const MatchLists lists =
      match_with(*matching::make(variant.name, parameters, images), variant.device, images, pairs);
  if (lists != match_with(*reference::make_matcher(variant.method, parameters, images), Device::cpu,
                          images, pairs)) {
    return -1;
  }
  return std::transform_reduce(lists.begin(), lists.end(), 0L, std::plus(), std::ranges::ssize);
}

Set set_of(std::initializer_list<std::size_t> sizes, std::size_t landmarks) {
  Set set;
  for (const std::size_t size : sizes) {
    set.push_back(sightings(size, landmarks, set.size()));
  }
  return set;
}

class MatchingVariant : public ::testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override { need(variant().device); }
  static const matching::Variant& variant() {
    return find_variant(matching::variants(), GetParam());
  }
};

TEST_P(MatchingVariant, IsRightAtAwkwardSizes) {
  const Set set = set_of({0, 1, 2, 3, 127, 129, 256, 385, 1025}, 500);
  EXPECT_GT(compare(variant(), set, {}), 1000);
  EXPECT_GT(compare(variant(), set, {.cross_check = true}), 1000);
  EXPECT_EQ(compare(variant(), set_of({0, 0}, 1), {.cross_check = true}), 0);
}

TEST_P(MatchingVariant, IsRightForTooFewPairsToFillAGpu) {
  const Set set = set_of({900, 1283, 5, 4500}, 800);
  EXPECT_GE(compare(variant(), set, {}, {{1, 3}}), 0);
  EXPECT_GT(compare(variant(), set, {}, {{0, 1}}), 100);
  EXPECT_GT(compare(variant(), set, {.cross_check = true}, {{1, 0}, {2, 1}, {1, 2}}), 100);
}

TEST_P(MatchingVariant, IsRightForAnyParameters) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    const Parameters parameters{.ratio = any_in(30, 101) / 100.0,
                                .cross_check = any_in(0, 2) == 1,
                                .bits = any_in(4, 9),
                                .tables = any_in(1, 17),
                                .kept = any_in(2, 33),
                                .seed = seed};
    const std::size_t landmarks = any_in(1, 200);
    const Set set{sightings(any_in(0, 100), landmarks, seed),
                  sightings(any_in(0, 300), landmarks, seed + 1)};
    RC_ASSERT(compare(variant(), set, parameters, {{0, 1}}) >= 0);
  }));
}

TEST_P(MatchingVariant, IsRightForIdenticalAndExtremeDescriptors) {
  Descriptor full{};
  full.fill(255);
  Descriptor almost = full;
  almost[127] = 0;
  const Set set{
      std::vector(700, full), std::vector(600, Descriptor{}), {full, {}}, {almost, {}, {1}}};
  EXPECT_GT(compare(variant(), set, {.ratio = 1}), 600);
  EXPECT_GE(compare(variant(), set, {.cross_check = true}), 2);
  EXPECT_GE(compare(variant(), set, {.ratio = 1}, {{0, 2}, {1, 3}, {3, 0}, {2, 1}}), 0);
}

TEST_P(MatchingVariant, FindsTheLastFeatureOfAnImageThatFillsOneBucket) {
  // The others differ enough to have another code, but not to leave all 16 buckets.
  Descriptor base{};
  Random(1).fill(base);
  Set set{{base}, std::vector(5000, base)};
  for (std::size_t feature = 0; feature + 1 < set[1].size(); ++feature) {
    std::fill_n(set[1][feature].begin() + 40, 16, 0);
  }
  const std::vector<matching::Descriptors> images(set.begin(), set.end());
  const Parameters parameters{.bits = 4, .tables = 16};
  const std::vector<Descriptor> varied = sightings(500, 500, 1);
  const std::array<matching::Descriptors, 1> training{varied};
  const std::array pair{Pair{0, 1}};
  const MatchLists lists =
      match_with(*matching::make(GetParam(), parameters, training), variant().device, images, pair);
  EXPECT_EQ(lists, match_with(*reference::make_matcher(variant().method, parameters, training),
                              Device::cpu, images, pair));
  EXPECT_THAT(lists.at(0), ElementsAre(Match{0, 4999}));
}

TEST_P(MatchingVariant, TakesAnImageOf300000Features) {
  Set set{std::vector<Descriptor>(300000)};
  Random(1).fill(
      {reinterpret_cast<std::uint8_t*>(set[0].data()), set[0].size() * sizeof(Descriptor)});
  // A cascade needs a second candidate in the small image too, so each copy there has a near twin.
  std::vector<Descriptor>& few = set.emplace_back();
  for (const std::size_t feature : {299999, 70000}) {
    few.insert(few.end(), 2, set[0][feature]);
    few.back()[0] ^= 1;
  }
  const std::vector<matching::Descriptors> images(set.begin(), set.end());
  const MatchLists lists = match_with(*matching::make(GetParam(), {.cross_check = true}, images),
                                      variant().device, images, std::array{Pair{1, 0}, Pair{0, 1}});
  EXPECT_THAT(lists.at(0), ElementsAre(Match{0, 299999}, Match{2, 70000}));
  EXPECT_THAT(lists.at(1), ElementsAre(Match{70000, 2}, Match{299999, 0}));
}

TEST_P(MatchingVariant, DeliversManyBatchesInOrderAndCanBeLoadedAgain) {
  const Set small = set_of({9, 12}, 10);
  const Set larger = set_of({40, 50, 60}, 40);
  const std::vector<matching::Descriptors> training(larger.begin(), larger.end());
  const auto matcher = matching::make(GetParam(), {.bits = 4}, training);
  const auto oracle = reference::make_matcher(variant().method, {.bits = 4}, training);
  for (const Set* set : {&small, &larger, &small}) {
    const std::vector<matching::Descriptors> images(set->begin(), set->end());
    std::vector<Pair> pairs;
    while (pairs.size() < 300) {
      std::ranges::copy(all_pairs(*set), std::back_inserter(pairs));
    }
    EXPECT_EQ(match_with(*matcher, variant().device, images, pairs),
              match_with(*oracle, Device::cpu, images, pairs));
  }
}

INSTANTIATE_TEST_SUITE_P(All, MatchingVariant, ::testing::ValuesIn(names_of(matching::variants())),
                         name_from_parameter);

TEST(MatchingCpu, IsRightWithEveryInstructionSet) {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const char* name : {"cpu-exact", "cpu-cascade", "cpu-improved"}) {
      EXPECT_GT(compare(find_variant(matching::variants(), name), set_of({70, 259}, 200), {}), 100)
          << name << " with " << hwy::TargetName(target);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Matching, RefusesBadParametersAndPairs) {
  const auto making = [](const Parameters& parameters) {
    return [=] { matching::make("cpu-cascade", parameters, {}); };
  };
  EXPECT_THAT(making({.ratio = std::nan("")}), refuses("ratio"));
  EXPECT_THAT(making({.bits = 17}), refuses("bits", "16"));
  EXPECT_THAT(making({.kept = 1}), refuses("kept"));
  EXPECT_THAT(
      [] {
        match_with(*matching::make("cpu-exact", {}, {}), Device::cpu, {}, std::array{Pair{0, 0}});
      },
      refuses("not among"));
}

}  // namespace
}  // namespace twinbench::testing
