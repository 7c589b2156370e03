#include <arpa/inet.h>
#include <fmt/core.h>

#include <list>
#include <thread>

#include "io/picture.hpp"
#include "io/process.hpp"
#include "tests/support/boards.hpp"
#include "tests/support/service.hpp"

namespace twinbench::testing {
namespace {

/// A bare connection to the station, for what an HTTP client would not do.
class Connection {
 public:
  Connection(int port, const std::string& text) {
    const int small = 1024;
    setsockopt(socket_, SOL_SOCKET, SO_RCVBUF, &small, sizeof small);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    send(socket_, text.data(), text.size(), MSG_NOSIGNAL);
  }
  ~Connection() { close(socket_); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Until the station closes it.
  [[nodiscard]] std::string read_all() const {
    std::string text;
    for (char letter = 0; recv(socket_, &letter, 1, 0) == 1;) {
      text += letter;
    }
    return text;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

class StationCommand : public ::testing::Test {
 protected:
  StationCommand() { io::write_picture(folder_ / "camera/1.png", any_board(1)); }

  void start(const std::string& arguments = "--source camera") {
    station_ = start_station(folder_, arguments);
    ASSERT_TRUE(eventually(
        [&] { return station_->get("/api/state")["cameras"].back()["online"] == true; }));
  }

  void teach(double mm_per_pixel = 0.1) {
    Json body = Json::parse(
        R"({"settings": {"cameras": [{"patches": [[40, 40, 64, 64], [216, 136, 64, 64]]}]}})");
    body["settings"]["cameras"][0]["mm_per_pixel"] = mm_per_pixel;
    body["reference"] = station_->post("/api/freeze").at("reference");
    station_->post("/api/teach", body);
  }

  int status_of(const std::string& path, const std::string& body,
                const httplib::Headers& headers = {}) {
    const httplib::Result result = station_->client().Post(path, headers, body, "text/plain");
    return result ? result->status : 0;
  }

  Scratch folder_;
  std::unique_ptr<Service> station_;
};

TEST_F(StationCommand, AControllerTeachesAndGetsThePose) {
  start();
  EXPECT_EQ(station_->post("/api/inspect").at("reason"), "no_recipe");
  teach();
  io::write_picture(folder_ / "camera/1.png", moved(any_board(1), {0, {10, -5}}, {320, 240}));
  Json result;
  ASSERT_TRUE(eventually([&] {
    return (result = station_->post("/api/inspect", {{"fresh", true}})).value("x_mm", 0.0) > 0.5;
  }));
  EXPECT_NEAR(result.at("x_mm"), 1, 0.01);
  EXPECT_NEAR(result.at("y_mm"), -0.5, 0.01);
  EXPECT_THAT(Connection(station_->port(), "POST /api/inspect HTTP/1.0\r\nHost: localhost\r\n\r\n")
                  .read_all(),
              HasSubstr("\"pass\":true"));
}

TEST_F(StationCommand, TheDemoWorksAtOnceWithOneCameraOrTwo) {
  for (const std::string sources : {"--source demo", "--source demo --source demo"}) {
    start(sources);
    EXPECT_TRUE(eventually([&] { return station_->post("/api/inspect").at("pass") == true; }))
        << sources;
  }
}

TEST_F(StationCommand, TakesAVideoOrAGStreamerPipeline) {
  start("--source '" + (project_root() / "data/opencv-doc/vtest.avi").string() + "'");
  EXPECT_EQ(station_->get("/api/view")["pictures"][0]["width"], 768);
  if (!std::filesystem::exists("/usr/share/doc/gstreamer1.0-plugins-base")) {
    GTEST_SKIP() << "GStreamer's test source is not installed";
  }
  // It ends after 20 frames, as if the camera were unplugged.
  start(
      "--source 'videotestsrc is-live=true num-buffers=20 ! "
      "video/x-raw,format=GRAY8,width=322,height=200'");
  const auto camera = [&] { return station_->get("/api/state")["cameras"][0]; };
  EXPECT_TRUE(eventually([&] { return camera()["online"] == false; }));
  EXPECT_TRUE(eventually([&] { return camera()["width"] == 322; }));
}

TEST_F(StationCommand, AnAbsentCameraIsAwaitedButAnAbsentFileIsAnError) {
  station_ = start_station(folder_, "--source /dev/video63");
  EXPECT_TRUE(eventually([&] {
    return station_->post("/api/inspect").dump().find("cannot be opened") != std::string::npos;
  }));
  const Outcome outcome = shell(folder_, "twinbench station --port 0 --source absent.mp4");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("absent.mp4"));
}

TEST_F(StationCommand, ARecipeSurvivesAKillAtAnyMoment) {
  start();
  teach(0.25);
  const Json name{{"name", "../a <b>"}, {"replace", true}};
  station_->post("/api/recipes/save", name);
  for (int milliseconds = 3; milliseconds < 40; milliseconds += 7) {
    std::jthread saving([&] {
      while (status_of("/api/recipes/save", name.dump()) == 200) {
      }
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    station_->stop(SIGKILL);
    saving.join();
    start();
    EXPECT_EQ(station_->get("/api/state")["recipe"]["settings"]["cameras"][0]["mm_per_pixel"],
              0.25);
    EXPECT_EQ(station_->get("/api/recipes").at("recipes"), Json::array({"../a <b>"}));
  }
  EXPECT_THAT(folder_.names(), ElementsAre("camera", "recipes"));
  EXPECT_EQ(status_of("/api/recipes/save", R"({"name": "../a <b>"})"), 409);
}

TEST_F(StationCommand, BadRequestsAreNamedAndChangeNothing) {
  start();
  teach();
  const Json before = station_->get("/api/state").at("recipe");
  const auto teaching = [](const std::string& camera) {
    return R"({"settings": {"cameras": [)" + camera + "]}}";
  };
  for (const std::string& body :
       {std::string("{"), std::string("[]"), std::string(9000, '['), teaching(""),
        teaching(R"({"patches": [], "mm_per_pixel": 1})"),
        teaching(R"({"patches": [[300, 0, 64, 64]], "mm_per_pixel": 1})"),
        teaching(R"({"patches": [[0, 0, 64, 64]], "mm_per_pixel": 0})"),
        teaching(R"({"patches": [[0, 0, 1e99, 64]], "mm_per_pixel": 1})")}) {
    EXPECT_EQ(status_of("/api/teach", body), 400) << body.substr(0, 100);
  }
  EXPECT_EQ(
      status_of("/api/teach", Json{{"settings", before.at("settings")}, {"reference", 0}}.dump()),
      409);
  EXPECT_EQ(status_of("/api/recipes/load", R"({"name": "absent"})"), 409);
  EXPECT_EQ(status_of("/api/absent", ""), 404);
  EXPECT_EQ(station_->get("/api/state").at("recipe"), before);
}

TEST_F(StationCommand, OtherSitesCannotDriveIt) {
  start();
  EXPECT_EQ(status_of("/api/freeze", "", {{"Origin", station_->address()}}), 200);
  EXPECT_EQ(status_of("/api/freeze", "", {{"Origin", "http://other.example"}}), 403);
  EXPECT_EQ(status_of("/api/freeze", "", {{"Origin", "null"}}), 403);
  EXPECT_EQ(status_of("/api/freeze", "", {{"Sec-Fetch-Site", "cross-site"}}), 403);
  EXPECT_EQ(status_of("/api/freeze", "", {{"Host", "localhost.other.example"}}), 403);
  const std::string inner = "POST /api/freeze HTTP/1.1\r\nHost: localhost\r\n\r\n";
  EXPECT_THAT(
      Connection(station_->port(),
                 fmt::format("POST /api/freeze HTTP/1.1\r\nHost: localhost\r\nOrigin: null\r\n"
                             "Content-Length: {}\r\n\r\n{}",
                             inner.size(), inner))
          .read_all(),
      AllOf(HasSubstr("403 Forbidden"), Not(HasSubstr("200 OK"))));
}

TEST_F(StationCommand, RequestsAreLimitedInSize) {
  start();
  EXPECT_EQ(status_of("/api/inspect", std::string(70000, ' ')), 413);
  EXPECT_EQ(status_of("/api/inspect", "{}", {{"Content-Encoding", "gzip"}}), 415);
  std::string headers;
  std::string chunks;
  while (headers.size() < 140000) {
    headers += "A: bcdefghijk\r\n";
    chunks += "a\r\n          \r\n";
  }
  const std::string start = "POST /api/inspect HTTP/1.1\r\nHost: localhost\r\n";
  for (const std::string& rest :
       {headers + "\r\n", "Transfer-Encoding: chunked\r\n\r\n" + chunks + "0\r\n\r\n"}) {
    EXPECT_THAT(Connection(station_->port(), start + rest).read_all(), Not(HasSubstr("200 OK")));
  }
  EXPECT_EQ(status_of("/api/inspect", ""), 200);
}

TEST_F(StationCommand, AnyAddressButLoopbackNeedsAToken) {
  const Outcome open =
      shell(folder_, "TWINBENCH_TOKEN= twinbench station --source camera --host 0.0.0.0");
  EXPECT_EQ(open.status, 2);
  EXPECT_THAT(open.err, HasSubstr("needs a token"));
  folder_.write("token", "0123456789abcdef\r\n");
  station_ = start_station(folder_, "--source camera --token-file token");
  EXPECT_EQ(status_of("/api/inspect", ""), 401);
  EXPECT_EQ(status_of("/api/inspect", "", {{"Authorization", "Bearer 0123456789abcde"}}), 401);
  EXPECT_EQ(status_of("/api/inspect", "",
                      {{"Authorization", "Bearer 0123456789abcdef"}, {"Host", "line-3"}}),
            200);
  EXPECT_THAT(
      shell(folder_, fmt::format("twinbench station --source camera --port {}", station_->port()))
          .err,
      HasSubstr("in use"));
}

TEST_F(StationCommand, StalledViewersDoNotHoldUpInspection) {
  start("--source demo");
  std::list<Connection> viewers;
  for (int viewer = 0; viewer < 20; ++viewer) {
    viewers.emplace_back(station_->port(),
                         "GET /api/view/inspected HTTP/1.1\r\nHost: localhost\r\n\r\n");
    viewers.emplace_back(station_->port(), "GET /api/view HTTP/1.1\r\n");
  }
  // The station gives up on them after five seconds, so an answer that waited for one is too late.
  station_->client().set_read_timeout(4);
  EXPECT_TRUE(station_->post("/api/inspect").contains("search_ms"));
}

}  // namespace
}  // namespace twinbench::testing
