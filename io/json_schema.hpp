#pragma once

#include <string_view>

#include "io/json_file.hpp"

namespace twinbench::io {

/// Throws BadInput for the first thing in `document` that `schema` forbids, naming `file`, the
/// place and the valid choices. The schema must not use $ref.
void check_against_schema(const Json& document, const Json& schema, std::string_view file);

}  // namespace twinbench::io
