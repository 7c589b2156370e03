#include "bench/suites/hough/inputs.hpp"

#include <fmt/core.h>

#include "algorithms/common/hash.hpp"
#include "io/hit_file.hpp"
#include "io/trackml.hpp"

namespace twinbench::suites {
namespace {

/// Skewed straws have no one place in x and y.
Straws axial_straws(io::Table& table, int skewed) {
  Straws straws;
  table.for_each_row([&](const io::Table::Row& row) {
    if (row.number(skewed) == 0) {
      straws.push_back({row.number(table.column("x")), row.number(table.column("y"))});
    }
  });
  return straws;
}

}  // namespace

Simulated load_events(const bench::Job& job, const Collisions& collisions) {
  if (!job.generator.empty()) {
    return job.generator == "barrel" ? simulate_barrel(collisions)
                                     : simulate_straws(ring_of_straws(), collisions);
  }
  io::Table table(job.path, {"x", "y"});
  if (const std::optional<int> skewed = table.find("skewed")) {
    return simulate_straws(axial_straws(table, *skewed), collisions);
  }
  const std::optional<std::filesystem::path> truth = io::companion_of(job.path, "truth");
  constexpr std::size_t most_rows = 1 << 24;
  io::HitFile file(
      job.path,
      {.most_hits_in_event = most_rows, .hit_ids = truth.has_value(), .rows_in_batch = most_rows});
  std::optional<io::HitBatch> batch = file.next();
  if (!batch || batch->rows.empty() || file.next()) {
    throw BadInput(
        fmt::format("an experiment takes 1 to {} hits from {}", most_rows, job.path.string()));
  }
  return {std::move(batch->events),
          truth ? io::Truth(*truth).particles_of(batch->hit_ids) : batch->particles};
}

std::string hash_of(const EventList& events) {
  return Hasher()
      .add(events.x)
      .add(events.y)
      .add(events.z)
      .add(events.drift_radius)
      .add(events.weight)
      .add(events.starts)
      .hex();
}

}  // namespace twinbench::suites
