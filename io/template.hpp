#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/json_file.hpp"

namespace twinbench::io {

enum class Markup : std::uint8_t { html, markdown };

/// Fills a Mustache template from a view of strings, flags, lists and objects, and escapes its
/// text. Each list or string member also gets a flag, "has_<name>", that says whether it holds
/// anything.
std::string render(std::string_view text, const Json& view, Markup markup);

}  // namespace twinbench::io
