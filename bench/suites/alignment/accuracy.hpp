#pragma once

#include <span>
#include <vector>

#include "bench/suites/alignment/scenes.hpp"

namespace twinbench::suites {

/// The results for a set's first scenes, against the truth.
class Accuracy {
 public:
  Accuracy(const SceneSet& set, std::span<const alignment::Result> results);

  [[nodiscard]] bench::Metrics metrics() const;
  [[nodiscard]] std::vector<bench::Distribution> distributions() const;

  /// The first scene that went wrong, else the first that was missed, else the first of all.
  [[nodiscard]] std::size_t most_telling() const;

 private:
  std::size_t scenes_;
  std::vector<std::size_t> wrong_;
  std::vector<std::size_t> missed_;
  // Of the boards that were found rightly.
  std::vector<double> position_errors_;
  std::vector<double> angle_errors_;
};

}  // namespace twinbench::suites
