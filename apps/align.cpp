#include <fmt/core.h>

#include "apps/commands.hpp"
#include "bench/report/text.hpp"
#include "io/json_file.hpp"
#include "io/printable.hpp"
#include "pipelines/align/align_files.hpp"
#include "pipelines/align/result_json.hpp"

namespace twinbench::apps {
namespace {

struct AlignArguments {
  pipelines::AlignOptions options;
  std::vector<std::string> scenes;
  std::vector<std::string> patches;
  std::optional<std::string> region;
  bool patches_only = false;
  bool json = false;
};

pipelines::AlignOptions options_of(const AlignArguments& arguments) {
  pipelines::AlignOptions options = arguments.options;
  options.scenes.assign(arguments.scenes.begin(), arguments.scenes.end());
  options.parameters.use_surroundings = !arguments.patches_only;
  for (const std::string& patch : arguments.patches) {
    options.parameters.patches.push_back(alignment::parse_rect(patch));
  }
  if (arguments.region) {
    options.parameters.region = alignment::parse_rect(*arguments.region);
  }
  return options;
}

void print_json(const alignment::Pattern& pattern, const pipelines::SceneOutcome& outcome) {
  bench::Json json = pipelines::to_json(pattern, outcome.result);
  json["scene"] = outcome.scene.string();
  json["milliseconds"] = 1e3 * outcome.seconds;
  if (!outcome.error.empty()) {
    json["error"] = outcome.error;
    json.erase("reason");
    json.erase("message");
  }
  fmt::print("{}\n", io::dump_json(json));
}

void print_text(const alignment::Pattern& pattern, const pipelines::SceneOutcome& outcome) {
  const std::string scene = io::printable(outcome.scene.string());
  if (!outcome.result.found() && outcome.error.empty()) {
    fmt::print("{}: not found: {}\n", scene, explain(outcome.result.verdict));
  }
  for (const alignment::Instance& instance : outcome.result.instances) {
    const alignment::Point shift = pipelines::shift_of(pattern.parameters, instance.pose);
    fmt::print("{}: angle {:.3f}°, shift {:.3f}, {:.3f} px, score {:.2f}, residual {:.2f} px, {}\n",
               scene, alignment::degrees(instance.pose.angle), shift.x, shift.y, instance.score,
               instance.residual, bench::format_time(outcome.seconds));
  }
}

Exit run(const AlignArguments& arguments) {
  const pipelines::FileAligner aligner(options_of(arguments));
  for (const std::string& warning : aligner.pattern().warnings) {
    fmt::print(stderr, "twinbench: warning: {}\n", warning);
  }
  Exit status = Exit::fine;
  aligner.run([&](const pipelines::SceneOutcome& outcome) {
    if (!outcome.error.empty()) {
      status = complain(outcome.error, Exit::bad_input);
    }
    (arguments.json ? print_json : print_text)(aligner.pattern(), outcome);
    flush_results();
  });
  return status;
}

}  // namespace

Command add_align(CLI::App& app) {
  const auto arguments = std::make_shared<AlignArguments>();
  alignment::Parameters& parameters = arguments->options.parameters;
  CLI::App& command = *app.add_subcommand("align", "Find how a board is turned and shifted");
  add_path(command, "REFERENCE", arguments->options.reference,
           "A picture of a correctly placed board")
      ->required();
  command.add_option("SCENE", arguments->scenes, "Pictures, or folders of them")->required();
  command.add_option("--patch", arguments->patches, "A patch of the reference; give one or more")
      ->type_name("X,Y,W,H")
      ->allow_extra_args(false)
      ->required();
  command.add_flag("--json", arguments->json, "Print one JSON object a line");
  command.add_flag("--all", parameters.all_instances, "Find every instance");
  command
      .add_option("--region", arguments->region, "Where in the scene the patches' centres may lie")
      ->type_name("X,Y,W,H");
  command.add_option("--max-shift", parameters.max_shift,
                     "Pixels that a patch may have moved, in x and in y");
  command.add_option("--max-angle", parameters.max_angle_deg, "Degrees either way")
      ->capture_default_str();
  command.add_option("--min-score", parameters.min_score,
                     "The least score of each patch, up to 1 (default: 0.65, or 0.7 with --all)");
  command
      .add_option("--max-residual", parameters.max_residual,
                  "Pixels by which a patch may disagree with the board's pose")
      ->capture_default_str();
  command.add_flag("--patches-only", arguments->patches_only,
                   "Ignore what lies around the patches, as for a loose part");
  add_path(command, "--overlay", arguments->options.overlay,
           "Draw the result: a picture's name, or a folder");
  add_path(command, "--straighten", arguments->options.straightened,
           "Write the board as it lies on the reference: a picture's name, or a folder");
  add_variant_options(command, arguments->options.device, arguments->options.variant);
  return {&command, [arguments] { return run(*arguments); }};
}

}  // namespace twinbench::apps
