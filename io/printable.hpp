#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace twinbench::io {

/// Replaces control characters, with which text from a file could drive a terminal.
inline std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return safe;
}

}  // namespace twinbench::io
