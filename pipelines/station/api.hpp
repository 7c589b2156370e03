#pragma once

#include <functional>
#include <string>

#include "pipelines/station/station.hpp"

namespace twinbench::station {

struct Address {
  std::string host = "127.0.0.1";
  int port = 8080;
  std::string token;
};

/// Serves the page and the JSON API until `wait`, which is given the port, returns. Throws BadInput
/// if it cannot or may not listen there.
void serve(Station& station, const Address& address, const std::function<void(int port)>& wait);

}  // namespace twinbench::station
