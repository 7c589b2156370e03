#pragma once

#include <cstddef>
#include <exception>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace twinbench::io {

/// Keeps keys in the order in which they were written.
using Json = nlohmann::ordered_json;

/// Parses JSON with comments. Throws BadInput for bad syntax, a repeated key or very deep nesting.
Json parse_json(std::string_view text, const std::string& name);

Json read_json(const std::filesystem::path& path, std::size_t most_bytes);

/// Never throws: bytes that are not UTF-8, as in some file names, are replaced.
std::string dump_json(const Json& json, int indent = -1);

/// A string without its quotes, anything else as JSON.
std::string plain_text(const Json& value);

/// The exception's message without the JSON library's error code.
std::string explain(const std::exception& error);

}  // namespace twinbench::io
