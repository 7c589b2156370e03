#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "algorithms/common/stream.hpp"

namespace twinbench::apps {

enum class Exit : std::uint8_t {
  fine = 0,
  wrong = 1,
  bad_input = 2,
  slower = 3,
  missing = 4,
  interrupted = 130
};

/// A subcommand's options, and what it does once they are parsed.
struct Command {
  CLI::App* options = nullptr;
  std::function<Exit()> run;
};

/// Prints an error, and returns `status`.
Exit complain(const std::string& message, Exit status);

/// Hands standard output on to whoever waits for it. Throws BadInput if it cannot be written.
void flush_results();

/// Parses, runs the chosen command, and turns an exception into a message and an exit status.
int run_command_line(CLI::App& app, std::span<const Command> commands, int argc, char** argv);

/// An option whose value is one of a few words.
template <typename Value>
CLI::Option* add_choice(
    CLI::App& command, const std::string& name, Value& target,
    const std::vector<std::pair<std::string, std::type_identity_t<Value>>>& choices,
    const std::string& help) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) {
    words.push_back(choice.first);
  }
  const std::map<std::string, Value> values(choices.begin(), choices.end());
  return command
      .add_option_function<std::string>(
          name, [&target, values](const std::string& word) { target = values.at(word); }, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

/// CLI11 would read a path through a stream, which stops at a space.
CLI::Option* add_path(CLI::App& command, const std::string& name, std::filesystem::path& target,
                      const std::string& help);

/// A number from 0 to 1, whose default is the value that `target` has.
void add_share(CLI::App& command, const std::string& name, double& target, const std::string& help);

/// --device and --variant.
void add_variant_options(CLI::App& command, std::optional<Device>& device, std::string& variant);

}  // namespace twinbench::apps
