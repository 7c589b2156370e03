#include "algorithms/common/shared_library.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "bench/suites/convcache/peers.hpp"
#include "bench/suites/convcache/workload.hpp"
#include "bench/suites/suites.hpp"
#include "bench/suites/table_suite.hpp"
#include "reference_cpu/convcache.hpp"

namespace twinbench::embedded {
std::string_view convcache_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using bench::Kind;
using convcache::Precision;
using convcache::Runner;

Network require_plain_chain(const Network& given) {
  Network network = convcache::fuse(given);
  if (!convcache::is_chain_of_convolutions(network) ||
      std::ranges::any_of(network.layers, [](const Layer& layer) {
        return layer.groups != 1 || layer.down.before != layer.down.after ||
               layer.across.before != layer.across.after ||
               (layer.activation != Activation() && layer.activation != Activation::relu());
      })) {
    throw BadInput("this peer is set up only for chains of plain convolutions and ReLU");
  }
  return network;
}

std::unique_ptr<Runner> from_module(const char* name, const Network& network, Precision precision) {
  if (precision != Precision::fp32) {
    throw BadInput("this peer works in fp32 only");
  }
  const Network chain = require_plain_chain(network);
  return std::unique_ptr<Runner>(
      SharedLibrary(name).function<ModuleFactory>(module_factory_name)(chain));
}

std::unique_ptr<Runner> make_onednn(const Network& network, Precision precision) {
  return from_module("libtwinbench_onednn.so", network, precision);
}

std::unique_ptr<Runner> make_opencv(const Network& network, Precision precision) {
  return from_module("libtwinbench_opencv_dnn.so", network, precision);
}

std::unique_ptr<Runner> make_cudnn([[maybe_unused]] const Network& network,
                                   [[maybe_unused]] Precision precision) {
#ifdef TWINBENCH_HAS_CUDNN
  return make_cudnn_runner(require_plain_chain(network), precision);
#else
  throw Missing("cuDNN 9 was not found when twinbench was built");
#endif
}

/// What takes a second or so. A dense variant needs few frames, since its time does not depend on
/// them.
double affordable_for(const convcache::Variant& variant) {
  if (variant.device == Device::gpu) {
    if (variant.name == "gpu-tuned") {
      return HUGE_VAL;
    }
    return variant.name == "gpu-dense" ? 4e12 : 6e11;
  }
  return variant.name == "cpu-cached" ? 4e9 : 1.5e11;
}

}  // namespace

std::unique_ptr<bench::Suite> make_convcache(std::span<const convcache::Variant> extra) {
  bench::Suite::Description description{
      .name = "convcache",
      .summary = "A neural network on video, computed anew only where the picture has changed",
      .generators = {"square", "fade", "shake"},
      .metrics = {"max_abs_error", "relative_l2_error", "error_over_tolerance", "threshold_error",
                  "mean_recomputed_share"},
      .parameter_schema = std::string(embedded::convcache_schema())};
  std::vector<RunnerRow> rows;
  const auto add = [&](const convcache::Variant& variant, Kind kind, double affordable) {
    rows.push_back({variant, affordable});
    description.variants.push_back(spec_of(variant, kind,
                                           {bench::CheckKind::tolerance,
                                            "reference",
                                            {{"error_over_tolerance", bench::Bound::at_most, 1}}}));
  };
  add({{"reference", Device::cpu, "the published plain form: in doubles, on one thread",
        reference::make_runner}},
      Kind::reference, 1e9);
  for (const convcache::Variant& variant : own_variants(convcache::variants(), extra)) {
    add(variant, bench::own_kind(variant.device), affordable_for(variant));
  }
  add({{"onednn", Device::cpu, "oneDNN, in the layouts that it prefers, with bias and ReLU fused",
        make_onednn}},
      Kind::peer, 3e10);
  add({{"opencv", Device::cpu, "OpenCV's dnn module", make_opencv}}, Kind::peer, 1.5e10);
  add({{"cudnn", Device::gpu,
        "cuDNN: engines and layout autotuned, bias and ReLU fused, in a CUDA graph", make_cudnn}},
      Kind::peer, 5e11);
  return std::make_unique<TableSuite<RunnerRow>>(std::move(description), std::move(rows),
                                                 load_convcache_workload);
}

}  // namespace twinbench::suites
