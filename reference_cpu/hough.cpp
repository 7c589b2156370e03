#include "reference_cpu/hough.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "algorithms/common/stage.hpp"

namespace twinbench::reference {
namespace {

class ReferenceHistogrammer final : public hough::Histogrammer {
 public:
  explicit ReferenceHistogrammer(const hough::Binning& binning) : binning_(binning) {
    for (int angle = 0; angle < binning.angles; ++angle) {
      cosines_.push_back(
          static_cast<float>(std::cos(std::numbers::pi / 180 * binning.angle(angle))));
      sines_.push_back(static_cast<float>(std::sin(std::numbers::pi / 180 * binning.angle(angle))));
    }
  }

  void run(Stream stream, const Events& events, void* cells) override {
    run_stage(stream, "vote", [&] {
      if (binning_.weight_unit) {
        fill(events, static_cast<long long*>(cells));
      } else {
        fill(events, static_cast<unsigned*>(cells));
      }
    });
  }

 private:
  template <typename Cell>
  void fill(const Events& events, Cell* cells) const {
    std::fill_n(cells, events.size() * binning_.cells(), 0);
    for (int event = 0; event < events.size(); ++event) {
      for (int hit = events.starts[event]; hit < events.starts[event + 1]; ++hit) {
        if (events.x[hit] != 0 || events.y[hit] != 0) {
          vote(events, hit, cells + event * binning_.cells());
        }
      }
    }
  }

  template <typename Cell>
  void vote(const Events& events, int hit, Cell* histogram) const {
    const double x = events.x[hit];
    const double y = events.y[hit];
    const double drift = events.drift_radius.empty() ? 0 : events.drift_radius[hit];
    const double d = x * x + y * y;
    const double s = binning_.r_bins / (binning_.r_max - binning_.r_min);
    const auto rounded = [](double value) {
      return static_cast<float>(std::clamp(value, -1e30, 1e30));
    };
    const float u = rounded(x / d * s);
    const float v = rounded(-y / d * s);
    const float w = rounded((drift / d - binning_.r_min) * s);
    Cell weight = 1;
    if (const auto unit = binning_.weight_unit) {
      weight = static_cast<Cell>(
          std::nearbyint((events.weight.empty() ? 1 : events.weight[hit]) / *unit));
    }
    for (int angle = 0; angle < binning_.angles; ++angle) {
      const double bin = std::floor(std::fma(u, cosines_[angle], std::fma(v, sines_[angle], w)));
      const auto row =
          static_cast<std::size_t>(std::clamp<double>(bin + 1, 0, binning_.r_bins + 1));
      histogram[row * binning_.angles + angle] += weight;
    }
  }

  hough::Binning binning_;
  std::vector<float> cosines_;
  std::vector<float> sines_;
};

}  // namespace

std::unique_ptr<hough::Histogrammer> make_histogrammer(const hough::Binning& binning,
                                                       const std::vector<int>& /*starts*/) {
  return std::make_unique<ReferenceHistogrammer>(binning);
}

}  // namespace twinbench::reference
