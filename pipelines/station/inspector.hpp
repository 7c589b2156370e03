#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "algorithms/alignment/alignment.hpp"
#include "pipelines/station/camera.hpp"
#include "pipelines/station/recipe.hpp"

namespace twinbench::station {

/// A result without a pose.
Json not_found(std::string_view reason, std::string_view message);

/// A taught recipe: from the cameras' frames to the board's pose in millimetres.
class Inspector {
 public:
  /// Throws BadInput for patches that cannot be taught.
  Inspector(const Recipe& recipe, const alignment::Variant& variant);

  /// Any thread may call this. Frames that were searched last are not searched again.
  Json inspect(std::span<const Frame> frames);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Eye {
    alignment::Pattern pattern;
    std::unique_ptr<alignment::Aligner> aligner;
  };

  Json search(std::span<const Frame> frames);
  [[nodiscard]] Json judge(std::span<const alignment::Instance> found) const;

  Settings settings_;
  OwnedStream stream_;
  std::vector<Eye> eyes_;
  std::vector<std::string> warnings_;
  std::mutex mutex_;
  std::vector<std::uint64_t> searched_;
  Json result_;
};

}  // namespace twinbench::station
