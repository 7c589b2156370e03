#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/common/stage.hpp"
#include "algorithms/hough/hough.hpp"
#include "algorithms/hough/quality.hpp"
#include "io/hit_file.hpp"

namespace twinbench::pipelines {

/// Paths that are empty are not written.
struct HistogramOptions {
  hough::BinningRequest binning;
  bool strict_range = false;  ///< Refuse votes outside the range of r.
  int peaks = 5;
  std::filesystem::path sparse;
  std::filesystem::path dense;
  std::filesystem::path uhi;
  std::filesystem::path picture;
};

struct HoughOptions {
  std::filesystem::path hits;
  std::optional<std::string> event;  ///< Only this one.
  std::optional<HistogramOptions> histogram;
  bool find_tracks = true;
  hough::TrackParameters tracks;
  bool ignore_z = false;
  std::filesystem::path drawing;  ///< Of the first event.
  /// TrackML's files. With `particles`, only those from the beam line above `truth_pt` are counted,
  /// and only tracks above it.
  std::filesystem::path truth;
  std::filesystem::path particles;
  double truth_pt = 1;
  std::optional<Device> device;
  std::string variant;
};

struct HistogramSummary {
  hough::Binning binning;
  double below = 0;
  double above = 0;
  int hits_at_origin = 0;
  std::vector<hough::Peak> peaks;
};

struct HoughSummary {
  std::string variant;
  std::optional<HistogramSummary> histogram;
  std::optional<hough::Quality> quality;
  std::vector<StageTime> stages;
};

/// Gets each batch of events in turn, while the next is read.
using TrackSink = std::function<void(const io::HitBatch&, const hough::Tracks&)>;

/// A histogram is of all hits together, which must then fit into memory. Tracks alone take the same
/// memory for a file of any length. Throws BadInput.
HoughSummary hough_file(const HoughOptions& options, const TrackSink& sink);

}  // namespace twinbench::pipelines
