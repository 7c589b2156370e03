#include "pipelines/reconstruct/reconstruct.hpp"

#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/match_options.hpp"
#include "apps/progress.hpp"
#include "bench/report/text.hpp"

namespace twinbench::apps {
namespace {

pipelines::ReconstructSummary reconstruct_with_progress(pipelines::ReconstructOptions options) {
  Progress progress;
  options.match.progress = [&](const std::string& text) { progress.show(text); };
  return pipelines::reconstruct(options);
}

Exit run(const pipelines::ReconstructOptions& options) {
  const WallClock clock;
  const pipelines::ReconstructSummary summary = reconstruct_with_progress(options);
  if (!summary.reused.empty()) {
    fmt::print(stderr, "Kept from an earlier run: {}\n", fmt::join(summary.reused, ", "));
  }
  fmt::print("{} of {} photos placed, {} sparse points, mean reprojection error {:.3f} px\n",
             summary.photos - summary.unplaced.size(), summary.photos, summary.sparse_points,
             summary.reprojection_error);
  for (const std::string& name : summary.unplaced) {
    fmt::print("not placed: {}\n", io::printable(name));
  }
  if (summary.further_models > 0) {
    fmt::print("Some of those fit each other: see sparse/1 to sparse/{}\n", summary.further_models);
  }
  if (summary.dense_points) {
    fmt::print("{} dense points\n", *summary.dense_points);
  }
  fmt::print("Open {}: {} in all\n", io::printable((options.match.output / "cloud.html").string()),
             bench::format_time(clock.seconds()));
  Exit status = Exit::fine;
  for (const std::string& cause : summary.unreadable) {
    status = complain("left out: " + cause, Exit::bad_input);
  }
  return status;
}

}  // namespace

Command add_reconstruct(CLI::App& app) {
  const auto options = std::make_shared<pipelines::ReconstructOptions>();
  CLI::App& command =
      *app.add_subcommand("reconstruct", "From photos to cameras and point clouds, with COLMAP");
  add_path(command, "FOLDER", options->match.input, "Photos")->required();
  add_path(command, "-o,--output", options->match.output, "Folder for the workspace and the clouds")
      ->required()
      ->type_name("DIR");
  command.add_flag("--dense", options->dense, "Also make dense.ply, by stereo between neighbours");
  command
      .add_option("--dense-size", options->dense_size, "Scale a longer side down to this for it")
      ->check(CLI::Range(64, 8192))
      ->capture_default_str();
  command.add_option("--colmap", options->colmap, "COLMAP's program")->capture_default_str();
  add_match_options(command, options->match);
  return {&command, [options] { return run(*options); }};
}

}  // namespace twinbench::apps
