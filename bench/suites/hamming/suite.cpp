// The cascade's microbenchmark: Hamming distances with and without writing them to global memory.

#include <bitset>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/random.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/common/variant.hpp"
#include "bench/array_error.hpp"
#include "bench/suites/hamming/kernel.hpp"
#include "bench/suites/suites.hpp"

namespace twinbench::embedded {
std::string_view hamming_schema();
}  // namespace twinbench::embedded

namespace twinbench::suites {
namespace {

using matching::Code;

void hamming_reference(Stream /*stream*/, const HammingJob& job) {
  for (int feature = 0; feature < job.features; ++feature) {
    job.sums[feature] = 0;
    for (int step = 1; step <= job.each; ++step) {
      const Code own = job.codes[feature];
      const Code other = job.codes[(feature + step) % job.features];
      const int distance = static_cast<int>(std::bitset<64>(own.low ^ other.low).count() +
                                            std::bitset<64>(own.high ^ other.high).count());
      job.sums[feature] += distance;
      if (job.distances != nullptr) {
        job.distances[std::ptrdiff_t{job.each} * feature + step - 1] = distance;
      }
    }
  }
}

/// Outputs hold the sums, and then the distances if they are written.
struct Problem {
  std::vector<Code> codes;
  int each = 0;
  std::vector<int> expected;

  [[nodiscard]] HammingJob job(const Code* input, std::span<int> output) const {
    return {input, static_cast<int>(codes.size()), each, output.data(),
            output.size() > codes.size() ? output.data() + codes.size() : nullptr};
  }
};

class HammingTrial final : public bench::Trial {
 public:
  HammingTrial(const Problem& problem, const bench::VariantSpec& variant)
      : problem_(problem),
        compute_(variant.device == Device::cpu ? hamming_reference
                                               : TWINBENCH_IF_CUDA(hamming_on_gpu)),
        codes_(memory_of(variant.device), problem.codes.size()),
        output_(memory_of(variant.device),
                variant.name == "gpu-registers" ? problem.codes.size() : problem.expected.size()),
        result_(host_memory_for(variant.device), output_.size()) {}

  [[nodiscard]] bench::Work work() const override {
    return {"launch", 1, static_cast<double>(codes_.region().bytes),
            static_cast<double>(output_.region().bytes)};
  }
  void upload(Stream stream, std::size_t /*step*/) override {
    copy(stream, codes_.region(), source_region<Code>(problem_.codes));
  }
  void run(Stream stream, std::size_t /*step*/) override {
    run_stage(stream, "distances",
              [&] { compute_(stream, problem_.job(codes_.data(), output_.span())); });
  }
  void download(Stream stream, std::size_t /*step*/) override {
    copy(stream, result_.region(), output_.region());
  }
  [[nodiscard]] std::vector<Region> inputs(std::size_t /*step*/) const override {
    return {codes_.region()};
  }
  [[nodiscard]] std::vector<Region> outputs() const override { return {output_.region()}; }
  [[nodiscard]] std::vector<Region> downloads() const override { return {result_.region()}; }

  [[nodiscard]] bench::Metrics assess(std::size_t /*step*/) const override {
    bench::ArrayError error;
    error.add<int>(result_.span(), std::span(problem_.expected).first(result_.size()));
    return error.metrics();
  }

 private:
  const Problem& problem_;
  void (*compute_)(Stream, const HammingJob&);
  Buffer<Code> codes_;
  Buffer<int> output_;
  Buffer<int> result_;
};

class HammingWorkload final : public bench::Workload {
 public:
  explicit HammingWorkload(const bench::Job& job) {
    problem_.codes.resize(job.parameters.at("features").get<std::size_t>());
    problem_.each = job.parameters.at("distances").get<int>();
    Random(job.seed).fill({reinterpret_cast<std::uint8_t*>(problem_.codes.data()),
                           problem_.codes.size() * sizeof(Code)});
    problem_.expected.resize(problem_.codes.size() * (problem_.each + 1));
    hamming_reference({}, problem_.job(problem_.codes.data(), problem_.expected));
  }

  [[nodiscard]] std::string input_hash() const override {
    return Hasher().add(problem_.codes).hex();
  }

  std::unique_ptr<bench::Trial> make_trial(const bench::VariantSpec& variant) override {
    return std::make_unique<HammingTrial>(problem_, variant);
  }

 private:
  Problem problem_;
};

}  // namespace

std::unique_ptr<bench::Suite> make_hamming() {
  const bench::Check check = bench::identical_to("reference");
  return std::make_unique<bench::PlainSuite<HammingWorkload>>(bench::Suite::Description{
      .name = "hamming",
      .summary = "matching's microbenchmark: Hamming distances of 128-bit codes",
      .variants = {{"reference", bench::Kind::reference, Device::cpu, "on one thread", check},
                   {"gpu-registers", bench::Kind::gpu, Device::gpu,
                    "writes only each feature's sum", check},
                   {"gpu-write-out", bench::Kind::gpu, Device::gpu, "also writes every distance",
                    check}},
      .generators = {"noise"},
      .parameter_schema = std::string(embedded::hamming_schema())});
}

}  // namespace twinbench::suites
