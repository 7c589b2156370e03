#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "bench/results.hpp"

/// Reports are pure functions of results. Speed-ups compare cases of one run only.
namespace twinbench::bench {

std::string render_html(std::span<const Results> runs);
std::string render_markdown(std::span<const Results> runs);
std::string render_csv(std::span<const Results> runs);
std::string render_terminal(std::span<const Results> runs);
std::string render_google_benchmark(std::span<const Results> runs);
/// Only the claims and their verdicts, for a terminal.
std::string render_claims(const Results& run);

/// Writes report.html, report.md, results.csv and benchmark.json.
void write_reports(std::span<const Results> runs, const std::filesystem::path& folder);

}  // namespace twinbench::bench
