#include "pipelines/match/match_folder.hpp"

#include <SQLiteCpp/Exception.h>
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <opencv2/core/utility.hpp>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/stopwatch.hpp"
#include "io/file.hpp"
#include "pipelines/match/import_features.hpp"
#include "pipelines/match/match_blocks.hpp"
#include "pipelines/match/ranks.hpp"
#include "pipelines/match/workspace.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;
using matching::Method;

Method method_of(const MatchOptions& options) {
  if (options.variant.empty() || options.variant == "auto") {
    return options.method.value_or(Method::exact);
  }
  const Method own = find_variant(matching::variants(), options.variant).method;
  if (options.method.value_or(own) != own) {
    throw BadInput(fmt::format("the variant '{}' is not of the method asked for", options.variant));
  }
  return own;
}

std::string state_of(const fs::path& file) {
  std::error_code absent;
  return fmt::format("|{} {}", fs::file_size(file, absent),
                     fs::last_write_time(file, absent).time_since_epoch().count());
}

/// The device and the variant are left out: they do not change the result.
JobStamp stamp_of(const MatchOptions& options, std::span<const io::FolderImage> images) {
  Hasher features;
  features.add(fmt::format("{} {} {}", options.sift.max_features, options.sift.max_size,
                           options.single_camera));
  if (images.empty()) {
    features.add(state_of(options.input) + state_of(options.input.string() + "-wal"));
  }
  for (const io::FolderImage& image : images) {
    features.add(image.name + state_of(image.photo) + state_of(image.features));
  }
  const matching::Parameters& parameters = options.parameters;
  const std::string search =
      fmt::format("{} {} {} {} {} {} {} {}", static_cast<int>(method_of(options)), parameters.ratio,
                  parameters.cross_check, parameters.bits, parameters.tables, parameters.kept,
                  parameters.seed, options.window);
  return {features.hex(), Hasher().add(search + state_of(options.pair_list)).hex()};
}

/// The folder's images; none if the input is a database.
std::vector<io::FolderImage> list_input(const MatchOptions& options) {
  for (const fs::path& path :
       {options.input, options.pair_list.empty() ? options.input : options.pair_list}) {
    if (!fs::exists(path)) {
      throw BadInput(fmt::format("'{}' does not exist", path.string()));
    }
  }
  if (!fs::is_directory(options.input)) {
    return {};
  }
  std::vector<io::FolderImage> images = io::list_images(options.input);
  // These text files are the job's own, wherever they lie.
  std::erase_if(images, [&](const io::FolderImage& image) {
    std::error_code absent;
    return fs::equivalent(image.features, options.output / "matches.txt", absent) ||
           fs::equivalent(image.features, options.pair_list, absent);
  });
  if (images.empty()) {
    throw BadInput(fmt::format("{} holds no photos and no feature files", options.input.string()));
  }
  return images;
}

void describe(std::span<const io::ColmapDatabase::Image> images,
              std::span<const io::FolderImage> listed, MatchSummary& summary) {
  summary.images = images.size();
  std::size_t featureless = 0;
  bool spaces = false;
  for (const io::ColmapDatabase::Image& image : images) {
    summary.features += image.features;
    featureless += image.features < 2 ? 1 : 0;
    spaces = spaces || image.name.find(' ') != std::string::npos;
  }
  if (featureless > 0) {
    summary.notes.push_back(
        fmt::format("{} of the images have too few features to match", featureless));
  }
  if (spaces) {
    summary.notes.emplace_back(
        "COLMAP cannot import names with spaces from matches.txt; give it database.db");
  }
  if (!listed.empty() && !listed.front().features.empty()) {
    summary.notes.emplace_back("the folder has feature files, so only those were matched");
  }
}

/// A rough figure, from 8,192 features an image and 20 ms a pair on one core. A database or a list
/// of pairs may hold any number.
double cpu_seconds(const MatchOptions& options, std::span<const io::FolderImage> images) {
  if (options.ranks != nullptr || images.empty() || !options.pair_list.empty() ||
      !images.front().features.empty()) {
    return HUGE_VAL;
  }
  const auto count = static_cast<double>(images.size());
  const double partners = options.window == 0 ? (count - 1) / 2 : options.window;
  return 0.02 * std::pow(options.sift.max_features / 8192.0, 2) * count * partners /
         cv::getNumThreads();
}

const matching::Variant& start_variant(const MatchOptions& options, double seconds_on_cpu) {
  const Method method = method_of(options);
  const matching::Variant& chosen = select_variant(
      matching::variants(), options.variant, options.device,
      [&](Device device) -> auto& { return choose(device, method); }, seconds_on_cpu);
  const OwnedStream creates_context = stream_of_rank(options.ranks, chosen.device);
  return chosen;
}

MatchSummary run(const MatchOptions& options) {
  const WallClock clock;
  validate(options.parameters);
  method_of(options);  // Refuses a bad variant before anything is written.
  const std::vector<io::FolderImage> listed = list_input(options);
  // Starting CUDA takes as long as copying a large database, so they go on side by side.
  std::future<const matching::Variant&> starting = std::async(
      std::launch::async, start_variant, std::cref(options), cpu_seconds(options, listed));
  Workspace workspace(options.output, stamp_of(options, listed),
                      listed.empty() ? options.input : fs::path());
  io::ColmapDatabase& database = workspace.database();
  const matching::Variant& variant = starting.get();

  MatchSummary summary{.variant = std::string(variant.name),
                       .unreadable = import_features(listed, options, database)};
  std::vector<io::ColmapDatabase::Image> images = database.images();
  if (images.empty()) {
    workspace.abandon();
    throw BadInput(
        fmt::format("no image of {} could be read{}", options.input.string(),
                    summary.unreadable.empty() ? "" : ": " + summary.unreadable.front()));
  }
  std::ranges::sort(images, io::naturally_before, &io::ColmapDatabase::Image::name);
  describe(images, listed, summary);
  summary.feature_seconds = clock.seconds();

  std::vector<std::string> names(listed.size());
  std::ranges::transform(listed, names.begin(), &io::FolderImage::name);
  const PairPlan plan(images, options, names);
  if (plan.size() == 0) {
    summary.notes.emplace_back("there were no pairs to match");
  }
  match_blocks(images, plan, variant, options, database, summary);
  summary.matching_seconds = clock.seconds() - summary.feature_seconds;

  const io::ColmapDatabase::Totals totals = database.totals();
  summary.matches = totals.matches;
  summary.verified_pairs = totals.verified_pairs;
  summary.inliers = totals.inliers;
  workspace.finish();
  summary.total_seconds = clock.seconds();
  return summary;
}

}  // namespace

MatchSummary match_folder(const MatchOptions& options) {
  try {
    return run(options);
  } catch (const SQLite::Exception& error) {
    throw BadInput(fmt::format("matching {} into {}: {}", options.input.string(),
                               options.output.string(), error.what()));
  }
}

void help_match_folder(const MatchOptions& options) {
  std::future<const matching::Variant&> starting =
      std::async(std::launch::async, start_variant, std::cref(options), HUGE_VAL);
  help_import_features(options);
  help_match_blocks(starting.get(), options);
}

bool is_matched(const MatchOptions& options) {
  return io::ColmapDatabase::stamp_of(options.output / "database.db") ==
         stamp_of(options, list_input(options)).whole();
}

}  // namespace twinbench::pipelines
