#include "tests/bench/planted.hpp"

#include <unistd.h>

#include <csignal>
#include <map>
#include <thread>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/random.hpp"
#include "algorithms/common/stage.hpp"
#include "bench/array_error.hpp"
#include "bench/gpu_probes.hpp"
#include "tests/bench/planted_kernel.hpp"

namespace twinbench::testing {
namespace {

using Floats = Buffer<float>;
constexpr std::size_t length = 1024;

struct Sequence {
  std::vector<std::vector<float>> inputs;
  std::vector<std::vector<float>> sums;
};

/// What a variant works with.
struct Machinery {
  explicit Machinery(Device on) : device(on) {}

  void add_into(Stream stream, float* to, const float* first) const {
    if (device == Device::gpu) {
#ifdef TWINBENCH_HAS_CUDA
      add_on_gpu(stream, to, first, sum.data(), length);
#endif
      return;
    }
    run_stage(stream, "add", [&] {
      for (std::size_t index = 0; index < length; ++index) {
        to[index] = first[index] + sum.data()[index];
      }
    });
  }

  void compute(Stream stream) const {
    add_into(stream, sum.data(), input.data());
    copy(stream, output.region(), sum.region());
  }

  Device device;
  Floats input{memory_of(device), length};
  Floats sum{memory_of(device), length};
  Floats output{memory_of(device), length};
  OwnedStream other{device};
  std::jthread background;
  int calls = 0;
};

using Behaviour = std::function<void(Machinery&, Stream)>;

Behaviour then_overwrite(std::size_t first, std::size_t count, std::uint8_t byte) {
  return [=](Machinery& parts, Stream stream) {
    parts.compute(stream);
    fill(stream, parts.output.region(first, count), byte);
  };
}

Behaviour right_for(int calls) {
  return [=](Machinery& parts, Stream stream) {
    if (parts.calls <= calls) {
      parts.compute(stream);
    }
  };
}

void leave_work_running(Machinery& parts, Stream stream) {
  if (parts.device == Device::cpu) {
    parts.background = std::jthread([&parts](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        std::this_thread::yield();
      }
      parts.compute({});
    });
    return;
  }
  Fence forked;
  forked.signal(stream);
  forked.block(parts.other.view());
  bench::hold_stream(parts.other.view(), 0.001);
  parts.compute(parts.other.view());
}

const std::map<std::string, Behaviour>& behaviours() {
  static const std::map<std::string, Behaviour> all{
      {"right", [](Machinery& parts, Stream stream) { parts.compute(stream); }},
      {"nan", then_overwrite(5, 1, 0xFF)},
      {"zeros", then_overwrite(0, length, 0)},
      {"last-wrong", then_overwrite(length - 1, 1, 0)},
      {"approximate", then_overwrite(0, 10, 0)},
      {"too-approximate", then_overwrite(0, 500, 0)},
      {"unwritten", right_for(0)},
      {"first-call-only", right_for(1)},
      {"wrong-once-timed", right_for(3)},
      {"changes-input",
       [](Machinery& parts, Stream stream) {
         parts.compute(stream);
         fill(stream, parts.input.region(7, 1), 0);
       }},
      {"forgets-state",
       [](Machinery& parts, Stream stream) {
         fill(stream, parts.sum.region(), 0);
         parts.compute(stream);
       }},
      {"left-running", leave_work_running},
      {"other-stream",
       [](Machinery& parts, Stream /*stream*/) { parts.compute(parts.other.view()); }},
      {"illegal-access",
       [](Machinery& parts, Stream stream) { parts.add_into(stream, parts.sum.data(), nullptr); }},
      {"throws",
       [](Machinery& /*parts*/, Stream /*stream*/) { throw std::runtime_error("planted"); }},
      {"wants-a-petabyte",
       [](Machinery& parts, Stream /*stream*/) {
         Bytes(memory_of(parts.device), std::size_t{1} << 50);
       }},
      {"crashes", [](Machinery& /*parts*/, Stream /*stream*/) { std::raise(SIGABRT); }},
      {"hangs", [](Machinery& /*parts*/, Stream /*stream*/) { pause(); }},
      {"presses-ctrl-c",
       [](Machinery& /*parts*/, Stream /*stream*/) {
         kill(getppid(), SIGINT);
         pause();
       }},
      // What a new build might do, for the gate to find.
      {"as-set",
       [](Machinery& parts, Stream stream) {
         const char* const setting = std::getenv("PLANTED");
         const std::string_view change = setting == nullptr ? "" : setting;
         std::this_thread::sleep_for(std::chrono::milliseconds(change == "slower" ? 30 : 1));
         then_overwrite(0, change == "wrong" ? 1 : 0, 0)(parts, stream);
       }},
      {"slow",
       [](Machinery& parts, Stream stream) {
         std::this_thread::sleep_for(std::chrono::milliseconds(50));
         parts.compute(stream);
       }},
  };
  return all;
}

class SumTrial final : public bench::Trial {
 public:
  SumTrial(Sequence& sequence, Device device, Behaviour behaviour)
      : sequence_(sequence), parts_(device), behaviour_(std::move(behaviour)) {}

  [[nodiscard]] bench::Work work() const override {
    const auto count = static_cast<double>(steps());
    return {"array", count, count * sizeof(float) * length, count * sizeof(float) * length};
  }
  [[nodiscard]] std::size_t steps() const override { return sequence_.inputs.size(); }
  void reset(Stream stream) override { fill(stream, parts_.sum.region(), 0); }
  void upload(Stream stream, std::size_t step) override {
    copy(stream, parts_.input.region(), {sequence_.inputs[step].data(), length * sizeof(float)});
  }
  void run(Stream stream, std::size_t /*step*/) override {
    ++parts_.calls;
    behaviour_(parts_, stream);
  }
  void download(Stream stream, std::size_t /*step*/) override {
    parts_.background = {};
    copy(stream, result_.region(), parts_.output.region());
  }
  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return {parts_.input.region()};
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {parts_.output.region()}; }
  [[nodiscard]] std::vector<Region> downloads() const override { return {result_.region()}; }

  [[nodiscard]] bench::Metrics assess(std::size_t step) const override {
    bench::ArrayError error;
    error.add<float>(result_.span(), sequence_.sums[step]);
    bench::Metrics metrics = error.metrics();
    metrics.push_back({"recall", 1 - bench::value_of(metrics, "differing_share")});
    return metrics;
  }

 private:
  Sequence& sequence_;
  Machinery parts_;
  Behaviour behaviour_;
  Floats result_{host_memory_for(parts_.device), length};
};

class SumWorkload final : public bench::Workload {
 public:
  explicit SumWorkload(const bench::Job& job) {
    Random random(job.seed);
    std::vector<float> sum(length);
    for (int step = 0; step < job.parameters.at("steps").get<int>(); ++step) {
      std::vector<float>& input = sequence_.inputs.emplace_back(length);
      for (std::size_t index = 0; index < length; ++index) {
        // A faint signal, which an absolute tolerance would not tell from zero.
        input[index] = static_cast<float>(random.uniform(1e-9, 2e-9));
        sum[index] += input[index];
      }
      sequence_.sums.push_back(sum);
    }
  }

  [[nodiscard]] std::string input_hash() const override {
    return Hasher().add(sequence_.sums.back()).hex();
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    return std::make_unique<SumTrial>(sequence_, variant.device, behaviours().at(variant.summary));
  }

 private:
  Sequence sequence_;
};

}  // namespace

std::unique_ptr<bench::Suite> make_planted_suite() {
  using bench::Kind;
  bench::Suite::Description description{
      .name = "sum",
      .generators = {"faint"},
      .metrics = {"recall"},
      .parameter_schema =
          R"({"properties": {"steps": {"type": "integer", "minimum": 1, "default": 1},
                                             "label": {"type": "string", "default": ""}}})"};
  const bench::Check close{bench::CheckKind::tolerance,
                           "reference",
                           {{"relative_l2_error", bench::Bound::at_most, 1e-6}}};
  const bench::Check good{
      bench::CheckKind::quality, "truth", {{"recall", bench::Bound::at_least, 0.9}}};
  description.variants = {
      {"reference", Kind::reference, Device::cpu, "right", bench::identical_to("reference")},
      {"truth", Kind::reference, Device::cpu, "right", bench::identical_to("truth")}};
  for (const auto& [name, behaviour] : behaviours()) {
    const bench::Check& check = name.ends_with("approximate") ? good : close;
    description.variants.push_back({"cpu-" + name, Kind::cpu, Device::cpu, name, check});
    description.variants.push_back({"gpu-" + name, Kind::gpu, Device::gpu, name, check});
  }
  return std::make_unique<bench::PlainSuite<SumWorkload>>(std::move(description));
}

}  // namespace twinbench::testing
