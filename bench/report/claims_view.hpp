#pragma once

#include "bench/results.hpp"

namespace twinbench::bench {

/// The run's claims by source and table, with their verdicts and charts; false if it has none.
Json claims_view(const Results& run);

}  // namespace twinbench::bench
