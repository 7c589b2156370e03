#include "bench/suites/convcache/setting.hpp"

#include "algorithms/common/parallel.hpp"
#include "algorithms/common/random.hpp"
#include "algorithms/convcache/host_runner.hpp"
#include "bench/datasets.hpp"
#include "io/onnx/onnx.hpp"
#include "reference_cpu/convcache.hpp"

namespace twinbench::suites {
namespace {

using convcache::Precision;

Network network_of(const bench::Job& job) {
  const auto text = job.parameters.at("size").get<std::string>();
  const std::optional<FrameSize> forced =
      text == "source" ? std::nullopt : std::optional(parse_size(text));
  const FrameSize size = forced ? *forced : source_size(job);
  const auto model = job.parameters.at("model").get<std::string>();
  if (model == "published") {
    return convcache::published_network(size.width, size.height, job.seed);
  }
  if (model == "wide") {
    return convcache::wide_network(size.width, size.height, job.seed);
  }
  constexpr std::string_view in_dataset = "models:";
  Network network =
      io::read_onnx(model.starts_with(in_dataset)
                        ? bench::find_in_dataset("models", model.substr(in_dataset.size()))
                        : job.folder / model,
                    {size, forced});
  std::ranges::fill(network.mean, job.parameters.at("mean").get<double>());
  std::ranges::fill(network.scale, 1 / job.parameters.at("std").get<double>());
  return network;
}

Precision precision_of(const bench::Job& job) {
  const bench::Json& name = job.parameters.at("precision");
  if (name == "fp64") {
    return Precision::fp64;
  }
  return name == "fp32" ? Precision::fp32 : Precision::fp16;
}

}  // namespace

Setting::Setting(const bench::Job& job)
    : network(network_of(job)),
      precision(precision_of(job)),
      threshold(job.parameters.at("threshold").get<float>()),
      error_budget(job.parameters.at("error_budget").get<double>()),
      copy_back(job.parameters.at("copy_back").get<bool>()),
      footage(load_footage(job, network.input)) {
  // Every variant gets as far as the second frame, and drift is worst in the last.
  const std::size_t frames = footage->frames.size();
  std::vector<std::size_t> checked = Random(job.seed).sample(frames, job.sample.value_or(frames));
  checked.insert(checked.end(), {std::min<std::size_t>(1, frames - 1), frames - 1});
  std::size_t values = 0;
  for (const Network::Output& output : network.outputs) {
    values += network.shape_of(output.tensor).size();
  }
  if (checked.size() * values * sizeof(double) > std::size_t{16} << 30) {
    throw BadInput(R"(the expected outputs would take more than 16 GiB; set "verify_sample")");
  }
  for (const std::size_t frame : checked) {
    expected[frame].reserve(values);
  }
  work_out_expected();
}

void Setting::work_out_expected() {
  constexpr double most_work_for_reference = 1e10;
  expected_by_reference = network.multiplications() <= most_work_for_reference;
  if (expected_by_reference) {
    parallel_for_each(expected.size(), [&](std::size_t index) {
      auto& [frame, values] = *std::next(expected.begin(), static_cast<std::ptrdiff_t>(index));
      for (const std::vector<double>& output :
           reference::evaluate(network, footage->frames[frame])) {
        values.insert(values.end(), output.begin(), output.end());
      }
    });
    return;
  }
  const Device device = gpu::available() ? Device::gpu : Device::cpu;
  const OwnedStream stream(device);
  convcache::HostRunner dense(convcache::dense_on(device), network, Precision::fp64);
  Buffer<double> exported;
  for (auto& [frame, values] : expected) {
    dense.push(stream.view(), footage->frames[frame], 0, nullptr);
    for (int output = 0; output < std::ssize(network.outputs); ++output) {
      const std::size_t count = network.shape_of(network.outputs[output].tensor).size();
      exported.reserve(memory_of(device), count);
      dense.runner().export_output(stream.view(), output, exported.data());
      values.resize(values.size() + count);
      copy(stream.view(), {&values[values.size() - count], count * sizeof(double)},
           exported.region(0, count));
      stream.synchronize();
    }
  }
}

}  // namespace twinbench::suites
