#include "bench/datasets.hpp"

#include <fmt/core.h>

#include "bench/embedded.hpp"
#include "bench/suite.hpp"
#include "io/process.hpp"

namespace twinbench::bench {
namespace {

namespace fs = std::filesystem;

const Json& catalogue() {
  static const Json parsed = Json::parse(embedded::datasets());
  return parsed;
}

std::string fact(const std::string& name, const char* key) {
  return catalogue().at(name).at(key).get<std::string>();
}

std::vector<fs::path> places_of(const std::string& name) {
  std::vector<fs::path> places;
  for (const fs::path& folder : io::folders_in("TWINBENCH_DATA")) {
    places.push_back(folder / name);
  }
  places.push_back(project_folder() / "data" / name);
  if (catalogue().at(name).contains("installed")) {
    places.emplace_back(fact(name, "installed"));
  }
  return places;
}

}  // namespace

fs::path project_folder() {
  const fs::path above = io::this_program().parent_path().parent_path();
  const fs::path installed = above / "share/twinbench";
  return fs::exists(installed) ? installed : above;
}

std::vector<std::string> dataset_names() {
  std::vector<std::string> names;
  for (const auto& [name, facts] : catalogue().items()) {
    names.push_back(name);
  }
  return names;
}

std::string dataset_credit(const std::string& name) {
  return fmt::format("{}: {} ({})", name, fact(name, "source"), fact(name, "licence"));
}

fs::path find_in_dataset(const std::string& name, const fs::path& path) {
  for (const fs::path& place : places_of(name)) {
    std::error_code unreadable;
    if (fs::exists(place / path, unreadable)) {
      return place / path;
    }
  }
  throw Missing(fmt::format("{} is neither in data/ nor in a folder of TWINBENCH_DATA. {}",
                            (name / path).string(), fact(name, "preparation")));
}

}  // namespace twinbench::bench
