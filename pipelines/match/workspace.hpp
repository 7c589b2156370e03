#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "io/colmap_database.hpp"
#include "io/file.hpp"

namespace twinbench::pipelines {

/// Hashes of all that decides a job's features, and of all else that decides its matches.
struct JobStamp {
  std::string features;
  std::string matches;

  [[nodiscard]] std::string whole() const { return features + ":" + matches; }
};

/// The output folder of one job, locked against other runs.
class Workspace {
 public:
  /// Goes on with the unfinished database if it is of this job. Else starts one: with the features
  /// that an earlier job here had in common with it, or from a copy of `source` if that is given.
  Workspace(std::filesystem::path folder, const JobStamp& stamp,
            const std::filesystem::path& source);

  [[nodiscard]] io::ColmapDatabase& database() { return *database_; }

  /// Writes the match list, closes the database and gives it its name.
  void finish();

  /// Closes and removes the unfinished database, for a job that cannot be done.
  void abandon();

 private:
  void start(const std::filesystem::path& source);

  std::filesystem::path folder_;
  std::filesystem::path unfinished_ = folder_ / "unfinished.db";
  std::filesystem::path finished_ = folder_ / "database.db";
  io::FolderLock lock_{folder_};
  std::unique_ptr<io::ColmapDatabase> database_;
};

}  // namespace twinbench::pipelines
