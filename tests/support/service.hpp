#pragma once

#include <httplib.h>

#include <csignal>
#include <functional>
#include <memory>
#include <string>

#include "io/json_file.hpp"
#include "tests/support/support.hpp"

namespace twinbench::testing {

using io::Json;

/// Tries again and again, for some seconds.
bool eventually(const std::function<bool()>& condition);

/// A server on loopback that runs as long as this lives, in a process group of its own.
class Service {
 public:
  /// `port_pattern` finds the port in what the bash command prints.
  Service(const Scratch& folder, const std::string& command, const std::string& port_pattern);
  ~Service() { stop(SIGKILL); }
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  void stop(int signal);

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string address() const { return "http://127.0.0.1:" + std::to_string(port_); }
  [[nodiscard]] httplib::Client& client() const { return *client_; }

  // Both throw unless the status is 200.
  [[nodiscard]] Json get(const std::string& path) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard): many calls are made for their effect
  Json post(const std::string& path, const Json& body = Json::object()) const;

 private:
  Scratch capture_;
  int group_ = 0;
  int port_ = 0;
  std::unique_ptr<httplib::Client> client_;
};

/// `twinbench station` on a free port, with its recipes in the folder.
std::unique_ptr<Service> start_station(const Scratch& folder, const std::string& arguments);

}  // namespace twinbench::testing
