#include "bench/suites/matching/peers.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "algorithms/common/errors.hpp"

namespace twinbench {
namespace {

// Peers share a process, so one that kept OpenMP to one thread would slow down the next.
TEST(Peers, FaissLeavesOpenMpItsThreads) {
  std::unique_ptr<matching::Matcher> faiss;
  try {
    faiss = suites::make_faiss_matcher({}, {});
  } catch (const Missing& missing) {
    GTEST_SKIP() << missing.what();
  }
  const auto threads = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  ASSERT_NE(threads, nullptr);
  const int before = threads();
  const std::vector<Descriptor> features(40);
  const std::array<matching::Descriptors, 2> images{features, features};
  const std::array<matching::Pair, 1> pairs{{{0, 1}}};
  faiss->load({}, images);
  faiss->match({}, pairs, [](std::size_t /*pair*/, auto /*matches*/) {});
  EXPECT_EQ(threads(), before);
}

}  // namespace
}  // namespace twinbench
