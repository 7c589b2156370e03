#include "bench/results.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

class Shards : public ::testing::Test {
 protected:
  Shards() {
    for (const char* name : {"a.json", "b.json"}) {
      folder_.write(name, R"({"algorithm": "sum", "inputs": [{"generator": "faint"}],
          "sweep": {"steps": [1, 2]}, "variants": ["reference", "cpu-right"],
          "timing": {"max_seconds": 0.002, "warmup_seconds": 0}})");
    }
  }

  [[nodiscard]] std::vector<std::string> ids_in(const std::string& name) const {
    const bench::Results results = bench::load_results(folder_ / name / "results.json");
    std::vector<std::string> ids;
    for (const bench::CaseResult* const result : cases_of(results)) {
      ids.push_back(result->id);
    }
    return ids;
  }

  Scratch folder_;
};

TEST_F(Shards, JoinToTheWholeRunInAnyOrder) {
  const Outcome outcome = shell(folder_, R"(set -e; export TWINBENCH_SAMPLES_ONLY=1
      planted run a.json b.json --out whole
      for part in 1 2 3; do planted run a.json b.json --shard $part/3 --out of3-$part; done
      for part in 1 2 3 4 5; do planted run a.json b.json --shard $part/5 --out of5-$part; done
      planted report of3-{3,1,2}/results.json --out three
      planted report of5-{5,4,3,2,1}/results.json --out five)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(ids_in("of3-1").size(), 4);
  EXPECT_EQ(ids_in("of5-5").size(), 0);
  EXPECT_EQ(ids_in("three"), ids_in("whole"));
  EXPECT_EQ(ids_in("five"), ids_in("whole"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("shards")));

  EXPECT_THAT(shell(folder_, "planted report of3-{1,3}/results.json --out some").out,
              HasSubstr("Of 3 shards, these results hold only 1, 3."));
  EXPECT_EQ(shell(folder_, "planted report of3-*/results.json --out of3-1").status, 2);
  EXPECT_EQ(ids_in("of3-1").size(), 4);
}

TEST_F(Shards, AreCountedFromOne) {
  for (const std::string shard : {"0/2", "3/2", "1", "1/0", "a/b"}) {
    const Outcome outcome = shell(folder_, "planted run a.json --out out --shard " + shard);
    EXPECT_EQ(outcome.status, 2) << shard;
    EXPECT_THAT(outcome.err, HasSubstr("from 1 to N"));
  }
}

}  // namespace
}  // namespace twinbench::testing
