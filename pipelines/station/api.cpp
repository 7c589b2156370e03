#include "pipelines/station/api.hpp"

#include <fmt/core.h>

#include <future>

#include "io/json_schema.hpp"
#include "pipelines/station/guarded_server.hpp"

namespace twinbench::embedded {
std::string_view station_html();
std::string_view station_css();
std::string_view station_js();
}  // namespace twinbench::embedded

namespace twinbench::station {
namespace {

using httplib::Request;
using httplib::Response;

void respond(Response& response, const std::function<std::string()>& work) {
  try {
    response.set_content(work(), "application/json");
  } catch (const BadInput& error) {
    refuse(response, 400, error.what());
  } catch (const Conflict& error) {
    refuse(response, 409, error.what());
  } catch (const std::exception& error) {
    refuse(response, 500, error.what());
  }
}

class Routes {
 public:
  explicit Routes(GuardedServer& server) : server_(server) {}

  void file(const char* path, std::string_view content, const char* type) {
    server_.Get(path, [=](const Request& /*request*/, Response& response) {
      response.set_content(std::string(content), type);
    });
  }

  void get(const char* path, const std::function<std::string()>& work) {
    server_.Get(path,
                [=](const Request& /*request*/, Response& response) { respond(response, work); });
  }

  /// The body is an object with these keys and types, of which the first `required` must be there.
  void post(const char* path, const std::vector<std::pair<const char*, const char*>>& keys,
            std::size_t required, const std::function<Json(const Json& body)>& work) {
    Json schema{
        {"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
    for (const auto& [key, type] : keys) {
      schema["properties"][key] = {{"type", type}};
      if (schema["properties"].size() <= required) {
        schema["required"].push_back(key);
      }
    }
    server_.Post(path, [=](const Request& request, Response& response) {
      respond(response, [&] {
        const Json body = io::parse_json(request.body.empty() ? "{}" : request.body, "the request");
        io::check_against_schema(body, schema, "the request");
        return io::dump_json(work(body));
      });
    });
  }

 private:
  GuardedServer& server_;
};

void add_routes(Routes routes, Station& station) {
  routes.file("/", embedded::station_html(), "text/html; charset=utf-8");
  routes.file("/station\\.css", embedded::station_css(), "text/css");
  routes.file("/station\\.js", embedded::station_js(), "text/javascript; charset=utf-8");

  routes.get("/api/state", [&] { return io::dump_json(station.state()); });
  routes.get("/api/view", [&] { return *station.view(false); });
  routes.get("/api/view/inspected", [&] { return *station.view(true); });
  routes.get("/api/recipes", [&] { return io::dump_json(station.recipes()); });

  const auto name_in = [](const Json& body) { return body.at("name").get<std::string>(); };
  routes.post("/api/inspect", {{"fresh", "boolean"}}, 0,
              [&](const Json& body) { return station.inspect(body.value("fresh", false)); });
  routes.post("/api/freeze", {}, 0, [&](const Json& /*body*/) { return station.freeze(); });
  routes.post("/api/edit", {}, 0, [&](const Json& /*body*/) { return station.reopen(); });
  routes.post("/api/teach", {{"settings", "object"}, {"reference", "integer"}}, 1,
              [&](const Json& body) {
                return station.teach(settings_from(body.at("settings"), "the settings"),
                                     body.contains("reference")
                                         ? std::optional(body.at("reference").get<int>())
                                         : std::nullopt);
              });
  routes.post("/api/recipes/save", {{"name", "string"}, {"replace", "boolean"}}, 1,
              [&station, name_in](const Json& body) {
                return station.save(name_in(body), body.value("replace", false));
              });
  routes.post("/api/recipes/load", {{"name", "string"}}, 1,
              [&station, name_in](const Json& body) { return station.load(name_in(body)); });
  routes.post("/api/recipes/delete", {{"name", "string"}}, 1,
              [&station, name_in](const Json& body) { return station.remove(name_in(body)); });
}

}  // namespace

void serve(Station& station, const Address& address, const std::function<void(int port)>& wait) {
  GuardedServer server(address.host, address.port, address.token);
  add_routes(Routes(server), station);
  server.set_error_handler([](const Request& /*request*/, Response& response) {
    if (response.body.empty()) {
      refuse(response, response.status,
             response.status == 404 ? "there is no such path for this method"
                                    : "the request is malformed, too long or too slow");
    }
  });
  const std::future<bool> listening =
      std::async(std::launch::async, [&] { return server.listen_after_bind(); });
  // A server that has not yet started would miss its stop.
  while (!server.is_running() &&
         listening.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
  const auto stop = [](GuardedServer* running) { running->stop(); };
  const std::unique_ptr<GuardedServer, decltype(stop)> stopped_at_the_end(&server);
  wait(server.port());
}

}  // namespace twinbench::station
