#include <fmt/core.h>

#include "apps/commands.hpp"
#include "apps/match_options.hpp"
#include "apps/progress.hpp"
#include "bench/report/text.hpp"
#include "io/printable.hpp"
#include "pipelines/match/ranks.hpp"

namespace twinbench::apps {
namespace {

struct MatchArguments {
  pipelines::MatchOptions options;
  std::string input;
  std::string output;
};

/// Only the first rank has a summary.
std::optional<pipelines::MatchSummary> match_with_progress(const MatchArguments& arguments) {
  const std::unique_ptr<pipelines::Ranks> ranks = pipelines::join_ranks();
  pipelines::MatchOptions options = arguments.options;
  options.ranks = ranks.get();
  options.input = arguments.input;
  options.output = arguments.output;
  if (ranks && ranks->rank() != 0) {
    pipelines::help_match_folder(options);
    return std::nullopt;
  }
  Progress progress;
  options.progress = [&](const std::string& text) { progress.show(text); };
  return pipelines::match_folder(options);
}

Exit print(const pipelines::MatchSummary& summary, const MatchArguments& arguments) {
  fmt::print("{} images, {} features: {}\n", summary.images, summary.features,
             bench::format_time(summary.feature_seconds));
  fmt::print(
      "{} pairs{} matched with {} and verified{}: {}\n", summary.pairs,
      summary.blocks > 1 ? fmt::format(" in {} blocks", summary.blocks) : "", summary.variant,
      summary.resumed_pairs == 0 ? "" : fmt::format(", resuming after {}", summary.resumed_pairs),
      bench::format_time(summary.matching_seconds));
  fmt::print("{} matches, of which {} in {} pairs fit the geometry\n", summary.matches,
             summary.inliers, summary.verified_pairs);
  fmt::print("Wrote database.db and matches.txt to {}: {} in all\n",
             io::printable(arguments.output), bench::format_time(summary.total_seconds));
  for (const std::string& note : summary.notes) {
    fmt::print(stderr, "note: {}\n", note);
  }
  for (const std::string& cause : summary.unreadable) {
    complain("left out: " + cause, Exit::bad_input);
  }
  return summary.unreadable.empty() ? Exit::fine : Exit::bad_input;
}

}  // namespace

Command add_match(CLI::App& app) {
  const auto arguments = std::make_shared<MatchArguments>();
  CLI::App& command =
      *app.add_subcommand("match", "Match SIFT features between photos, for COLMAP");
  command
      .add_option("FOLDER", arguments->input,
                  "Photos, features (.key, .key.gz, .sift, .txt), or a COLMAP database")
      ->required();
  command.add_option("-o,--output", arguments->output, "Folder for database.db and matches.txt")
      ->required()
      ->type_name("DIR");
  add_match_options(command, arguments->options);
  return {&command, [arguments] {
            const auto summary = match_with_progress(*arguments);
            return summary ? print(*summary, *arguments) : Exit::fine;
          }};
}

}  // namespace twinbench::apps
