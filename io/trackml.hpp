#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "algorithms/common/events.hpp"

/// The files that go with a TrackML event's hits. Errors are BadInput.
namespace twinbench::io {

/// For NAME-hits.csv, NAME-`kind`.csv if that exists.
std::optional<std::filesystem::path> companion_of(const std::filesystem::path& hits,
                                                  std::string_view kind);

/// The particle of each hit, from the columns hit_id and particle_id.
class Truth {
 public:
  explicit Truth(const std::filesystem::path& path);

  [[nodiscard]] std::vector<ParticleId> particles_of(std::span<const std::uint64_t> hit_ids) const;

 private:
  std::string name_;
  std::unordered_map<std::uint64_t, ParticleId> particles_;
};

/// Those that start within 1 mm of the beam line, with more than `least_pt` GeV.
std::unordered_set<ParticleId> read_primary_particles(const std::filesystem::path& path,
                                                      double least_pt);

}  // namespace twinbench::io
