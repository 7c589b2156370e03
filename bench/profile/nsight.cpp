#include "bench/profile/nsight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>

#include "algorithms/common/errors.hpp"
#include "io/file.hpp"
#include "io/process.hpp"
#include "io/table.hpp"

namespace twinbench::bench {
namespace {

namespace fs = std::filesystem;

constexpr const char* duration = "gpu__time_duration.sum";
constexpr std::array rates{"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
                           "dram__bytes.sum.per_second",
                           "sm__throughput.avg.pct_of_peak_sustained_elapsed",
                           "sm__warps_active.avg.pct_of_peak_sustained_active"};
constexpr std::array rate_members{
    &KernelProfile::memory_percent, &KernelProfile::memory_bytes_per_second,
    &KernelProfile::compute_percent, &KernelProfile::occupancy_percent};

/// Runs a command that prints CSV, and keeps that in `file`.
void save_table(const std::vector<std::string>& command, const fs::path& file) {
  std::string text;
  const int status =
      io::run_program({.arguments = command,
                       // Numbers would otherwise have the user's separator between their thousands.
                       .environment = {"LC_ALL=C"},
                       .on_line = [&](const std::string& line) { text += line + "\n"; }});
  if (status != 0) {
    throw std::runtime_error(fmt::format("{} failed: {:.500}", io::shell_words(command), text));
  }
  io::write_file(file, text);
}

/// "void a::b<int>(float *)" becomes "b<int>".
std::string short_name(std::string_view signature) {
  static const std::regex scopes(R"(^void |(\w+|<?unnamed>|\(anonymous namespace\))::)");
  static const std::regex casts(R"(\([\w ]+\)(?=-?\d))");
  const std::string name = std::regex_replace(
      std::regex_replace(std::string(signature.substr(0, 1000)), scopes, ""), casts, "");
  return fmt::format("{:.60}", name.substr(0, name.find('(')));
}

/// ncu gives the thread's id, and then each range in quotes as "domain:name:payload type:payload:
/// colour type:colour:message type:message".
std::string ranges_in(std::string_view field) {
  static const std::regex range(R"(<default domain>:(.*?)(?::none){4,})");
  const std::string text(field);
  std::vector<std::string> names;
  for (auto found = std::sregex_iterator(text.begin(), text.end(), range);
       found != std::sregex_iterator(); ++found) {
    names.push_back(found->str(1));
  }
  return fmt::format("{}", fmt::join(names, " > "));
}

KernelProfile& entry_for(std::vector<KernelProfile>& kernels, KernelProfile wanted) {
  const auto found = std::ranges::find_if(kernels, [&](const KernelProfile& known) {
    return known.name == wanted.name && known.ranges == wanted.ranges;
  });
  return found == kernels.end() ? kernels.emplace_back(std::move(wanted)) : *found;
}

std::vector<KernelProfile> read_ncu(const fs::path& program, const fs::path& report,
                                    const fs::path& csv) {
  save_table({program, "--import", report, "--csv", "--page", "raw", "--print-units", "base",
              "--metrics", fmt::format("{},{}", duration, fmt::join(rates, ","))},
             csv);
  io::Table table(csv, {"kernel_name", duration});
  const std::optional<int> ranges =
      table.find("thread_domain:push/pop_range:pl_type:pl_value:clr_type:color:msg_type:msg");
  std::vector<KernelProfile> kernels;
  table.for_each_row([&](const io::Table::Row& row) {
    const std::string_view name = row.text(table.column("kernel_name"));
    if (name.empty()) {
      return;  // The line of units.
    }
    KernelProfile& kernel =
        entry_for(kernels, {short_name(name), ranges ? ranges_in(row.text(*ranges)) : ""});
    const double seconds = 1e-9 * row.number(table.column(duration));
    kernel.launches += 1;
    kernel.seconds += seconds;
    for (std::size_t index = 0; index < rates.size(); ++index) {
      const std::optional<int> column = table.find(rates.at(index));
      double& mean = kernel.*rate_members.at(index);
      mean += ((column ? row.number(*column) : NAN) - mean) * seconds / kernel.seconds;
    }
  });
  return kernels;
}

std::vector<KernelProfile> read_nsys(const fs::path& program, const fs::path& report,
                                     const fs::path& csv) {
  save_table({program, "stats", "--quiet", "--report", "cuda_gpu_kern_sum:nvtx-name", "--format",
              "csv", "--sqlite", fs::path(csv).replace_extension("sqlite"), report},
             csv);
  io::Table table(csv, {"total_time", "instances", "name"});
  std::vector<KernelProfile> kernels;
  table.for_each_row([&](const io::Table::Row& row) {
    // The innermost range comes before the kernel's name.
    const std::string_view name = row.text(table.column("name"));
    const std::size_t slash = name.rfind('/');
    const bool ranged = slash != std::string_view::npos;
    kernels.push_back({short_name(name.substr(ranged ? slash + 1 : 0)),
                       std::string(name.substr(0, ranged ? slash : 0)),
                       row.number(table.column("instances")),
                       1e-9 * row.number(table.column("total_time")), NAN, NAN, NAN, NAN});
  });
  return kernels;
}

}  // namespace

std::string name_of(Profiler profiler) { return profiler == Profiler::ncu ? "ncu" : "nsys"; }

std::vector<std::string> capture_arguments(Profiler profiler, const fs::path& report,
                                           int most_launches) {
  // Both expand % in the report's name.
  const std::string name = std::regex_replace(report.string(), std::regex("%"), "%%");
  if (profiler == Profiler::ncu) {
    return {"--profile-from-start=off",
            "--clock-control=none",
            "--nvtx",
            "--set=full",
            "--import-source=yes",
            fmt::format("--launch-count={}", most_launches),
            "--force-overwrite",
            "--export=" + name};
  }
  return {"profile",
          "--capture-range=cudaProfilerApi",
          "--capture-range-end=stop",
          "--trace=cuda,nvtx",
          "--sample=none",
          "--cpuctxsw=none",
          "--cuda-graph-trace=node",
          "--force-overwrite=true",
          "--output=" + name};
}

std::vector<KernelProfile> read_profile(Profiler profiler, const fs::path& program,
                                        const fs::path& report) {
  const io::TemporaryFolder folder;
  return (profiler == Profiler::ncu ? read_ncu : read_nsys)(program, report,
                                                            folder / "kernels.csv");
}

}  // namespace twinbench::bench
