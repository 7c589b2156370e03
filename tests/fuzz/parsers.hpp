#pragma once

#include <string>
#include <string_view>

namespace twinbench::testing {

/// Hands bytes to the parser of a kind of file, which is the name of a folder of tests/fuzz/corpus.
/// Returns whether it took them. Whatever it throws but BadInput is a fault.
bool parse_as(const std::string& kind, std::string_view bytes);

}  // namespace twinbench::testing
