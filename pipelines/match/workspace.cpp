#include "pipelines/match/workspace.hpp"

#include <SQLiteCpp/Exception.h>
#include <fmt/core.h>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"
#include "io/match_list.hpp"

namespace twinbench::pipelines {
namespace {

namespace fs = std::filesystem;

/// SQLite would apply an old journal to whatever file next takes the database's name.
void remove_journals(const fs::path& database) {
  for (const char* suffix : {"-journal", "-wal", "-shm"}) {
    fs::remove(database.string() + suffix);
  }
}

/// Copies the files rather than opening them, since even reading can make SQLite write to a
/// database.
void copy_database(const fs::path& from, const fs::path& to) {
  for (const std::string suffix : {"", "-journal", "-wal"}) {
    if (fs::exists(from.string() + suffix)) {
      fs::copy_file(from.string() + suffix, to.string() + suffix);
      fs::permissions(to.string() + suffix, fs::perms::owner_write, fs::perm_options::add);
    }
  }
}

}  // namespace

Workspace::Workspace(fs::path folder, const JobStamp& stamp, const fs::path& source)
    : folder_(std::move(folder)) {
  std::error_code absent;
  if (fs::equivalent(source, finished_, absent) || fs::equivalent(source, unfinished_, absent)) {
    throw BadInput(fmt::format("the result would replace the input, {}; choose another folder",
                               source.string()));
  }
  const std::string finished = io::ColmapDatabase::stamp_of(finished_);
  if (fs::exists(finished_) && finished.empty()) {
    throw BadInput(fmt::format(
        "{} was not made by twinbench and would be replaced; move it, or choose another folder",
        finished_.string()));
  }
  const std::string unfinished = io::ColmapDatabase::stamp_of(unfinished_);
  if (!unfinished.starts_with(stamp.features)) {
    start(source.empty() && finished.starts_with(stamp.features) ? finished_ : source);
  } else {
    database_ = std::make_unique<io::ColmapDatabase>(unfinished_);
  }
  if (unfinished != stamp.whole()) {
    database_->start(stamp.whole());
  }
}

void Workspace::start(const fs::path& source) {
  abandon();
  if (source.empty()) {
    database_ = std::make_unique<io::ColmapDatabase>(unfinished_);
  } else {
    copy_database(source, unfinished_);
    std::string cause = "it has no tables of features";
    try {
      database_ = std::make_unique<io::ColmapDatabase>(unfinished_);
    } catch (const SQLite::Exception& error) {
      cause = error.what();
    }
    if (!database_ || !database_->has_features()) {
      abandon();
      throw BadInput(
          fmt::format("{} is neither a folder nor a COLMAP database: {}", source.string(), cause));
    }
  }
}

void Workspace::finish() {
  io::write_match_list(*database_, folder_ / "matches.txt");
  database_.reset();
  remove_journals(finished_);
  fs::rename(unfinished_, finished_);
}

void Workspace::abandon() {
  database_.reset();
  fs::remove(unfinished_);
  remove_journals(unfinished_);
}

}  // namespace twinbench::pipelines
