#include <fmt/core.h>

#include "apps/commands.hpp"
#include "apps/progress.hpp"
#include "bench/interruption.hpp"
#include "bench/report/text.hpp"
#include "pipelines/convcache/run_video.hpp"

namespace twinbench::apps {
namespace {

using convcache::Precision;

struct ConvcacheArguments {
  pipelines::VideoOptions options;
  std::optional<std::string> size;
};

void print(const pipelines::VideoSummary& summary) {
  constexpr std::array precisions{"fp64", "fp32", "fp16"};
  const auto frames = static_cast<double>(summary.frames);
  fmt::print(
      "{} frame{} of {}x{} with {} in {}\n"
      "network    {} a frame, {} of the picture recomputed\n"
      "whole job  {}, {} frames/s\n",
      summary.frames, summary.frames == 1 ? "" : "s", summary.input.width, summary.input.height,
      summary.variant, precisions.at(static_cast<std::size_t>(summary.precision)),
      bench::format_time(summary.network_seconds / frames),
      bench::format_share(summary.recomputed_share), bench::format_time(summary.total_seconds),
      bench::format_number(frames / summary.total_seconds));
  if (summary.audited_frames > 0) {
    fmt::print(
        "threshold  {:.3g}, causing a relative L2 error of {:.3g}% in {} audited frames, {:.3g}% "
        "in the worst\n",
        summary.threshold, 100 * summary.error.relative(), summary.audited_frames,
        100 * summary.worst_error);
  }
  flush_results();
}

Exit run(ConvcacheArguments arguments) {
  pipelines::VideoOptions& options = arguments.options;
  if (arguments.size) {
    options.size = parse_size(*arguments.size);
  }
  // A camera has no end, so Ctrl-C finishes the files with the frames so far.
  const bench::Interruption interruption;
  const pipelines::VideoSummary summary = [&] {
    Progress progress;
    options.progress = [&](std::uint64_t frames) {
      progress.show(fmt::format("{} frames", frames));
      return !bench::Interruption::requested();
    };
    return run_video(options);
  }();
  print(summary);
  if (summary.promised_frames) {
    fmt::print(stderr,
               "twinbench: warning: the video's header promises {} frames; it may be damaged or "
               "cut short\n",
               *summary.promised_frames);
  }
  return bench::Interruption::requested() ? Exit::interrupted : Exit::fine;
}

}  // namespace

Command add_convcache(CLI::App& app) {
  const auto arguments = std::make_shared<ConvcacheArguments>();
  pipelines::VideoOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand(
      "convcache", "Run a neural network on video, only where the picture changes");
  command
      .add_option("VIDEO", options.video,
                  "A video, frame%04d.png, a camera's number, or a .bin file")
      ->required();
  add_path(command, "--model", options.model, "An ONNX file (default: the published model)");
  command.add_option("--frames", options.frames, "Stop after this many")
      ->check(CLI::Range(std::int64_t{1}, INT64_MAX));
  CLI::Option* const threshold =
      command.add_option("--threshold", options.threshold,
                         "Grey levels that a pixel may be off by (default: 0, which is exact)");
  command
      .add_option("--error-budget", options.error_budget,
                  "Choose the threshold for this relative L2 error, such as 0.01")
      ->excludes(threshold);
  add_path(command, "-o,--output", options.output, "The first output of every frame, as .npy");
  add_path(command, "--picture", options.picture,
           "A picture of how often each part was recomputed");
  command
      .add_option("--size", arguments->size,
                  "Resize frames to this (default: the model's size, else the video's)")
      ->type_name("WxH");
  command
      .add_option("--mean", options.mean,
                  "Subtracted from each byte: one value, or R,G,B (default: 0)")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--std", options.deviation,
                  "Then divided by this (default: 255, or 1 for the published model)")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice(command, "--precision", options.precision,
             {{"fp64", Precision::fp64}, {"fp32", Precision::fp32}, {"fp16", Precision::fp16}},
             "Default: fp64 for the published model, else fp32");
  add_variant_options(command, options.device, options.variant);
  return {&command, [arguments] { return run(*arguments); }};
}

}  // namespace twinbench::apps
