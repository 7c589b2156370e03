#include "pipelines/station/recipe_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/hash.hpp"
#include "io/file.hpp"
#include "io/photo_folder.hpp"
#include "io/printable.hpp"

namespace twinbench::station {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".recipe";

/// Slashes, dots and other marks become %XX, so a name cannot lead out of the folder.
std::string encoded(const std::string& name) {
  std::string stem;
  for (const unsigned char byte : name) {
    const bool plain =
        byte >= 0x80 || std::isalnum(byte) != 0 || byte == '-' || byte == '_' || byte == ' ';
    stem += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return stem;
}

std::string decoded(const std::string& stem) {
  std::string name;
  for (std::size_t index = 0; index < stem.size(); ++index) {
    std::uint8_t byte = stem[index];
    if (byte == '%' && index + 2 < stem.size()) {
      std::from_chars(&stem[index + 1], &stem[index + 3], byte, 16);
      index += 2;
    }
    name += static_cast<char>(byte);
  }
  return name;
}

void write_lastingly(const fs::path& path, const std::string& content) {
  io::make_folder(path.parent_path());
  io::OutputFile file(path);
  file.write(content);
  file.sync();
  file.commit();
}

}  // namespace

RecipeFolder::RecipeFolder(fs::path folder, const std::string& station)
    : folder_(std::move(folder)),
      active_file_(folder_ / (".active-" + Hasher().add(station).hex())) {}

fs::path RecipeFolder::file_of(const std::string& name) const {
  if (name.find_first_not_of(' ') == std::string::npos || io::printable(name) != name) {
    throw BadInput("a recipe's name must be text, without control characters");
  }
  constexpr std::size_t longest_stem = 240;
  const std::string stem = encoded(name);
  if (stem.size() > longest_stem) {
    throw BadInput("a recipe's name may be 80 bytes long, or 240 if it has no punctuation");
  }
  return folder_ / (stem + std::string(extension));
}

std::vector<std::string> RecipeFolder::names() const {
  std::vector<std::string> found;
  std::error_code none_yet;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, none_yet)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == extension && encoded(decoded(stem)) == stem) {
      found.push_back(decoded(stem));
    }
  }
  std::ranges::sort(found, io::naturally_before);
  return found;
}

bool RecipeFolder::contains(const std::string& name) const { return fs::exists(file_of(name)); }

Recipe RecipeFolder::load(const std::string& name) const {
  constexpr std::size_t most_bytes = std::size_t{512} << 20;
  Recipe recipe =
      recipe_from(io::read_json(file_of(name), most_bytes), "the recipe '" + name + "'");
  recipe.name = name;
  return recipe;
}

void RecipeFolder::save(const Recipe& recipe) const {
  write_lastingly(file_of(recipe.name), io::dump_json(to_json(recipe), 1) + "\n");
}

void RecipeFolder::remove(const std::string& name) const { fs::remove(file_of(name)); }

std::string RecipeFolder::active() const {
  return fs::exists(active_file_) ? io::read_file(active_file_, 1 << 20) : "";
}

void RecipeFolder::set_active(const std::string& name) const {
  if (name.empty()) {
    fs::remove(active_file_);
  } else {
    write_lastingly(active_file_, name);
  }
}

}  // namespace twinbench::station
