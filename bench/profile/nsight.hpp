#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

/// The command lines and tables of Nsight Compute and Nsight Systems.
namespace twinbench::bench {

enum class Profiler : std::uint8_t { ncu, nsys };

std::string name_of(Profiler profiler);

/// The profiler's own arguments; the program to profile follows them. `report` ends in
/// `.ncu-rep` or `.nsys-rep`.
std::vector<std::string> capture_arguments(Profiler profiler, const std::filesystem::path& report,
                                           int most_launches);

/// The launches of one kernel within one range. Percentages are of the peak, and NaN from Nsight
/// Systems, which does not measure them.
struct KernelProfile {
  std::string name;
  std::string ranges;  ///< From the outermost in.
  double launches = 0;
  double seconds = 0;
  double memory_percent = 0;
  double memory_bytes_per_second = 0;
  double compute_percent = 0;
  double occupancy_percent = 0;
};

/// Has `program`, the profiler, read its report.
std::vector<KernelProfile> read_profile(Profiler profiler, const std::filesystem::path& program,
                                        const std::filesystem::path& report);

}  // namespace twinbench::bench
