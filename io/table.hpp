#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/gzip_input.hpp"

namespace twinbench::io {

/// Reads CSV, plain or gzipped, block by block. The header is the first line that names the
/// required columns, and it shows the separator: comma, semicolon, tab, bar or spaces. Errors are
/// BadInput and name the line.
class Table {
 public:
  struct Record {
    std::string_view text;
    std::int64_t line = 0;
  };

  /// One record's fields. Different Rows may be used on different threads.
  class Row {
   public:
    explicit Row(const Table& table) : table_(table) {}
    void read(Record record);

    [[nodiscard]] std::string_view text(int column) const { return fields_[column]; }
    /// Finite, also as a float.
    [[nodiscard]] double number(int column) const;
    [[nodiscard]] std::uint64_t whole_number(int column) const;
    [[noreturn]] void refuse(int column, std::string_view problem) const;

   private:
    const Table& table_;
    std::int64_t line_ = 0;
    std::vector<std::string_view> fields_;
  };

  Table(const std::filesystem::path& path, const std::vector<std::string_view>& required);

  /// Names match whatever their case, and whatever unit follows them in brackets.
  [[nodiscard]] std::optional<int> find(std::string_view name) const;
  [[nodiscard]] int column(std::string_view required) const { return find(required).value_or(0); }
  [[nodiscard]] const std::string& name() const { return input_.name(); }

  /// The next records, without blank lines and lines that start with #. They last until the next
  /// call. Empty at the end.
  std::span<const Record> next_block();

  /// Calls `visit(row)` for all that are left.
  template <typename Visit>
  void for_each_row(const Visit& visit) {
    Row row(*this);
    for (std::span block = next_block(); !block.empty(); block = next_block()) {
      for (const Record& record : block) {
        row.read(record);
        visit(row);
      }
    }
  }

 private:
  void read_more();
  /// Empty if the text that is at hand holds no further whole record.
  std::optional<Record> next_record(bool mind_quotes);
  bool adopt_header(std::string_view line, const std::vector<std::string_view>& required);
  void note_decimal_mark(char mark, const Row& row, int column) const;

  GzipInput input_;
  std::string text_;
  std::size_t used_ = 0;
  bool ended_ = false;
  char line_end_ = '\n';
  char separator_ = ',';
  std::int64_t lines_ = 0;
  std::vector<std::string> names_;
  std::vector<Record> records_;
  mutable std::atomic<char> decimal_mark_ = 0;
};

}  // namespace twinbench::io
