#include "tests/support/service.hpp"

#include <fmt/core.h>

#include <regex>
#include <thread>

#include "algorithms/common/stopwatch.hpp"

namespace twinbench::testing {
namespace {

Json json_of(const httplib::Result& result) {
  if (!result || result->status != 200) {
    throw std::runtime_error(result ? fmt::format("{} {}", result->status, result->body)
                                    : "no answer");
  }
  return Json::parse(result->body);
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const WallClock clock;
  while (!condition()) {
    if (clock.seconds() > 30) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

Service::Service(const Scratch& folder, const std::string& command,
                 const std::string& port_pattern) {
  const std::string log = capture_.write("log", "");
  group_ =
      std::stoi(shell(folder, fmt::format("set -m; {} >>'{}' 2>&1 & echo $!", command, log)).out);
  std::smatch found;
  std::string text;
  if (!eventually([&] {
        return std::regex_search(text = capture_.read("log"), found, std::regex(port_pattern));
      })) {
    stop(SIGKILL);
    throw std::runtime_error(command + " did not start: " + text);
  }
  port_ = std::stoi(found[1]);
  client_ = std::make_unique<httplib::Client>("127.0.0.1", port_);
  client_->set_read_timeout(60);
  client_->set_tcp_nodelay(true);
}

void Service::stop(int signal) {
  if (group_ != 0) {
    kill(-std::exchange(group_, 0), signal);
  }
}

Json Service::get(const std::string& path) const { return json_of(client_->Get(path)); }

Json Service::post(const std::string& path, const Json& body) const {
  return json_of(client_->Post(path, body.dump(), "application/json"));
}

std::unique_ptr<Service> start_station(const Scratch& folder, const std::string& arguments) {
  return std::make_unique<Service>(
      folder, "twinbench station --port 0 --recipes recipes " + arguments, R"(http://.*:(\d+)/\n)");
}

}  // namespace twinbench::testing
