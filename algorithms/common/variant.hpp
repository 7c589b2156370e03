#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "algorithms/common/errors.hpp"
#include "algorithms/common/stream.hpp"

#ifdef TWINBENCH_HAS_CUDA
#define TWINBENCH_IF_CUDA(factory) factory
#else
#define TWINBENCH_IF_CUDA(factory) nullptr
#endif

namespace twinbench {

/// One row of an algorithm's table of variants.
template <typename Factory>
struct VariantRow {
  std::string_view name;
  Device device = Device::cpu;
  std::string_view summary;
  Factory* make = nullptr;  ///< Null for a GPU variant in a build without CUDA.
};

/// The row called `name`. Throws BadInput, with the valid names, if there is none.
template <typename Rows>
const auto& find_variant(const Rows& rows, std::string_view name) {
  std::string choices;
  for (const auto& row : rows) {
    if (row.name == name) {
      return row;
    }
    choices += choices.empty() ? "" : ", ";
    choices += row.name;
  }
  throw BadInput("unknown variant '" + std::string(name) + "'; the choices are " + choices);
}

/// Starting and ending CUDA takes about this long, so the CPU finishes a shorter job first.
inline constexpr double cuda_start_seconds = 0.3;

/// The row for a user's choices, either of which may be empty. Without a name, `fastest_on(device)`
/// decides. Without a device too, that is the GPU if there is one, unless `cpu_seconds`, an
/// estimate of the whole job on the CPU, shows that starting CUDA would not pay.
template <typename Rows, typename Chooser>
const auto& select_variant(const Rows& rows, std::string_view name, std::optional<Device> device,
                           const Chooser& fastest_on, double cpu_seconds = HUGE_VAL) {
  if (name.empty() || name == "auto") {
    if (!device) {
      device = cpu_seconds > cuda_start_seconds && gpu::available() ? Device::gpu : Device::cpu;
    }
    return fastest_on(*device);
  }
  const auto& row = find_variant(rows, name);
  if (device && *device != row.device) {
    throw BadInput("the variant '" + std::string(name) + "' runs on the " +
                   (row.device == Device::gpu ? "GPU" : "CPU") +
                   ", which is not the device asked for");
  }
  return row;
}

/// Calls the row's factory. Throws Missing if it needs a GPU and there is none.
template <typename Factory, typename... Arguments>
auto make_variant(const VariantRow<Factory>& row, const Arguments&... arguments) {
  if (row.device == Device::gpu) {
    gpu::require();
  }
  return row.make(arguments...);
}

}  // namespace twinbench
