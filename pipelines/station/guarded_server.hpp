#pragma once

#include <httplib.h>

#include <string>

namespace twinbench::station {

/// Sends {"error": message}.
void refuse(httplib::Response& response, int status, const std::string& message);

/// An HTTP server that bounds each request's size and time, which cpp-httplib alone does not, and
/// keeps other sites' pages and callers without the token away from all that is under /api/.
class GuardedServer final : public httplib::Server {
 public:
  /// Without a token, it takes only a loopback address, and only requests made to such a name.
  /// Port 0 is any free one. Throws BadInput.
  GuardedServer(const std::string& host, int port, std::string token);

  [[nodiscard]] int port() const { return port_; }

 private:
  bool process_and_close_socket(socket_t socket) override;
  [[nodiscard]] bool wait_for_request(socket_t socket) const;
  [[nodiscard]] bool admits(const httplib::Request& request, httplib::Response& response) const;

  std::string token_;
  int port_ = 0;
};

}  // namespace twinbench::station
