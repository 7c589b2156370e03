#pragma once

#include "bench/experiment.hpp"

namespace twinbench::bench {

/// `written` is an entry of the file's "claims", valid by the schema. Throws BadInput unless each
/// of its figures belongs to exactly one case of the experiment.
Claim read_claim(const Json& written, const Json& file, const Experiment& experiment);

}  // namespace twinbench::bench
