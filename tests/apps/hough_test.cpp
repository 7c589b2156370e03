#include <nlohmann/json.hpp>

#include "tests/support/support.hpp"

namespace twinbench::testing {
namespace {

using nlohmann::json;

class HoughCommand : public ::testing::Test {
 protected:
  void SetUp() override {
    folder.write("my hits.csv",
                 "x,y\n-3.89038,-3.14085\n-8.42652,-5.38459\n-13.4702,-6.59945\n0,0\n"
                 "-18.8446,-6.69932\n-24.3888,-5.49439\n-29.8641,-2.8527\n");
  }

  [[nodiscard]] Outcome hough(const std::string& arguments) const {
    return shell(folder, "twinbench hough 'my hits.csv' " + arguments);
  }

  Scratch folder;
};

TEST_F(HoughCommand, FitsTheSampleWithNoOptions) {
  const json tracks = json::parse(hough("--json").out).at("events").at(0).at("tracks");
  ASSERT_EQ(tracks.size(), 1);
  EXPECT_NEAR(tracks[0].at("center").at(1).get<double>(), 16.46, 0.02);
  EXPECT_NEAR(tracks[0].at("radius").get<double>(), 23.30, 0.02);
  EXPECT_EQ(tracks[0].at("hits"), json({0, 1, 2, 4, 5, 6}));
  EXPECT_THAT(hough("--field -2 --unit cm").out, HasSubstr("charge -1, pT 0.1397 GeV"));
  EXPECT_THAT(hough("--field 2 --unit cm --min-pt 0.15").out, HasSubstr("0 tracks"));
}

TEST_F(HoughCommand, ReadsGzipFromAPipeAndKeepsNamesAsText) {
  folder.write("events.csv",
               "Event,x,y\n5,,\n\"a\\\x1B\",1,1\na\\\x1B,2,2\na\\\x1B,3,3\na\\\x1B,4,4\n");
  const json events =
      json::parse(shell(folder, "gzip < events.csv | twinbench hough - --json").out).at("events");
  EXPECT_EQ(events.at(0), json::parse(R"({"event": 5, "tracks": []})"));
  EXPECT_EQ(events.at(1).at("event"), "a\\\x1B");
  const json straight = events[1].at("tracks").at(0);
  EXPECT_TRUE(straight.at("center").is_null() && straight.at("radius").is_null());
  EXPECT_THAT(shell(folder, "twinbench hough events.csv").out, Not(HasSubstr("\x1B")));
  EXPECT_EQ(shell(folder, "twinbench hough events.csv --event 5").out,
            "event 5: 0 hits, 0 tracks\n");
  EXPECT_EQ(
      json::parse(shell(folder, "echo event,x,y | twinbench hough - --json").out).at("events"),
      json::array());
}

TEST_F(HoughCommand, WritesTheHistogramInEveryForm) {
  const json summary = json::parse(
      hough("--json --timings --angle-step 45 --r-bins 100 --sparse s.csv --dense d.csv "
            "--uhi u.json --picture space.png --draw event.png")
          .out);
  const json peak = summary.at("histogram").at("peaks").at(0);
  EXPECT_EQ(peak.at("angle"), 45);
  EXPECT_EQ(peak.at("votes"), 6);
  EXPECT_NEAR(peak.at("r").get<double>(), -0.02146, 0.002);
  EXPECT_LT(summary["histogram"]["peaks"].at(1).at("votes"), 6);  // Its mirror is not listed.
  EXPECT_EQ(summary["histogram"].at("hits_at_origin"), 1);
  EXPECT_GT(summary.at("seconds").at("histogram"), 0);
  EXPECT_THAT(folder.read("s.csv"), ::testing::ContainsRegex("\n1,44,45,-0.02[0-9]*,6\n"));
  EXPECT_EQ(shell(folder, "sed -n 2p d.csv | cut -d, -f45").out, "6\n");
  const json uhi = json::parse(folder.read("u.json"));
  EXPECT_EQ(uhi.at("axes").at(0).at("lower"), -22.5);
  EXPECT_EQ(uhi.at("storage").at("values").at(1).at(45), 6);
  EXPECT_EQ(shell(folder, "head -qc4 space.png event.png | tr -dc A-Z").out, "PNGPNG");
}

TEST_F(HoughCommand, ReportsOrRefusesVotesOutsideTheRange) {
  const Outcome counted = hough("--json --no-tracks --angle-range 0,0 --r-range=-0.1,-0.05");
  const json histogram = json::parse(counted.out).at("histogram");
  EXPECT_EQ(histogram.at("below"), 1);
  EXPECT_EQ(histogram.at("above"), 3);
  EXPECT_THAT(counted.err, HasSubstr("4 votes lie outside"));
  EXPECT_EQ(hough("--r-range=-0.1,-0.05 --strict-range --dense d.npy").status, 2);
  EXPECT_THAT(folder.names(), ElementsAre("my hits.csv"));
}

TEST_F(HoughCommand, ScoresAgainstTrackMlFiles) {
  folder.write("e-hits.csv",
               "hit_id,x,y\n9,10,0\n8,20,0\n7,30,0\n6,40,0\n5,50,0\n4,60,0\n3,0,30\n");
  folder.write("e-truth.csv", "hit_id,particle_id\n3,0\n4,77\n5,77\n6,77\n7,77\n8,77\n9,77\n");
  folder.write("e-particles.csv", "particle_id,vx,vy,px,py\n77,0,0,2,0\n");
  const std::string command =
      "twinbench hough e-hits.csv --truth e-truth.csv --particles e-particles.csv";
  EXPECT_THAT(shell(folder, command).out,
              HasSubstr("efficiency 100.0% of 1 particles; fakes 0.0%"));
  EXPECT_THAT(shell(folder, command + " --truth-pt 3").out, HasSubstr("of 0 particles"));
}

TEST_F(HoughCommand, BadUsageNamesItsCauseAndLosesNothing) {
  const std::string before = folder.read("my hits.csv");
  for (const auto& [arguments, cause] :
       std::map<std::string, std::string>{{"--sparse 'my hits.csv'", "would replace an input"},
                                          {"--field 2", "--unit"},
                                          {"--field 0 --unit mm", "field"},
                                          {"--min-radius -1", "least radius"},
                                          {"--angle-step -1", "must rise"},
                                          {"--event 3", "no event 3"},
                                          {"--draw event.txt", "picture"},
                                          {"> /dev/full", "standard output"}}) {
    const Outcome outcome = hough(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(folder.read("my hits.csv"), before);
  EXPECT_THAT(shell(folder, "gzip < 'my hits.csv' | head -c 60 | twinbench hough -").err,
              HasSubstr("cut short"));
}

TEST_F(HoughCommand, ExperimentsVerifyEveryVariant) {
  folder.write(
      "histogram.json",
      R"({"algorithm": "hough", "inputs": [{"file": "my hits.csv"}, {"generator": "barrel"}],
    "parameters": {"hits": 70, "events": 2, "angle_step": 7, "r_bins": 50}, "sweep": {"weights": [false, true]}})");
  folder.write(
      "tracks.json",
      R"({"algorithm": "tracking", "inputs": [{"generator": "straws"}], "parameters": {"events": 20}})");
  const Outcome outcome = shell(folder, "twinbench verify histogram.json tracks.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

}  // namespace
}  // namespace twinbench::testing
