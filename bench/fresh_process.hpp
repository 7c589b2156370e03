#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "bench/results.hpp"

namespace twinbench::bench {

/// Has `program` do one `run` with `arguments`, as a new process with an address space of its own.
/// With `samples_only` it is spared the copy speeds and the reports. Empty if it was interrupted
/// before any case had finished. Throws BadInput, with the program's last words, if it gives no
/// results.
std::optional<Results> run_in_fresh_process(const std::filesystem::path& program,
                                            const std::vector<std::string>& arguments,
                                            bool samples_only);

/// Whether this process was started that way with `samples_only`.
bool wants_samples_only();

}  // namespace twinbench::bench
