#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "algorithms/common/events.hpp"
#include "io/table.hpp"

namespace twinbench::io {

/// Some whole events.
struct HitBatch {
  EventList events;
  std::vector<std::string> names;  ///< From the event column, or "0" without one.
  // For each hit.
  std::vector<std::int64_t> rows;      ///< Counted from 0, without the header and blank lines.
  std::vector<std::uint64_t> hit_ids;  ///< Empty unless asked for.
  std::vector<ParticleId> particles;   ///< Empty without a particle_id column.
};

struct HitFileOptions {
  int most_hits_in_event = most_hits_in_call;
  bool hit_ids = false;  ///< Require that column.
  std::size_t rows_in_batch = 1 << 18;
};

/// Reads the columns x and y and, if they are there, event, z, drift_radius, weight and
/// particle_id. A row with an event but neither x nor y stands for an event without hits. An
/// event's rows may be mixed with others' only within one batch.
class HitFile {
 public:
  explicit HitFile(const std::filesystem::path& path, const HitFileOptions& options = {});

  /// Empty at the end.
  std::optional<HitBatch> next();

 private:
  struct Parsed {
    std::array<float, 5> values{};  // As `value_columns_`.
    bool is_hit = true;
    std::uint64_t event = 0;
    std::uint64_t hit_id = 0;
    ParticleId particle = 0;
    std::int64_t row = 0;
    std::int64_t line = 0;
  };

  bool read_block();
  [[nodiscard]] Parsed parse(const Table::Row& row) const;
  HitBatch take(std::size_t rows);
  void add(const Parsed& row, HitBatch& batch) const;
  [[nodiscard]] std::string name_of(std::uint64_t event) const;

  HitFileOptions options_;
  Table table_;
  std::array<std::optional<int>, 5> value_columns_;  // x, y, z, drift_radius and weight.
  std::optional<int> event_column_;
  std::optional<int> particle_column_;
  std::optional<int> hit_id_column_;
  std::int64_t rows_ = 0;
  bool started_ = false;
  std::vector<Parsed> pending_;
  std::unordered_map<std::uint64_t, std::string> text_names_;  // Of pending events.
  std::vector<std::uint64_t> finished_;                        // Sorted.
};

}  // namespace twinbench::io
