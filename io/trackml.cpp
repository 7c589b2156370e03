#include "io/trackml.hpp"

#include <fmt/core.h>

#include <cmath>

#include "algorithms/common/errors.hpp"
#include "io/table.hpp"

namespace twinbench::io {

std::optional<std::filesystem::path> companion_of(const std::filesystem::path& hits,
                                                  std::string_view kind) {
  std::string name = hits.filename();
  const std::size_t mark = name.rfind("-hits.");
  if (mark == std::string::npos) {
    return std::nullopt;
  }
  const std::filesystem::path path = hits.parent_path() / name.replace(mark + 1, 4, kind);
  return std::filesystem::exists(path) ? std::optional(path) : std::nullopt;
}

Truth::Truth(const std::filesystem::path& path) : name_(path.string()) {
  Table table(path, {"hit_id", "particle_id"});
  const int hit = table.column("hit_id");
  const int particle = table.column("particle_id");
  table.for_each_row([&](const Table::Row& row) {
    if (!particles_.emplace(row.whole_number(hit), row.whole_number(particle)).second) {
      row.refuse(hit, "there twice");
    }
  });
}

std::vector<ParticleId> Truth::particles_of(std::span<const std::uint64_t> hit_ids) const {
  std::vector<ParticleId> particles;
  particles.reserve(hit_ids.size());
  for (const std::uint64_t id : hit_ids) {
    const auto found = particles_.find(id);
    if (found == particles_.end()) {
      throw BadInput(fmt::format("{} says nothing of hit {}", name_, id));
    }
    particles.push_back(found->second);
  }
  return particles;
}

std::unordered_set<ParticleId> read_primary_particles(const std::filesystem::path& path,
                                                      double least_pt) {
  Table table(path, {"particle_id", "vx", "vy", "px", "py"});
  std::unordered_set<ParticleId> particles;
  table.for_each_row([&](const Table::Row& row) {
    const auto number = [&](std::string_view name) { return row.number(table.column(name)); };
    if (std::hypot(number("vx"), number("vy")) < 1 &&
        std::hypot(number("px"), number("py")) > least_pt) {
      particles.insert(row.whole_number(table.column("particle_id")));
    }
  });
  return particles;
}

}  // namespace twinbench::io
