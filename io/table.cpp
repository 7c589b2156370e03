#include "io/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"

namespace twinbench::io {
namespace {

constexpr unsigned block_bytes = 1 << 20;

constexpr bool is_space(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

/// Where the field at the start of `text` ends. A quote counts only at a field's start.
std::size_t field_length(std::string_view text, char separator) {
  std::size_t end = std::min(text.find_first_not_of(' '), text.size());
  while (end < text.size() && text[end] == '"') {
    end = std::min(text.find('"', end + 1), text.size() - 1) + 1;
  }
  return std::min(text.find(separator, end), text.size());
}

void split(std::string_view text, char separator, std::vector<std::string_view>& fields) {
  fields.clear();
  if (separator == ' ') {
    text = trimmed(text);
  }
  for (bool more = true; more;) {
    const std::size_t length = field_length(text, separator);
    std::string_view field = trimmed(text.substr(0, length));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') {
      field = trimmed(field.substr(1, field.size() - 2));
    }
    fields.push_back(field);
    more = length < text.size();
    text.remove_prefix(length + (more ? 1 : 0));
  }
}

bool ends_inside_quotes(std::string_view text, char separator) {
  for (std::size_t length = 0; (length = field_length(text, separator)) < text.size();) {
    text.remove_prefix(length + 1);
  }
  return trimmed(text).starts_with('"') && std::ranges::count(text, '"') % 2 != 0;
}

/// A spreadsheet's error, such as #N/A or #DIV/0!, in the first column does not make one.
bool is_comment(std::string_view line, char separator) {
  if (!line.starts_with('#')) {
    return false;
  }
  const std::string_view first = trimmed(line.substr(0, line.find(separator)));
  const bool has_word =
      first.find_first_of("abcdefghijklmnopqrstuvwxyz ") != std::string_view::npos;
  return has_word ||
         !(first.ends_with('!') || first.ends_with('?') || first == "#N/A" || first == "#NV");
}

std::string plain_name(std::string_view field) {
  std::string name(trimmed(field.substr(0, field.find_first_of("(["))));
  for (char& letter : name) {
    letter = letter == ' ' || letter == '-'
                 ? '_'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

template <typename Number>
bool parse(std::string_view text, Number& value) {
  const char* const end = text.data() + text.size();
  const char* const start =
      text.data() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  const auto [stop, error] = std::from_chars(start, end, value);
  return error == std::errc() && stop == end;
}

}  // namespace

Table::Table(const std::filesystem::path& path, const std::vector<std::string_view>& required)
    : input_(path) {
  read_more();
  if (text_.find('\0') != std::string::npos) {
    throw BadInput(fmt::format("{} is not UTF-8 text; save it as CSV in UTF-8", name()));
  }
  used_ = text_.size() - without_byte_order_mark(text_).size();
  line_end_ = text_.find('\n') == std::string::npos ? '\r' : '\n';
  constexpr int most_lines_before_header = 1000;
  while (lines_ <= most_lines_before_header) {
    const std::optional<Record> record = next_record(false);
    if (!record) {
      break;
    }
    if (adopt_header(record->text, required)) {
      return;
    }
  }
  throw BadInput(fmt::format("{} has no header line that names the columns {}", name(),
                             fmt::join(required, " and ")));
}

bool Table::adopt_header(std::string_view line, const std::vector<std::string_view>& required) {
  // NumPy writes its header as a comment.
  line.remove_prefix(line.starts_with('#') ? 1 : 0);
  std::vector<std::string_view> fields;
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    split(line, separator, fields);
    names_.resize(fields.size());
    std::ranges::transform(fields, names_.begin(), plain_name);
    if (std::ranges::all_of(
            required, [&](std::string_view one) { return std::ranges::count(names_, one) > 0; })) {
      // A title such as "hits in x and y" is no header: a header has numbers below it.
      const std::string_view rest = std::string_view(text_).substr(used_);
      const std::size_t next = rest.find_first_not_of(" \t\r\n");
      const std::string_view below = next == std::string_view::npos
                                         ? "0"
                                         : rest.substr(next, rest.find(line_end_, next) - next);
      if (separator == ' ' && below.find_first_of("0123456789") == std::string_view::npos) {
        return false;
      }
      separator_ = separator;
      return true;
    }
  }
  return false;
}

std::optional<int> Table::find(std::string_view name) const {
  if (std::ranges::count(names_, name) > 1) {
    throw BadInput(fmt::format("{} has two columns named {}", input_.name(), name));
  }
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? std::nullopt : std::optional<int>(found - names_.begin());
}

void Table::read_more() {
  text_.erase(0, used_);
  used_ = 0;
  if (text_.size() > block_bytes) {
    throw BadInput(fmt::format("{}, line {}: it is longer than 1 MiB, or a quote is not closed",
                               name(), lines_ + 1));
  }
  ended_ = !input_.append_to(text_, block_bytes);
}

std::optional<Table::Record> Table::next_record(bool mind_quotes) {
  const std::string_view rest = std::string_view(text_).substr(used_);
  std::size_t end = rest.find(line_end_);
  std::int64_t lines = 1;
  if (mind_quotes && !rest.starts_with('#') &&
      rest.substr(0, end).find('"') != std::string_view::npos) {
    for (; ends_inside_quotes(rest.substr(0, end), separator_); ++lines) {
      if (end == std::string_view::npos && ended_) {
        throw BadInput(fmt::format("{}, line {}: a quote is not closed", name(), lines_ + 1));
      }
      if (end == std::string_view::npos) {
        break;
      }
      end = rest.find(line_end_, end + 1);
    }
  }
  if (rest.empty() || (end == std::string_view::npos && !ended_)) {
    return std::nullopt;
  }
  const Record record{rest.substr(0, end), lines_ + 1};
  used_ += std::min(record.text.size() + 1, rest.size());
  lines_ += lines;
  return record;
}

std::span<const Table::Record> Table::next_block() {
  records_.clear();
  while (true) {
    while (const std::optional<Record> record = next_record(true)) {
      // Spreadsheets write an empty row as separators alone.
      const bool blank = std::ranges::all_of(record->text, [&](char letter) {
        return is_space(letter) || letter == separator_ || letter == '"';
      });
      if (!blank && !is_comment(record->text, separator_)) {
        records_.push_back(*record);
      }
    }
    if (!records_.empty() || ended_) {
      return records_;
    }
    read_more();
  }
}

/// With both, one of them would separate thousands, and 1,234 could be misread.
void Table::note_decimal_mark(char mark, const Row& row, int column) const {
  char known = decimal_mark_.load(std::memory_order_relaxed);
  if (known == 0 && decimal_mark_.compare_exchange_strong(known, mark)) {
    return;
  }
  if (known != mark) {
    row.refuse(column, "in a file with both decimal points and decimal commas");
  }
}

void Table::Row::read(Record record) {
  line_ = record.line;
  split(record.text, table_.separator_, fields_);
  const auto used = [](const auto& fields) {
    return fields.rend() - std::find_if(fields.rbegin(), fields.rend(),
                                        [](const auto& one) { return !one.empty(); });
  };
  if (used(fields_) > std::ssize(table_.names_) ||
      (fields_.size() == 1 && table_.names_.size() > 1) ||
      (table_.separator_ == ' ' && fields_.size() != table_.names_.size())) {
    throw BadInput(fmt::format("{}, line {}: it has {} fields, but the header has {}",
                               table_.name(), line_, fields_.size(), table_.names_.size()));
  }
  fields_.resize(table_.names_.size());
}

double Table::Row::number(int column) const {
  std::string_view field = fields_[column];
  std::string with_point;
  if (table_.separator_ != ',' && field.find(',') != std::string_view::npos) {
    table_.note_decimal_mark(',', *this, column);
    with_point = field;
    std::ranges::replace(with_point, ',', '.');
    field = with_point;
  } else if (table_.separator_ != ',' && field.find('.') != std::string_view::npos) {
    table_.note_decimal_mark('.', *this, column);
  }
  double value = 0;
  if (!parse(field, value) || !std::isfinite(value) || std::abs(value) > FLT_MAX) {
    refuse(column, "not a finite number");
  }
  return value;
}

std::uint64_t Table::Row::whole_number(int column) const {
  std::uint64_t value = 0;
  if (!parse(fields_[column], value)) {
    refuse(column, "not a whole number of 0 or more");
  }
  return value;
}

void Table::Row::refuse(int column, std::string_view problem) const {
  throw BadInput(fmt::format("{}, line {}: {} is '{:.40}', which is {}", table_.name(), line_,
                             table_.names_[column], fields_[column], problem));
}

}  // namespace twinbench::io
