#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/alignment/alignment.hpp"

namespace twinbench::pipelines {

struct AlignOptions {
  std::filesystem::path reference;
  std::vector<std::filesystem::path> scenes;  ///< Pictures, or folders of them.
  alignment::Parameters parameters;
  /// Each is a picture's name if there is one scene, or else a folder. Empty for none.
  std::filesystem::path overlay;
  std::filesystem::path straightened;
  std::optional<Device> device;
  std::string variant;
};

struct SceneOutcome {
  std::filesystem::path scene;
  alignment::Result result;
  double seconds = 0;  ///< Of the search alone.
  std::string error;   ///< Why the scene could not be read, or its pictures not written.
};

/// Checks the options and teaches the patches. Throws BadInput.
class FileAligner {
 public:
  explicit FileAligner(AlignOptions options);

  [[nodiscard]] const alignment::Pattern& pattern() const { return pattern_; }

  /// Reports every scene, in order. A bad one does not stop the others.
  void run(const std::function<void(const SceneOutcome&)>& report) const;

 private:
  struct Task {
    std::filesystem::path scene;
    std::filesystem::path overlay;
    std::filesystem::path straightened;
  };

  void plan_tasks();

  AlignOptions options_;
  std::vector<Task> tasks_;
  alignment::Pattern pattern_;
};

}  // namespace twinbench::pipelines
