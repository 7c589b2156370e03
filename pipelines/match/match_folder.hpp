#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/matching/matching.hpp"
#include "algorithms/matching/sift.hpp"

namespace twinbench::pipelines {

class Ranks;

struct MatchOptions {
  std::filesystem::path input;   ///< A folder of photos or features, or a COLMAP database.
  std::filesystem::path output;  ///< A folder.

  std::optional<matching::Method> method;  ///< Empty: the variant's, else exact.
  matching::Parameters parameters{.cross_check = true};
  std::optional<Device> device;
  std::string variant;

  int window = 0;                   ///< Match each image with this many after it; 0 is all.
  std::filesystem::path pair_list;  ///< Or only the pairs in this file.

  matching::SiftOptions sift;
  bool single_camera = false;
  std::size_t memory_bytes = 0;  ///< For the features loaded at one time; 0 is by what is free.
  Ranks* ranks = nullptr;        ///< The processes that share the job, if there are several.

  std::function<void(const std::string& text)> progress = [](const std::string&) {};
};

struct MatchSummary {
  std::string variant;
  std::size_t images = 0;
  std::size_t features = 0;
  std::size_t pairs = 0;          ///< Matched in this run.
  std::size_t resumed_pairs = 0;  ///< Matched before it.
  std::size_t blocks = 0;         ///< Of pairs, each of which one rank loads and matches.
  std::int64_t matches = 0;
  std::int64_t verified_pairs = 0;
  std::int64_t inliers = 0;
  std::vector<std::string> unreadable;  ///< Why each file that was left out could not be read.
  std::vector<std::string> notes;
  double feature_seconds = 0;
  double matching_seconds = 0;
  double total_seconds = 0;
};

/// Writes `database.db` and `matches.txt` into the output folder. Until then the work is kept in
/// `unfinished.db` there, from which a run with the same input and options goes on. Throws BadInput
/// or Missing.
MatchSummary match_folder(const MatchOptions& options);

/// What every rank but the first does, while that one is in `match_folder`. It reads photos, and
/// writes nothing.
void help_match_folder(const MatchOptions& options);

/// Whether the output folder holds this job's finished database.
bool is_matched(const MatchOptions& options);

}  // namespace twinbench::pipelines
