#include <fmt/format.h>

#include <cstdlib>

#include "apps/commands.hpp"
#include "bench/datasets.hpp"
#include "bench/interruption.hpp"
#include "io/file.hpp"
#include "io/picture.hpp"
#include "io/printable.hpp"
#include "pipelines/station/api.hpp"
#include "pipelines/station/demo.hpp"

namespace twinbench::apps {
namespace {

namespace fs = std::filesystem;

struct StationArguments {
  std::vector<std::string> sources;
  std::optional<std::string> size;
  station::Address address;
  fs::path token_file;
  fs::path recipes;
  int patience_ms = 1000;
  std::optional<Device> device;
  std::string variant;
};

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Not an option of its own, since every user of the machine can read a command line.
std::string token_of(const StationArguments& arguments) {
  if (arguments.token_file.empty()) {
    return environment("TWINBENCH_TOKEN");
  }
  const std::string token = CLI::detail::trim_copy(
      std::string(io::without_byte_order_mark(io::read_file(arguments.token_file, 1 << 20))));
  return token.empty() ? throw BadInput(arguments.token_file.string() + " holds no token") : token;
}

fs::path recipe_folder(const StationArguments& arguments) {
  if (!arguments.recipes.empty()) {
    return arguments.recipes;
  }
  const fs::path data = environment("XDG_DATA_HOME");
  return (data.empty() ? fs::path(environment("HOME")) / ".local/share" : data) /
         "twinbench/recipes";
}

/// The cameras, with the recipe that the demo starts with.
std::pair<std::vector<station::Source>, std::optional<station::Recipe>> open_sources(
    const StationArguments& arguments) {
  const std::vector<std::string>& names = arguments.sources;
  if (names.size() > station::most_cameras) {
    throw BadInput("a station has one camera or two");
  }
  if (const auto demos = std::ranges::count(names, "demo"); demos > 0) {
    if (demos != std::ssize(names)) {
      throw BadInput("the demo cannot be one camera of two");
    }
    station::Demo demo = station::make_demo(
        io::read_picture(bench::find_in_dataset("opencv-doc", "board.jpg"), cv::IMREAD_GRAYSCALE),
        names.size());
    return {demo.sources, demo.recipe};
  }
  const auto size = arguments.size ? std::optional(parse_size(*arguments.size)) : std::nullopt;
  std::vector<station::Source> sources(names.size());
  std::ranges::transform(names, sources.begin(),
                         [&](const std::string& name) { return station::source_for(name, size); });
  return {sources, std::nullopt};
}

Exit run(const StationArguments& arguments) {
  station::Address address = arguments.address;
  address.token = token_of(arguments);
  const auto [sources, demo_recipe] = open_sources(arguments);
  const alignment::Variant& variant =
      select_variant(alignment::variants(), arguments.variant, arguments.device, alignment::choose);
  if (variant.device == Device::gpu) {
    gpu::require();
  }
  const fs::path recipes = recipe_folder(arguments);
  station::Station station(sources, std::chrono::milliseconds(arguments.patience_ms),
                           {recipes, fmt::format("{}", fmt::join(arguments.sources, "\n"))},
                           variant);
  try {
    station.resume(demo_recipe);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "twinbench: starting without a recipe: {}\n", io::printable(error.what()));
  }
  const bench::Interruption interruption;
  serve(station, address, [&](int port) {
    const bool bracketed = address.host.find(':') != std::string::npos;
    fmt::print("http://{}:{}/\n", bracketed ? "[" + address.host + "]" : address.host, port);
    flush_results();
    fmt::print(stderr, "Searching with {}. Recipes are in {}. Ctrl-C stops the station.\n",
               variant.name, io::printable(recipes.string()));
    while (!bench::Interruption::requested()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  });
  return Exit::fine;
}

}  // namespace

Command add_station(CLI::App& app) {
  const auto arguments = std::make_shared<StationArguments>();
  CLI::App& command =
      *app.add_subcommand("station", "Serve the operator's page and JSON API for alignment");
  command
      .add_option("--source", arguments->sources,
                  "demo, a camera (0, /dev/video0), a GStreamer pipeline, a video or a folder; "
                  "twice for two cameras")
      ->allow_extra_args(false)
      ->required();
  command.add_option("--size", arguments->size, "What to ask a webcam for")->type_name("WxH");
  command.add_option("--port", arguments->address.port, "0 takes any free one")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
  command.add_option("--host", arguments->address.host, "Any address but loopback needs a token")
      ->capture_default_str();
  add_path(command, "--token-file", arguments->token_file,
           "Holds the token (default: TWINBENCH_TOKEN)");
  add_path(command, "--recipes", arguments->recipes, "Default: ~/.local/share/twinbench/recipes")
      ->type_name("DIR");
  command
      .add_option("--max-age", arguments->patience_ms,
                  "A camera is out after so many ms without a frame")
      ->check(CLI::Range(10, 3600000))
      ->capture_default_str();
  add_variant_options(command, arguments->device, arguments->variant);
  return {&command, [arguments] { return run(*arguments); }};
}

}  // namespace twinbench::apps
