#include "pipelines/align/align_files.hpp"

#include <fmt/core.h>

#include "algorithms/alignment/pictures.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stopwatch.hpp"
#include "io/file.hpp"
#include "io/photo_folder.hpp"
#include "io/picture.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;

struct Loaded {
  cv::Mat original;
  cv::Mat grey;
};

Loaded load(const fs::path& path) {
  Loaded loaded{io::read_picture(path, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR)};
  try {
    loaded.grey = alignment::to_grey(loaded.original);
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", path.string(), error.what()));
  }
  return loaded;
}

fs::path output_for(const fs::path& asked, const fs::path& scene, std::size_t scenes) {
  if (asked.empty() || (scenes == 1 && io::is_picture_name(asked))) {
    return asked;
  }
  if (io::is_picture_name(asked)) {
    throw BadInput(fmt::format("{} names one picture, but there are {} scenes; name a folder",
                               asked.string(), scenes));
  }
  return asked / scene.filename().replace_extension(".png");
}

/// A core takes about 4 ns for each pixel of a scene, which is taken to be as large as the
/// reference or else 720p. A small patch is searched for on a finer level.
double cpu_seconds(const alignment::Pattern& pattern, std::size_t scenes) {
  const bool has_small_patch =
      std::ranges::any_of(pattern.parameters.patches,
                          [](const alignment::Rect& patch) { return patch.area() < 80 * 80; });
  return (has_small_patch ? 60e-9 : 4e-9) *
         std::max(pattern.reference.bounds().area(), 1280 * 720) * static_cast<double>(scenes) /
         cv::getNumThreads();
}

template <typename Step>
void unless_failed(SceneOutcome& outcome, const Step& step) {
  try {
    if (outcome.error.empty()) {
      step();
    }
  } catch (const BadInput& error) {
    outcome.error = error.what();
  }
}

}  // namespace

FileAligner::FileAligner(AlignOptions options) : options_(std::move(options)) {
  alignment::validate(options_.parameters);
  plan_tasks();
  pattern_ = teach(alignment::view_of(load(options_.reference).grey), options_.parameters);
}

void FileAligner::plan_tasks() {
  std::vector<fs::path> scenes;
  for (const fs::path& given : options_.scenes) {
    std::ranges::copy(fs::is_directory(given) ? io::pictures_in(given) : std::vector{given},
                      std::back_inserter(scenes));
  }
  std::vector<fs::path> outputs;
  for (const fs::path& scene : scenes) {
    tasks_.push_back({scene, output_for(options_.overlay, scene, scenes.size()),
                      output_for(options_.straightened, scene, scenes.size())});
    outputs.insert(outputs.end(), {tasks_.back().overlay, tasks_.back().straightened});
  }
  scenes.push_back(options_.reference);
  io::require_separate(scenes, outputs);
}

void FileAligner::run(const std::function<void(const SceneOutcome&)>& report) const {
  const alignment::Variant& variant =
      select_variant(alignment::variants(), options_.variant, options_.device, alignment::choose,
                     cpu_seconds(pattern_, tasks_.size()));
  const std::unique_ptr<alignment::Aligner> aligner = make_variant(variant, pattern_);
  const OwnedStream stream(variant.device);

  // Decoding and encoding take far longer than a search, so each core does that for one scene.
  const auto batch = static_cast<std::size_t>(std::min(cv::getNumThreads(), 16));
  for (std::size_t first = 0; first < tasks_.size(); first += batch) {
    const std::span tasks =
        std::span(tasks_).subspan(first, std::min(batch, tasks_.size() - first));
    std::vector<Loaded> pictures(tasks.size());
    std::vector<SceneOutcome> outcomes(tasks.size());
    parallel_for_each(tasks.size(), [&](std::size_t index) {
      outcomes[index].scene = tasks[index].scene;
      unless_failed(outcomes[index], [&] { pictures[index] = load(tasks[index].scene); });
    });
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      unless_failed(outcomes[index], [&] {
        const WallClock clock;
        outcomes[index].result =
            aligner->align(stream.view(), alignment::view_of(pictures[index].grey));
        outcomes[index].seconds = clock.seconds();
      });
    }
    parallel_for_each(tasks.size(), [&](std::size_t index) {
      unless_failed(outcomes[index], [&] {
        const alignment::Result& result = outcomes[index].result;
        if (!tasks[index].overlay.empty()) {
          io::write_picture(
              tasks[index].overlay,
              draw_result(alignment::view_of(pictures[index].grey), pattern_.parameters, result));
        }
        if (!tasks[index].straightened.empty() && result.found()) {
          io::write_picture(tasks[index].straightened,
                            straighten(pictures[index].original, result.instances.front().pose,
                                       {pattern_.reference.width, pattern_.reference.height}));
        }
      });
    });
    std::ranges::for_each(outcomes, report);
  }
}

}  // namespace twinbench::pipelines
