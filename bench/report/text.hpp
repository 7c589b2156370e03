#pragma once

#include <string>
#include <vector>

#include "bench/report/figures.hpp"

/// Figures as people read them. Each gives an empty string for NaN.
namespace twinbench::bench {

/// Three significant digits, and no exponent for large values.
std::string format_number(double value);
std::string format_time(double seconds);
std::string format_rate(double bytes_per_second);
std::string format_share(double share);
std::string format_ratio(double ratio);

/// "max_abs_error 1 ≤ 1", for each limit of the case's check, and then its other metrics.
std::vector<std::string> format_limits(const CaseResult& result);

std::string format_status(Status status);

/// The GPU, or else the CPU with its threads.
std::string machine_name(const Machine& machine);

/// "38 passed, 1 wrong, 12 skipped".
std::string count_statuses(std::span<const Results> runs);

/// Did the case go wrong, as opposed to passing or being left out?
bool is_problem(Status status);

}  // namespace twinbench::bench
