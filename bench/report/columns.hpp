#pragma once

#include <string>
#include <vector>

namespace twinbench::bench {

using TextRow = std::vector<std::string>;

/// Indented lines for a terminal. A row's last cell does not widen its column, so a short row can
/// end in a long message.
std::string align_columns(const std::vector<TextRow>& rows);

}  // namespace twinbench::bench
