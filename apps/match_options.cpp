#include "apps/match_options.hpp"

namespace twinbench::apps {

void add_match_options(CLI::App& command, pipelines::MatchOptions& options) {
  using matching::Method;
  matching::Parameters& parameters = options.parameters;
  const auto add_number = [&](const char* name, auto& value, const char* help) {
    return command.add_option(name, value, help)->capture_default_str();
  };
  add_choice(
      command, "--method", options.method,
      {{"exact", Method::exact}, {"cascade", Method::cascade}, {"improved", Method::improved}},
      "How to search (default: exact)");
  CLI::Option* const window =
      command.add_option("--window", options.window, "Match each image with the next N only")
          ->check(CLI::Range(1, 1000000))
          ->type_name("N");
  add_path(command, "--pairs", options.pair_list, "Match only these pairs: two names a line")
      ->excludes(window)
      ->type_name("FILE");
  add_number("--ratio", parameters.ratio, "The nearest must be nearer than this times the second");
  command.add_flag("!--no-cross-check", parameters.cross_check,
                   "Keep matches that hold in one direction only");
  add_number("--bits", parameters.bits, "Cascades: bits of a bucket's number");
  add_number("--tables", parameters.tables, "Cascades: hash tables");
  add_number("--kept", parameters.kept, "Cascades: candidates that get an exact distance");
  add_number("--max-features", options.sift.max_features,
             "Photos: keep this many of the strongest features")
      ->check(CLI::Range(1, most_features));
  add_number("--max-size", options.sift.max_size, "Photos: scale a longer side down to this")
      ->check(CLI::Range(8, 16384));
  command.add_flag("--single-camera", options.single_camera,
                   "Photos of one size share their camera's parameters");
  command
      .add_option_function<std::size_t>(
          "--memory", [&options](std::size_t mebibytes) { options.memory_bytes = mebibytes << 20; },
          "MiB of features to load at one time (default: by what is free)")
      ->check(CLI::Range(1, 16384))
      ->type_name("MIB");
  add_variant_options(command, options.device, options.variant);
}

}  // namespace twinbench::apps
