#include "algorithms/alignment/alignment.hpp"

#include <array>

#include "algorithms/alignment/factories.hpp"

namespace twinbench::alignment {
namespace {

constexpr std::array table{
    Variant{{"cpu", Device::cpu, "the published search, on all cores", make_cpu}, true},
    Variant{{"cpu-tuned", Device::cpu, "edge directions at every angle, then a robust fit; SIMD",
             make_cpu_tuned}},
    Variant{{"gpu-allocating", Device::gpu,
             "the published search: buffers allocated in each call, global memory, one circle a "
             "thread",
             TWINBENCH_IF_CUDA(make_gpu_allocating)},
            true},
    Variant{{"gpu-preallocated", Device::gpu, "the same with buffers allocated beforehand",
             TWINBENCH_IF_CUDA(make_gpu_preallocated)},
            true},
    Variant{{"gpu-tiled", Device::gpu, "the same with moments from tiles in shared memory",
             TWINBENCH_IF_CUDA(make_gpu_tiled)},
            true},
    Variant{{"gpu-balanced", Device::gpu,
             "the published form: the same with circles k and n-k in one thread",
             TWINBENCH_IF_CUDA(make_gpu_balanced)},
            true},
    Variant{{"gpu-tuned", Device::gpu, "the search of cpu-tuned, with one block for each fit",
             TWINBENCH_IF_CUDA(make_gpu_tuned)}}};

struct Wording {
  std::string_view name;
  std::string_view sentence;
};

const Wording& wording_of(Verdict verdict) {
  static constexpr std::array<Wording, 7> wordings{{
      {"found", "found"},
      {"absent", "a patch is not in the scene"},
      {"patches_disagree", "the patches are there, but their distances or angles do not agree"},
      {"out_of_range", "the board lies outside the region, shift or angle allowed"},
      {"surroundings_differ", "the patches match, but the picture around them does not"},
      {"mirrored", "the scene is more like the board's mirror image"},
      {"ambiguous", "two poses match about equally well"},
  }};
  return wordings.at(static_cast<std::size_t>(verdict));
}

}  // namespace

std::string_view name_of(Verdict verdict) { return wording_of(verdict).name; }
std::string_view explain(Verdict verdict) { return wording_of(verdict).sentence; }

std::span<const Variant> variants() { return table; }

const Variant& choose(Device device) {
  return find_variant(table, device == Device::gpu ? "gpu-tuned" : "cpu-tuned");
}

std::unique_ptr<Aligner> make(std::string_view variant, const Pattern& pattern) {
  return make_variant(find_variant(table, variant), pattern);
}

}  // namespace twinbench::alignment
