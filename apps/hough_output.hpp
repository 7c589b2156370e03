#pragma once

#include <optional>

#include "pipelines/hough/hough_file.hpp"

namespace twinbench::apps {

/// Prints events as they come, as text or as parts of one JSON object.
class HoughPrinter {
 public:
  struct Options {
    bool json = false;
    bool timings = false;
    double tesla = 1;
    std::optional<double> momentum_of_unit_radius;
  };

  explicit HoughPrinter(const Options& options) : options_(options) {}

  void print(const io::HitBatch& batch, const hough::Tracks& tracks);
  void finish(const pipelines::HoughSummary& summary) const;

 private:
  Options options_;
  bool started_ = false;
};

}  // namespace twinbench::apps
