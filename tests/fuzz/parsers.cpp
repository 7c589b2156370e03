#include "tests/fuzz/parsers.hpp"

#include <map>

#include "bench/array_suite.hpp"
#include "bench/compare/summary.hpp"
#include "bench/experiment.hpp"
#include "bench/report/report.hpp"
#include "io/capture.hpp"
#include "io/colmap_model.hpp"
#include "io/feature_file.hpp"
#include "io/file.hpp"
#include "io/hit_file.hpp"
#include "io/onnx/onnx.hpp"
#include "io/raw_frames.hpp"
#include "pipelines/match/pair_plan.hpp"
#include "pipelines/station/recipe.hpp"

namespace twinbench::testing {
namespace {

namespace fs = std::filesystem;

void parse_hits(const fs::path& path) {
  io::HitFile file(path, {.rows_in_batch = 4});
  while (file.next()) {
  }
}

void parse_y4m(const fs::path& path) {
  const auto source = io::open_y4m(path, {});
  const Bytes frame(Memory::host, source->format().bytes());
  while (source->read(frame.data())) {
  }
}

void parse_raw_video(const fs::path& path) {
  const auto capture = io::open_capture(path);
  while (!capture->read().empty()) {
  }
}

/// The model's three files, with "|||" between them.
void parse_colmap_model(const fs::path& path) {
  std::string rest = io::read_file(path, 1 << 24);
  for (const char* name : {"cameras.bin", "images.bin", "points3D.bin"}) {
    const std::size_t end = std::min(rest.find("|||"), rest.size());
    io::write_file(path.parent_path() / name, rest.substr(0, end));
    rest.erase(0, end + 3);
  }
  static_cast<void>(io::read_colmap_model(path.parent_path()).mean_reprojection_error());
}

void parse_pairs(const fs::path& path) {
  const std::vector<io::ColmapDatabase::Image> images{{1, "a.jpg"}, {2, "b c.jpg"}, {3, "d,e"}};
  static_cast<void>(pipelines::PairPlan(images, {.pair_list = path}, {}).between({0, 3}, {0, 3}));
}

void parse_experiment(const fs::path& path) {
  bench::Suites suites;
  suites.push_back(bench::make_suite<float, float>({.name = "softplus",
                                                    .parameters = {{"length", 1}, {"label", ""}},
                                                    .variants = {{"cpu"}, {"gpu", Device::gpu}}}));
  load_experiments(std::array{path}, suites);
}

void parse_results(const fs::path& path) {
  const bench::Results results = bench::load_results(path);
  bench::render_terminal({&results, 1});
  bench::render_markdown({&results, 1});
  bench::render_csv({&results, 1});
  bench::render_google_benchmark({&results, 1});
  render_terminal(compare(results, results, {}));
}

}  // namespace

bool parse_as(const std::string& kind, std::string_view bytes) {
  static const std::map<std::string, std::function<void(const fs::path&)>> parsers{
      {"hits.csv", parse_hits},
      {"features.key", io::read_features},
      {"features.sift", io::read_features},
      {"features.txt", io::read_features},
      {"frames.y4m", parse_y4m},
      {"video.bin", parse_raw_video},
      {"model.onnx", [](const fs::path& path) { io::read_onnx(path, {{16, 12}}); }},
      {"colmap", parse_colmap_model},
      {"pairs.txt", parse_pairs},
      {"experiment.json", parse_experiment},
      {"results.json", parse_results},
      {"station.recipe",
       [](const fs::path& path) { station::recipe_from(io::read_json(path, 1 << 24), "it"); }}};
  static const io::TemporaryFolder folder;
  io::write_file(folder / kind, bytes);
  try {
    parsers.at(kind)(folder / kind);
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace twinbench::testing
