// libFuzzer's entry; see ci/fuzz.

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const char* const kind = std::getenv("TWINBENCH_FUZZ");
  twinbench::testing::parse_as(kind == nullptr ? "" : kind,
                               {reinterpret_cast<const char*>(bytes), count});
  return 0;
}
