#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "pipelines/station/recipe.hpp"

namespace twinbench::station {

/// Recipes by name, one file each, written whole or not at all. A name is any text without control
/// characters. Errors are BadInput.
class RecipeFolder {
 public:
  /// Several stations may share a folder; `station` tells their active recipes apart.
  RecipeFolder(std::filesystem::path folder, const std::string& station);

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const;
  [[nodiscard]] Recipe load(const std::string& name) const;
  void save(const Recipe& recipe) const;
  void remove(const std::string& name) const;

  /// The recipe to start with. An empty name is none.
  [[nodiscard]] std::string active() const;
  void set_active(const std::string& name) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& name) const;

  std::filesystem::path folder_;
  std::filesystem::path active_file_;
};

}  // namespace twinbench::station
