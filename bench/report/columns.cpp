#include "bench/report/columns.hpp"

#include <algorithm>

namespace twinbench::bench {
namespace {

std::size_t width_of(const std::string& text) {
  // UTF-8 continuation bytes take no column.
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string align_columns(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += "  " + row[column] + std::string(widths[column] - width_of(row[column]), ' ');
    }
    text += "  " + row.back() + "\n";
  }
  return text;
}

}  // namespace twinbench::bench
