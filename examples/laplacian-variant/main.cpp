// A variant of your own for one of the five algorithms. It gets their inputs, checks and peers.

#include <array>

#include "algorithms/laplacian/factories.hpp"
#include "algorithms/laplacian/stencil.hpp"
#include "apps/harness.hpp"
#include "bench/suites/suites.hpp"

namespace {

using namespace twinbench;

class OneThread final : public laplacian::Filter {
 public:
  explicit OneThread(const laplacian::Parameters& given) : Filter(given) {
    if (given.input.is_yuv() || given.result != laplacian::Result::clipped) {
      throw bench::NotApplicable("this variant takes RGB and clips its result");
    }
  }

 private:
  void filter(Stream /*stream*/, const std::uint8_t* input, void* output, int frames) override {
    const int width = parameters().input.width;
    const int height = parameters().input.height;
    const laplacian::Weights weights = laplacian::weights_for(parameters().sigma);
    auto* next = static_cast<std::uint8_t*>(output);
    for (int line = 0; line < frames * height; ++line) {
      for (int value = 0; value < 3 * width; ++value) {
        std::array<const std::uint8_t*, 5> rows{};
        for (int row = 0; row < 5; ++row) {
          const int y = line - line % height + std::clamp(line % height + row - 2, 0, height - 1);
          rows.at(row) = input + std::ptrdiff_t{3} * width * y + value % 3;
        }
        *next++ = laplacian::filter_value<std::uint8_t>(rows, width, value / 3, weights);
      }
    }
  }
};

constexpr std::array mine{
    laplacian::Variant{"one-thread", Device::cpu, "plain loops", laplacian::construct<OneThread>}};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  return run_harness(argc, argv, suites::make_laplacian(mine));
}
