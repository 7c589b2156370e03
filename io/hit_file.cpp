#include "io/hit_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ranges>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/host_device.hpp"
#include "algorithms/common/parallel.hpp"

namespace twinbench::io {
namespace {

constexpr std::uint64_t text_mark = std::uint64_t{1} << 63;

/// A whole number stands for itself, and any other name for a hash with the top bit set.
std::uint64_t key_of(std::string_view name) {
  // pandas writes 7 as 7.0 once a column has held a gap.
  name.remove_suffix(name.ends_with(".0") ? 2 : 0);
  std::uint64_t number = 0;
  const char* const start = std::to_address(name.begin());
  const auto [end, error] = std::from_chars(start, start + name.size(), number);
  return error == std::errc() && end == start + name.size() && number < text_mark
             ? number
             : std::hash<std::string_view>()(name) | text_mark;
}

std::vector<std::string_view> required_columns(const HitFileOptions& options) {
  if (options.hit_ids) {
    return {"hit_id", "x", "y"};
  }
  return {"x", "y"};
}

}  // namespace

HitFile::HitFile(const std::filesystem::path& path, const HitFileOptions& options)
    : options_(options),
      table_(path, required_columns(options)),
      value_columns_{table_.find("x"), table_.find("y"), table_.find("z"),
                     table_.find("drift_radius"), table_.find("weight")},
      event_column_(table_.find("event") ? table_.find("event") : table_.find("event_id")),
      particle_column_(table_.find("particle_id")),
      hit_id_column_(options.hit_ids ? table_.find("hit_id") : std::nullopt) {}

HitFile::Parsed HitFile::parse(const Table::Row& row) const {
  Parsed parsed;
  if (event_column_) {
    if (row.text(*event_column_).empty()) {
      row.refuse(*event_column_, "no event's name");
    }
    parsed.event = key_of(row.text(*event_column_));
    parsed.is_hit = !row.text(value_columns_[0].value_or(0)).empty() ||
                    !row.text(value_columns_[1].value_or(0)).empty();
  }
  if (!parsed.is_hit) {
    return parsed;
  }
  for (std::size_t index = 0; index < value_columns_.size(); ++index) {
    if (const std::optional<int> column = value_columns_[index]) {
      parsed.values[index] = static_cast<float>(row.number(*column));
    }
  }
  // Simulations mark noise with 0, with -1 or not at all.
  if (const std::string_view name = particle_column_ ? row.text(*particle_column_) : "";
      !name.empty() && name != "-1") {
    parsed.particle = key_of(name);
  }
  parsed.hit_id = hit_id_column_ ? row.whole_number(*hit_id_column_) : 0;
  return parsed;
}

bool HitFile::read_block() {
  const std::span<const Table::Record> block = table_.next_block();
  const std::size_t first = pending_.size();
  pending_.resize(first + block.size());
  const std::span rows = std::span(pending_).subspan(first);
  const auto parse_part = [&](std::size_t begin, std::size_t end) {
    Table::Row row(table_);
    for (std::size_t index = begin; index < std::min(end, block.size()); ++index) {
      row.read(block[index]);
      rows[index] = parse(row);
      rows[index].row = rows_ + static_cast<std::int64_t>(index);
      rows[index].line = block[index].line;
    }
  };
  constexpr std::size_t part = 2048;
  try {
    parallel_for_each(divide_up(block.size(), part),
                      [&](std::size_t index) { parse_part(index * part, (index + 1) * part); });
  } catch (const BadInput&) {
    parse_part(0, block.size());  // So that it is the first bad line that is named.
    throw;
  }
  Table::Row row(table_);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].event >= text_mark && !text_names_.contains(rows[index].event)) {
      row.read(block[index]);
      text_names_.emplace(rows[index].event, row.text(event_column_.value_or(0)));
    }
  }
  rows_ += std::ssize(block);
  return !block.empty();
}

std::optional<HitBatch> HitFile::next() {
  while (read_block()) {
    if (pending_.size() < options_.rows_in_batch) {
      continue;
    }
    // The last event may go on in the next block.
    const std::uint64_t last = pending_.back().event;
    const auto before = std::ranges::find_if(std::views::reverse(pending_),
                                             [&](const Parsed& row) { return row.event != last; });
    if (before != pending_.rend()) {
      return take(pending_.rend() - before);
    }
    if (std::ssize(pending_) > options_.most_hits_in_event) {
      break;
    }
  }
  if (pending_.empty() && !started_ && !event_column_) {
    pending_.push_back({.is_hit = false});
  }
  return pending_.empty() ? std::nullopt : std::optional(take(pending_.size()));
}

std::string HitFile::name_of(std::uint64_t event) const {
  return event < text_mark ? std::to_string(event) : text_names_.at(event);
}

void HitFile::add(const Parsed& row, HitBatch& batch) const {
  EventList& events = batch.events;
  const std::array columns{&events.x, &events.y, &events.z, &events.drift_radius, &events.weight};
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (value_columns_[index]) {
      columns[index]->push_back(row.values[index]);
    }
  }
  batch.rows.push_back(row.row);
  if (hit_id_column_) {
    batch.hit_ids.push_back(row.hit_id);
  }
  if (particle_column_) {
    batch.particles.push_back(row.particle);
  }
}

HitBatch HitFile::take(std::size_t rows) {
  started_ = true;
  // Each event's runs of rows, in the order in which events first appear.
  std::vector<std::vector<std::span<const Parsed>>> events;
  std::unordered_map<std::uint64_t, std::size_t> places;
  for (std::span<const Parsed> rest = std::span(pending_).first(rows); !rest.empty();) {
    const Parsed& first = rest.front();
    const auto end =
        std::ranges::find_if(rest, [&](const Parsed& row) { return row.event != first.event; });
    const auto [place, fresh] = places.try_emplace(first.event, events.size());
    events.resize(events.size() + (fresh ? 1 : 0));
    events[place->second].emplace_back(rest.begin(), end);
    rest = {end, rest.end()};
  }

  HitBatch batch;
  const auto known = std::ssize(finished_);
  for (const auto& runs : events) {
    const Parsed& first = runs.front().front();
    const std::string& name = batch.names.emplace_back(name_of(first.event));
    if (std::binary_search(finished_.begin(), finished_.begin() + known, first.event)) {
      throw BadInput(
          fmt::format("{}, line {}: event {:.40} comes again, and only {} rows are put in order at "
                      "a time; sort the file by event",
                      table_.name(), first.line, name, options_.rows_in_batch));
    }
    finished_.push_back(first.event);
    for (const std::span<const Parsed> run : runs) {
      for (const Parsed& row : run) {
        if (row.is_hit) {
          add(row, batch);
        }
      }
    }
    if (std::ssize(batch.rows) - batch.events.starts.back() > options_.most_hits_in_event) {
      throw BadInput(fmt::format("{}, line {}: event {:.40} has more than {} hits", table_.name(),
                                 first.line, name, options_.most_hits_in_event));
    }
    batch.events.end_event();
  }
  std::sort(finished_.begin() + known, finished_.end());
  std::ranges::inplace_merge(finished_, finished_.begin() + known);
  pending_.erase(pending_.begin(), pending_.begin() + static_cast<std::ptrdiff_t>(rows));
  std::erase_if(text_names_, [&](const auto& entry) {
    return pending_.empty() || entry.first != pending_.front().event;
  });
  return batch;
}

}  // namespace twinbench::io
