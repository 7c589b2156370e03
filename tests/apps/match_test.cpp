#include <SQLiteCpp/SQLiteCpp.h>

#include <cstring>
#include <opencv2/imgproc.hpp>

#include "io/picture.hpp"
#include "io/process.hpp"
#include "tests/support/feature_files.hpp"
#include "tests/support/features.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

class MatchCommand : public ::testing::Test {
 protected:
  Outcome run(const std::string& arguments) {
    return shell(folder_, "twinbench match " + arguments);
  }

  /// Views of the same points from places in a row, in COLMAP's text format.
  void write_views(int views, std::size_t points) {
    for (int view = 0; view < views; ++view) {
      Random random(1);
      Features features;
      for (std::size_t point = 0; point < points; ++point) {
        const double shift = random.uniform(10, 60) * view;
        features.keypoints.push_back({static_cast<float>(random.uniform(0, 900) + shift),
                                      static_cast<float>(random.uniform(0, 900))});
        random.fill(features.descriptors.emplace_back());
      }
      folder_.write(fmt::format("views/view {}.jpg.txt", view + 1), as_colmap_text(features));
    }
  }

  [[nodiscard]] std::string ask(const std::string& output, const char* sql) const {
    return SQLite::Database((folder_ / output / "database.db").string())
        .execAndGet(sql)
        .getString();
  }

  /// All that was matched and verified.
  [[nodiscard]] std::string content(const std::string& output) const {
    return folder_.read(output + "/matches.txt") +
           ask(output,
               "SELECT group_concat(pair_id || hex(data) || hex(F)) FROM two_view_geometries");
  }

  static std::string sample(const char* name) { return project_root() / "data/opencv-doc" / name; }

  Scratch folder_;
};

TEST_F(MatchCommand, MatchesPhotosOfAnyNameAndNamesTheUnreadable) {
  shell(folder_,
        fmt::format("mkdir in; cp {} 'in/wall é.PNG'; cp {} in/z.png; head -c 9000 {} > in/cut.jpg",
                    sample("graf1.png"), sample("graf3.png"), sample("board.jpg")));
  cv::imwrite(folder_ / "in/blank.png", cv::Mat::zeros(40, 40, CV_8U));
  const Outcome outcome = run("in -o out");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("in/cut.jpg"), HasSubstr("too few features")));
  EXPECT_TRUE(folder_.read("out/matches.txt").starts_with("wall é.PNG z.png\n"));
  EXPECT_GT(std::stoi(ask("out", "SELECT MAX(rows) FROM two_view_geometries")), 400);
  EXPECT_EQ(shell(folder_, "ls -A out").out, "database.db\nmatches.txt\n");
}

TEST_F(MatchCommand, KeepsTheFocalLengthOfExifAndSharesCameras) {
  // A little-endian TIFF block: the model "A", and a link to a directory with 50 mm on 35 mm film.
  using namespace std::string_literals;
  const std::string exif =
      "\xFF\xE1\0\x40"
      "Exif\0\0II*\0\x08\0\0\0\x02\0"
      "\x10\x01\x02\0\x02\0\0\0A\0\0\0"
      "\x69\x87\x04\0\x01\0\0\0\x26\0\0\0"
      "\0\0\0\0\x01\0"
      "\x05\xA4\x03\0\x01\0\0\0\x32\0\0\0"
      "\0\0\0\0"s;
  const std::vector<std::uint8_t> plain =
      io::encode_picture(cv::Mat::zeros(240, 360, CV_8U), ".jpg");
  std::string jpeg(plain.begin(), plain.end());
  folder_.write("in/plain.jpg", jpeg);
  jpeg.insert(2, exif);
  folder_.write("in/1.jpg", jpeg);
  folder_.write("in/2.jpg", jpeg);
  ASSERT_EQ(run("in -o out").status, 0);
  EXPECT_EQ(ask("out", "SELECT group_concat(prior_focal_length) FROM cameras"), "1,0");
  double focal = 0;
  std::memcpy(&focal, ask("out", "SELECT params FROM cameras").data(), sizeof focal);
  EXPECT_NEAR(focal, 500, 1e-9);
}

TEST_F(MatchCommand, MatchesAWindowOrAList) {
  write_views(11, 30);
  EXPECT_THAT(run("views -o all").out, HasSubstr("1650 matches, of which 1650 in 55 pairs"));
  EXPECT_THAT(run("views -o near --window 2").out, HasSubstr("in 19 pairs"));
  EXPECT_THAT(folder_.read("near/matches.txt"), HasSubstr("view 9.jpg view 11.jpg\n0 0\n1 1\n"));
  folder_.write("pairs.txt",
                "\xEF\xBB\xBF# two\r\nview 3.jpg view 1.jpg\r\n\r\nview 1.jpg\tview 3.jpg\nview "
                "2.jpg,view 10.jpg");
  EXPECT_THAT(run("views -o some --pairs pairs.txt").out, HasSubstr("in 2 pairs"));
  folder_.write("pairs.txt", "\nview 1.jpg view 12.jpg\n");
  EXPECT_THAT(run("views -o some --pairs pairs.txt").err, HasSubstr("pairs.txt, line 2"));
}

TEST_F(MatchCommand, BlocksAndDevicesDoNotChangeTheResult) {
  write_views(7, 1200);
  for (const std::string method : {"exact", "improved"}) {
    ASSERT_EQ(run("views -o whole --device cpu --method " + method).status, 0);
    ASSERT_EQ(run("views -o blocks --memory 1 --method " + method).status, 0);
    EXPECT_TRUE(content("whole") == content("blocks")) << method;
  }
}

TEST_F(MatchCommand, ResumesAfterAKill) {
  write_views(30, 100);
  run("views -o whole");
  // The limit on file size kills it part of the way through, in the middle of a write.
  const auto kibibytes = std::filesystem::file_size(folder_ / "whole/database.db") / 1024 * 9 / 10;
  EXPECT_GT(
      shell(folder_,
            fmt::format("ulimit -c 0 -f {}; twinbench match views -o out --memory 1 --device cpu",
                        kibibytes))
          .status,
      128);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out/database.db"));
  EXPECT_THAT(run("views -o out").out, HasSubstr("resuming after"));
  EXPECT_TRUE(content("whole") == content("out"));
}

TEST_F(MatchCommand, KeepsFeaturesButNotMatchesWhenOnlyTheSearchChanges) {
  write_views(3, 40);
  run("views -o out --window 1");
  // Unreadable now, but with the same size and date.
  shell(folder_,
        "cp -p 'views/view 1.jpg.txt' saved; tr 0-9 x < saved > 'views/view 1.jpg.txt'; touch -r "
        "saved 'views/view 1.jpg.txt'");
  EXPECT_THAT(run("views -o out").out, AllOf(HasSubstr("in 3 pairs"), Not(HasSubstr("resuming"))));
  shell(folder_, "touch 'views/view 1.jpg.txt'");
  EXPECT_THAT(run("views -o out").err, HasSubstr("view 1.jpg.txt"));
}

TEST_F(MatchCommand, CopiesADatabaseAndNeverReplacesAnother) {
  write_views(3, 40);
  run("views -o first --window 1");
  const std::string before = folder_.read("first/database.db");
  EXPECT_THAT(run("first/database.db -o second").out, HasSubstr("in 3 pairs"));
  EXPECT_THAT(run("first/database.db -o first").err, HasSubstr("would replace the input"));
  EXPECT_TRUE(folder_.read("first/database.db") == before);

  folder_.write("theirs/database.db", "precious");
  EXPECT_THAT(run("views -o theirs").err, HasSubstr("was not made by twinbench"));
  EXPECT_THAT(run("theirs/database.db -o third").err, HasSubstr("nor a COLMAP database"));
  EXPECT_EQ(folder_.read("theirs/database.db"), "precious");
}

TEST_F(MatchCommand, RefusesBadUsage) {
  write_views(2, 2);
  shell(folder_, "mkdir empty");
  for (const std::string arguments :
       {"absent", "empty", "views --ratio 0", "views --bits 40", "views --pairs absent",
        "views --variant cpu-exact --method cascade"}) {
    EXPECT_EQ(run(arguments + " -o out").status, 2) << arguments;
  }
}

TEST_F(MatchCommand, ColmapsMapperAndImporterTakeTheOutput) {
  if (shell(folder_, "command -v colmap").status != 0) {
    GTEST_SKIP() << "the colmap program is not installed";
  }
  // Two walls at an angle, each covered with a photograph, seen from four places.
  const cv::Matx33d intrinsics(768, 0, 320, 0, 768, 240, 0, 0, 1);
  shell(folder_, "mkdir in sparse");
  for (int view = 0; view < 4; ++view) {
    cv::Mat picture = cv::Mat::zeros(480, 640, CV_8U);
    for (const double side : {-1, 1}) {
      const cv::Mat wall =
          cv::imread(sample(side < 0 ? "starry_night.jpg" : "graf1.png"), cv::IMREAD_GRAYSCALE);
      const cv::Matx33d placed(side * 0.5, 0, 180 - 120 * view, 0, 0.7, -220, -0.4, 0, 1200);
      cv::warpPerspective(wall, picture, intrinsics * placed, picture.size(), cv::INTER_LINEAR,
                          cv::BORDER_TRANSPARENT);
    }
    cv::imwrite(folder_ / fmt::format("in/{}.png", view), picture);
  }
  folder_.write("none.txt", "");
  ASSERT_EQ(run("in -o out --single-camera").status, 0);
  ASSERT_EQ(run("in -o bare --single-camera --pairs none.txt").status, 0);
  const Outcome outcome =
      shell(folder_,
            "export QT_QPA_PLATFORM=offscreen\n"
            "colmap matches_importer --database_path bare/database.db --match_list_path "
            "out/matches.txt --match_type raw --SiftMatching.use_gpu 0 >&2\n"
            "colmap mapper --database_path out/database.db --image_path in --output_path sparse "
            ">&2 && colmap model_analyzer --path sparse/0 2>&1");
  EXPECT_THAT(outcome.out, HasSubstr("Registered images: 4")) << outcome.err;
  EXPECT_EQ(ask("bare", "SELECT SUM(rows) FROM matches"),
            ask("out", "SELECT SUM(rows) FROM matches"));
}

class MatchOnRanks : public MatchCommand {
 protected:
  void SetUp() override {
    if (!io::find_program("mpirun")) {
      GTEST_SKIP() << "mpirun is not installed";
    }
  }

  static std::string mpirun(int ranks) {
    // Open MPI does not free all that it allocates.
    return fmt::format(
        "ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --bind-to none "
        "--mca pml ob1 --mca btl "
        "self,vader "
        "--mca oob_tcp_if_include lo -n {} twinbench match ",
        ranks);
  }
};

TEST_F(MatchOnRanks, OneTwoAndFourGiveWhatOneProcessDoes) {
  const cv::Mat wall = io::read_picture(sample("graf1.png"), cv::IMREAD_GRAYSCALE);
  for (int view = 0; view < 9; ++view) {
    io::write_picture(folder_ / "in" / fmt::format("{}.png", view),
                      wall({30 * view, 20 * view, 300, 240}));
  }
  folder_.write("in/4.png", "damaged");
  const char* const features =
      "SELECT group_concat(name || camera_id || hex(data)) FROM images JOIN keypoints USING "
      "(image_id)";
  EXPECT_EQ(run("in -o alone --method cascade").status, 2);
  for (const int ranks : {1, 2, 4}) {
    const std::string output = std::to_string(ranks);
    const Outcome outcome = shell(folder_, mpirun(ranks) + "in --method cascade -o " + output);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(::testing::StartsWith("8 images"), HasSubstr("28 pairs")));
    EXPECT_THAT(outcome.err, HasSubstr("in/4.png"));
    EXPECT_TRUE(content(output) == content("alone")) << ranks;
    EXPECT_TRUE(ask(output, features) == ask("alone", features)) << ranks;
  }
}

TEST_F(MatchOnRanks, ARerunResumesAfterALostRank) {
  write_views(40, 500);
  ASSERT_EQ(run("views -o alone --device cpu").status, 0);
  // A rank is killed once the database has grown past its features.
  const Outcome lost = shell(folder_, mpirun(3) + R"(views -o out --device cpu & launcher=$!
      until [[ -e out/unfinished.db ]] &&
            (($(stat -c %s out/unfinished.db) > $(stat -c %s alone/database.db) * 6 / 10)); do
        kill -0 $launcher || exit 0
      done
      pkill -KILL --newest --parent $launcher; wait $launcher)");
  ASSERT_NE(lost.status, 0) << lost.out;
  const Outcome resumed = shell(folder_, mpirun(2) + "views -o out --device cpu");
  EXPECT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_THAT(resumed.out, HasSubstr("resuming after"));
  EXPECT_TRUE(content("out") == content("alone"));
}

TEST_F(MatchOnRanks, BadInputEndsAllOfThem) {
  const Outcome outcome = shell(folder_, mpirun(2) + "absent -o out");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("'absent' does not exist"));
}

}  // namespace
}  // namespace twinbench::testing
