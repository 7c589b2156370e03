#include "io/hit_file.hpp"

#include "tests/support/property.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

std::vector<io::HitBatch> batches_of(std::string_view text,
                                     const io::HitFileOptions& options = {}) {
  const Scratch folder;
  io::HitFile file(folder.write("hits.csv", text), options);
  std::vector<io::HitBatch> batches;
  while (std::optional<io::HitBatch> batch = file.next()) {
    batches.push_back(std::move(*batch));
  }
  return batches;
}

auto reading(const std::string& text, const io::HitFileOptions& options = {}) {
  return [=] { batches_of(text, options); };
}

TEST(HitFile, ReadsFilesAsPeopleSaveThem) {
  for (const char* const text :
       {"x,y\n1.5,-2\n3,4e1", "\xEF\xBB\xBFX,Y\r\n1.5,-2\r\n\r\n+3,40\r\n,\r\n",
        "Hits of run 7, in cm\n\nnote;y (cm);x [cm]\n\"a;b\";-2;1,5\n\"two\nlines\";40;3\n",
        "hits in x and y\nx\ty\t\n1.5\t-2\t\n3\t40\t\n",
        "# x y\n  1.5   -2\n# a comment with a \" in it\n3 40\n",
        "sep=,\r\"x\", \"y\"\r\"1.5\", \"-2\"\r3,40\r"}) {
    const io::HitBatch batch = batches_of(text).at(0);
    EXPECT_THAT(batch.events.x, ElementsAre(1.5, 3)) << text;
    EXPECT_THAT(batch.events.y, ElementsAre(-2, 40)) << text;
    EXPECT_THAT(batch.rows, ElementsAre(0, 1)) << text;
  }
}

TEST(HitFile, NamesTheLineAndTheCause) {
  EXPECT_THAT(reading("x,y\n1,2\n\n3,NaN\n"), refuses("hits.csv, line 4", "y is 'NaN'"));
  EXPECT_THAT(reading("x,y\n1 cm,2\n"), refuses("line 2", "x is '1 cm'"));
  EXPECT_THAT(reading("x,y\n#DIV/0!,2\n"), refuses("line 2", "#DIV/0!"));
  EXPECT_THAT(reading("x,y\n#N/A,2\n"), refuses("line 2", "#N/A"));
  EXPECT_THAT(reading("x,y\n1,1e39\n"), refuses("line 2", "finite"));
  EXPECT_THAT(reading("x,y\n1,\n"), refuses("line 2", "y is ''"));
  EXPECT_THAT(reading("event,x,y\nTotal\n"), refuses("line 2", "1 fields"));
  EXPECT_THAT(reading("x,y\n1,5,2,5\n"), refuses("line 2", "4 fields"));
  EXPECT_THAT(reading("x;y\n1.5;1,234\n"), refuses("line 2", "decimal"));
  EXPECT_THAT(reading("x,y,note\n1,2,\"open\n3,4,\n"), refuses("line 2", "quote"));
  EXPECT_THAT(reading("x,y,X\n"), refuses("two columns named x"));
  EXPECT_THAT(reading("1,2\n3,4\n"), refuses("header", "x and y"));
  EXPECT_THAT(reading(std::string("\xFF\xFEx\0,\0y\0", 8)), refuses("UTF-8"));
}

TEST(HitFile, GroupsMixedRowsAndKeepsEmptyEvents) {
  const io::HitBatch batch = batches_of("event,x,y\nb,1,1\n7,,\n3,2,2\nb,3,3\n").at(0);
  EXPECT_THAT(batch.names, ElementsAre("b", "7", "3"));
  EXPECT_THAT(batch.events.starts, ElementsAre(0, 2, 2, 3));
  EXPECT_THAT(batch.rows, ElementsAre(0, 3, 2));
  EXPECT_THAT(batches_of("x,y\n").at(0).events.starts, ElementsAre(0, 0));
  EXPECT_TRUE(batches_of("event,x,y\n").empty());
}

TEST(HitFile, StreamsWholeEventsAndRefusesOneThatComesBack) {
  std::string text = "event,x,y\n";
  constexpr int rows = 210000;
  for (int row = 0; row < rows; ++row) {
    text += "run" + std::to_string(row / 7) + "," + std::to_string(row) + ",0.5\n";
  }
  const std::vector<io::HitBatch> batches = batches_of(text, {.rows_in_batch = 1});
  EXPECT_GT(batches.size(), 3);
  int row = 0;
  for (const io::HitBatch& batch : batches) {
    ASSERT_EQ(batch.rows.size(), 7 * batch.names.size());
    EXPECT_EQ(batch.names.front(), "run" + std::to_string(row / 7));
    EXPECT_EQ(batch.events.x.front(), row);
    row += static_cast<int>(batch.rows.size());
  }
  EXPECT_EQ(row, rows);
  EXPECT_THAT(reading(text + "run3,1,1\n", {.rows_in_batch = 1}),
              refuses("line 210002", "run3", "sort"));
  EXPECT_THAT(reading(text, {.most_hits_in_event = 6}), refuses("more than 6 hits"));
}

RC_GTEST_PROP(HitFile, AnyTextIsReadOrRefused, ()) {
  constexpr std::string_view letters = "0123456789,,,;.-e\"\n\n\r #x";
  std::string text = "event,x,y\n";
  for (int count = any_in(0, 30); count > 0; --count) {
    text += letters[any_in(0, static_cast<int>(letters.size()))];
  }
  try {
    for (const io::HitBatch& batch : batches_of(text)) {
      validate_events(batch.events.view(), most_hits_in_call);
    }
  } catch (const BadInput& error) {
    RC_ASSERT(std::string(error.what()).find("line") != std::string::npos);
  }
}

}  // namespace
}  // namespace twinbench::testing
