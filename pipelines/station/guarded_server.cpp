#include "pipelines/station/guarded_server.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <regex>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/stopwatch.hpp"
#include "io/json_file.hpp"

namespace twinbench::station {
namespace {

constexpr std::size_t most_body_bytes = 64 << 10;
constexpr std::size_t most_request_bytes = 2 * most_body_bytes;
constexpr int patience_seconds = 5;  // For the whole of a request, and again for its response.
constexpr int idle_seconds = 30;
constexpr int connections = 256;  // Each has a thread, so that a stalled one holds up no other.
constexpr std::size_t least_token_length = 16;

/// One request and its response.
class BoundedStream final : public httplib::Stream {
 public:
  explicit BoundedStream(httplib::Stream& inner) : inner_(inner) {}

  ssize_t read(char* bytes, std::size_t size) override {
    if (bytes_read >= most_request_bytes || reading_.seconds() > patience_seconds) {
      return -1;
    }
    const ssize_t count = inner_.read(bytes, size);
    bytes_read += std::max<ssize_t>(count, 0);
    return count;
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    writing_ = writing_.value_or(WallClock());
    return writing_->seconds() > patience_seconds ? -1 : inner_.write(bytes, size);
  }

  [[nodiscard]] bool is_readable() const override { return inner_.is_readable(); }
  [[nodiscard]] bool is_writable() const override { return inner_.is_writable(); }
  [[nodiscard]] socket_t socket() const override { return inner_.socket(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    inner_.get_remote_ip_and_port(ip, port);
  }
  void get_local_ip_and_port(std::string& ip, int& port) const override {
    inner_.get_local_ip_and_port(ip, port);
  }

  std::size_t bytes_read = 0;

 private:
  httplib::Stream& inner_;
  WallClock reading_;
  std::optional<WallClock> writing_;
};

std::size_t body_bytes_of(const httplib::Request& request) {
  return std::strtoull(request.get_header_value("Content-Length").c_str(), nullptr, 10);
}

/// Turns off what the library would do unasked: ranges, forms, and compressing every picture.
void simplify(httplib::Request& request) {
  request.ranges.clear();
  request.headers.erase("Accept-Encoding");
  request.headers.erase("Content-Type");
  if (!request.has_header("Content-Length")) {
    request.set_header("Content-Length", "0");
  }
}

bool is_loopback(const std::string& host) {
  static const std::regex loopback(R"((localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?|::1)",
                                   std::regex::icase);
  return host.size() < 30 && std::regex_match(host, loopback);
}

bool is_from_another_site(const httplib::Request& request) {
  const std::string site = request.get_header_value("Sec-Fetch-Site");
  const std::string origin = request.get_header_value("Origin");
  const std::string host = request.get_header_value("Host");
  return site == "cross-site" || site == "same-site" ||
         (request.has_header("Origin") && origin != "http://" + host &&
          origin != "https://" + host);
}

/// Takes as long wherever the first difference is.
bool same_secret(const std::string& given, const std::string& secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t index = 0; index < given.size(); ++index) {
    difference |= static_cast<unsigned char>(given[index] ^ secret[index % secret.size()]);
  }
  return difference == 0;
}

}  // namespace

void refuse(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(io::dump_json({{"error", message}}), "application/json");
}

GuardedServer::GuardedServer(const std::string& host, int port, std::string token)
    : token_(std::move(token)) {
  if (token_.empty() ? !is_loopback(host) : token_.size() < least_token_length) {
    throw BadInput(fmt::format(
        "{} a token of {} characters or more: put one, such as `openssl rand -hex 16` makes, in "
        "TWINBENCH_TOKEN or in --token-file",
        token_.empty() ? "listening on " + host + " needs" : "use", least_token_length));
  }
  new_task_queue = [] { return new httplib::ThreadPool(connections); };
  set_tcp_nodelay(true);
  set_read_timeout(patience_seconds);
  set_write_timeout(patience_seconds);
  set_keep_alive_timeout(idle_seconds);
  set_keep_alive_max_count(INT_MAX);
  set_payload_max_length(most_body_bytes);
  // The library's default would let a second station share the port.
  set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  set_default_headers({{"Cache-Control", "no-store"},
                       {"X-Content-Type-Options", "nosniff"},
                       {"Cross-Origin-Resource-Policy", "same-origin"},
                       {"Content-Security-Policy",
                        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
                        "frame-ancestors 'none'"}});
  set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
    return admits(request, response) ? HandlerResponse::Unhandled : HandlerResponse::Handled;
  });

  port_ = port == 0 ? bind_to_any_port(host) : port;
  if (port_ < 0 || (port != 0 && !bind_to_port(host, port))) {
    throw BadInput(fmt::format(
        "cannot listen on {}, port {}: it is in use, or is not an address of this machine", host,
        port));
  }
  // The library's backlog of five would drop connections in a burst, and they would wait a second.
  ::listen(svr_sock_, connections);
}

bool GuardedServer::admits(const httplib::Request& request, httplib::Response& response) const {
  const bool guarded = request.path.starts_with("/api/");
  if (token_.empty() && !is_loopback(request.get_header_value("Host"))) {
    // Another site can point its own name at this machine.
    refuse(response, 403, "without a token, the station answers only as localhost");
  } else if (guarded && is_from_another_site(request)) {
    refuse(response, 403, "requests from other sites' pages are refused");
  } else if (guarded && !token_.empty() &&
             !same_secret(request.get_header_value("Authorization"), "Bearer " + token_)) {
    response.set_header("WWW-Authenticate", "Bearer");
    refuse(response, 401, "the token is missing or wrong");
  } else if (body_bytes_of(request) > most_body_bytes) {
    refuse(response, 413, "a request's body may be 64 KiB long");
  } else if (request.has_header("Content-Encoding")) {
    refuse(response, 415, "a request's body must not be compressed");
  } else {
    return true;
  }
  return false;
}

bool GuardedServer::wait_for_request(socket_t socket) const {
  const WallClock idle;
  pollfd waiting{.fd = socket, .events = POLLIN, .revents = 0};
  while (svr_sock_ != INVALID_SOCKET && idle.seconds() < idle_seconds) {
    if (poll(&waiting, 1, 100) > 0) {
      return true;
    }
  }
  return false;
}

bool GuardedServer::process_and_close_socket(socket_t socket) {
  httplib::detail::process_client_socket(
      socket, patience_seconds, 0, patience_seconds, 0, [&](httplib::Stream& connection) {
        for (bool open = true; open && wait_for_request(socket);) {
          BoundedStream stream(connection);
          bool closed = false;
          // What is left of a refused request's body must never be read as the next request.
          std::size_t whole = SIZE_MAX;
          open = process_request(stream, false, closed,
                                 [&](httplib::Request& request) {
                                   simplify(request);
                                   if (!request.has_header("Transfer-Encoding") &&
                                       body_bytes_of(request) <= most_body_bytes) {
                                     whole = stream.bytes_read + body_bytes_of(request);
                                   }
                                 }) &&
                 !closed && stream.bytes_read == whole;
        }
        // Closing with bytes unread would reset the connection, and could lose the response.
        shutdown(socket, SHUT_WR);
        BoundedStream rest(connection);
        std::array<char, 4096> ignored{};
        while (svr_sock_ != INVALID_SOCKET && rest.read(ignored.data(), ignored.size()) > 0) {
        }
        return true;
      });
  return close(socket) == 0;
}

}  // namespace twinbench::station
