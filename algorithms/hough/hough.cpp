#include "algorithms/hough/hough.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "algorithms/common/stage.hpp"
#include "algorithms/hough/event_copy.hpp"
#include "algorithms/hough/factories.hpp"

namespace twinbench::hough {
namespace {

constexpr std::array table{
    Variant{"cpu", Device::cpu, "sixteen angles at a time into a tile in the cache, on all cores",
            make_cpu},
    Variant{"gpu-per-hit", Device::gpu,
            "the published form: a Thrust transform for each hit, then sort and reduce by key",
            TWINBENCH_IF_CUDA(make_gpu_per_hit)},
    Variant{"gpu-one-pass", Device::gpu,
            "the same with all hits in one pass, and scratch memory kept",
            TWINBENCH_IF_CUDA(make_gpu_one_pass)},
    Variant{"gpu-tuned", Device::gpu, "votes in shared memory, for many events a launch",
            TWINBENCH_IF_CUDA(make_gpu_tuned)}};

}  // namespace

std::span<const Variant> variants() { return table; }

const Variant& choose(Device device) {
  return find_variant(table, device == Device::gpu ? "gpu-tuned" : "cpu");
}

double Histogram::total(int bin) const {
  const auto row = cells.begin() + static_cast<std::ptrdiff_t>(bin + 1) * binning.angles;
  return std::reduce(row, row + binning.angles);
}

Histogram to_histogram(const Binning& binning, const void* cells) {
  Histogram histogram{binning, std::vector<double>(binning.cells())};
  if (const auto unit = binning.weight_unit) {
    std::ranges::transform(std::span(static_cast<const long long*>(cells), binning.cells()),
                           histogram.cells.begin(),
                           [&](long long units) { return static_cast<double>(units) * *unit; });
  } else {
    std::copy_n(static_cast<const unsigned*>(cells), binning.cells(), histogram.cells.begin());
  }
  return histogram;
}

Histogram histogram_of(Stream stream, const Variant& variant, const Binning& binning,
                       Events events) {
  const std::vector starts{0, events.hits()};
  events.starts = starts;
  validate(binning);
  validate_events(events, most_hits_in_call);
  const std::unique_ptr<Histogrammer> histogrammer = make_variant(variant, binning, starts);
  const Bytes cells(Memory::host, binning.bytes());
  if (variant.device == Device::cpu) {
    histogrammer->run(stream, events, cells.data());
  } else {
    EventCopy on_device(Memory::device);
    const Bytes device_cells(Memory::device, binning.bytes());
    run_stage(stream, "upload", [&] { on_device.assign(stream, events); });
    histogrammer->run(stream, on_device.view(), device_cells.data());
    run_stage(stream, "download", [&] { copy(stream, cells.region(), device_cells.region()); });
    gpu::synchronize(stream.handle);
  }
  Histogram histogram;
  run_stage(stream, "histogram", [&] { histogram = to_histogram(binning, cells.data()); });
  return histogram;
}

}  // namespace twinbench::hough
