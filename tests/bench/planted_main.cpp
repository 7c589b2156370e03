// The harness's commands over the planted suite, and over a Laplacian with one wrong border pixel.

#include <array>

#include "algorithms/laplacian/factories.hpp"
#include "apps/harness.hpp"
#include "bench/suites/suites.hpp"
#include "tests/bench/planted.hpp"

namespace twinbench::testing {
namespace {

template <int Fault>
class FaultyLaplacian final : public laplacian::Filter {
 public:
  using Filter::Filter;

 private:
  void filter(Stream stream, const std::uint8_t* input, void* output, int frames) override {
    const std::span all(static_cast<std::uint8_t*>(output), frames * parameters().output_bytes());
    const std::uint8_t before = all.back();
    right_->run(stream, input, output, frames);
    if constexpr (Fault == 0) {
      all.back() ^= 2;
    } else if constexpr (Fault == 1) {
      all.back() = before;
    } else {
      std::ranges::fill(all, 0);
    }
  }

  std::unique_ptr<laplacian::Filter> right_ = laplacian::make("cpu", parameters());
};

constexpr std::array faulty{
    laplacian::Variant{"corner-wrong", Device::cpu, "", laplacian::construct<FaultyLaplacian<0>>},
    laplacian::Variant{"corner-unwritten", Device::cpu, "",
                       laplacian::construct<FaultyLaplacian<1>>},
    laplacian::Variant{"zeros", Device::cpu, "", laplacian::construct<FaultyLaplacian<2>>}};

}  // namespace
}  // namespace twinbench::testing

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory throws
int main(int argc, char** argv) {
  using namespace twinbench;
  return run_harness(argc, argv, testing::make_planted_suite(),
                     suites::make_laplacian(testing::faulty));
}
