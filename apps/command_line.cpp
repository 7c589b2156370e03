#include "apps/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "io/printable.hpp"

namespace twinbench::apps {
namespace {

Exit run_guarded(const Command& command) {
  try {
    const Exit status = command.run();
    flush_results();
    return status;
  } catch (const BadInput& error) {
    return complain(error.what(), Exit::bad_input);
  } catch (const std::filesystem::filesystem_error& error) {
    return complain(fmt::format("{}: {}", error.path1().string(), error.code().message()),
                    Exit::bad_input);
  } catch (const Missing& error) {
    return complain(error.what(), Exit::missing);
  } catch (const GpuOutOfMemory& error) {
    return complain(std::string(error.what()) + "; free some, or use --device cpu", Exit::missing);
  } catch (const std::bad_alloc&) {
    return complain("out of memory", Exit::missing);
  } catch (const std::exception& error) {
    return complain(error.what(), std::ferror(stdout) != 0 ? Exit::bad_input : Exit::wrong);
  }
}

}  // namespace

Exit complain(const std::string& message, Exit status) {
  fmt::print(stderr, "twinbench: {}\n", io::printable(message));
  return status;
}

void flush_results() {
  if (std::fflush(stdout) != 0) {
    throw BadInput(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

int run_command_line(CLI::App& app, std::span<const Command> commands, int argc, char** argv) {
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return static_cast<int>(app.exit(error) == 0 ? Exit::fine : Exit::bad_input);
  }
  const auto chosen = std::ranges::find_if(
      commands, [](const Command& command) { return command.options->parsed(); });
  if (chosen == commands.end()) {
    fmt::print(stderr, "{}", app.help());
    return static_cast<int>(Exit::bad_input);
  }
  return static_cast<int>(run_guarded(*chosen));
}

CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& target,
                      const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [&target](const std::string& text) { target = text; }, help)
      ->type_name("PATH");
}

void add_share(CLI::App& command, const std::string& name, double& target,
               const std::string& help) {
  command.add_option(name, target, help)
      ->capture_default_str()
      // CLI::Range lets NaN through.
      ->check([](const std::string& text) {
        const double value = std::strtod(text.c_str(), nullptr);
        return std::string(value >= 0 && value <= 1 ? "" : "it must be from 0 to 1");
      });
}

void add_variant_options(CLI::App& command, std::optional<Device>& device, std::string& variant) {
  add_choice(command, "--device", device,
             {{"auto", std::nullopt}, {"cpu", Device::cpu}, {"gpu", Device::gpu}},
             "Where to compute (auto: the GPU if there is one, unless the job is small)");
  command.add_option("--variant", variant,
                     "A cpu or gpu variant from 'twinbench list' (default: the fastest)");
}

}  // namespace twinbench::apps
