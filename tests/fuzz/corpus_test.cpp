#include "tests/fuzz/parsers.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

namespace fs = std::filesystem;

TEST(FuzzCorpus, SeedsAreTakenAndFindingsRefused) {
  int files = 0;
  for (const fs::directory_entry& kind :
       fs::directory_iterator(project_root() / "tests/fuzz/corpus")) {
    for (const fs::directory_entry& file : fs::directory_iterator(kind)) {
      EXPECT_EQ(parse_as(kind.path().filename(), io::read_file(file, 1 << 24)),
                !file.path().filename().string().starts_with("bad-"))
          << file;
      ++files;
    }
  }
  EXPECT_GE(files, 12);
}

}  // namespace
}  // namespace twinbench::testing
