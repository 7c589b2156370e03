// The tuned search on all cores: rows are dealt out for the pyramid and the correlation, and whole
// fits after that.

#include "algorithms/alignment/cpu_kernels.hpp"
#include "algorithms/alignment/edge_map.hpp"
#include "algorithms/alignment/engine.hpp"
#include "algorithms/alignment/factories.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"

namespace twinbench::alignment {
namespace {

/// Calls `work(row)` for each row, in bands that are worth waking a thread for.
template <typename Work>
void for_each_row(int rows, std::int64_t cost_of_row, const Work& work) {
  constexpr std::int64_t cost_of_band = 1 << 17;
  const auto band =
      static_cast<int>(divide_up(cost_of_band, std::max<std::int64_t>(cost_of_row, 1)));
  parallel_for_each(divide_up(std::max(rows, 0), band), [&](std::size_t index) {
    const int first = static_cast<int>(index) * band;
    for (int row = first; row < std::min(first + band, rows); ++row) {
      work(row);
    }
  });
}

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const Model& model) : model_(model) {}

  void load(Stream stream, Picture scene) override {
    run_stage(stream, "pyramid", [&] { pyramid_.build(scene, model_.levels); });
  }

  std::vector<Peak> find_peaks(Stream stream, std::span<const Rect> windows) override {
    std::vector<Peak> peaks;
    run_stage(stream, "correlate", [&] {
      for (const int level : model_.searched_levels()) {
        find_edges(level);
      }
      for (int patch = 0; patch < model_.marked; ++patch) {
        add_peaks(patch, windows[patch], peaks);
      }
    });
    return peaks;
  }

  void refine(Stream stream, std::span<Fit> fits) override {
    const auto sum_over = [&](const Pass& pass, const Layer& layer) {
      return sum_pass(pass, &model_.samples[layer.first_block], layer.blocks);
    };
    run_stage(stream, "fit", [&] {
      parallel_for_each(fits.size(), [&](std::size_t index) {
        Fit fit = fits[index];  // Neighbours share a cache line.
        alignment::refine(fit, model_.patches[fit.patch].layers, pyramid_.levels(), sum_over);
        fits[index] = fit;
      });
    });
  }

 private:
  void find_edges(int level) {
    const Picture picture = pyramid_.levels()[level];
    EdgeMap& edges = edges_[level];
    edges.shape({}, Memory::host, model_, picture, correlation_overrun);
    for_each_row(picture.height - 2, 4L * picture.width,
                 [&](int row) { edge_row(picture, row + 1, edges.at(0, row + 1)); });
  }

  void add_peaks(int patch, Rect window, std::vector<Peak>& peaks) {
    const Probe& probe = model_.patches[patch].probe;
    const EdgeMap& edges = edges_[model_.patches[patch].layers.coarsest];
    const int pitch = window.width + correlation_overrun;
    ranks_.reserve(Memory::host, static_cast<std::size_t>(pitch) * window.height);
    const auto row_of = [&](int y) {
      return ranks_.data() + static_cast<std::ptrdiff_t>(y) * pitch;
    };
    for_each_row(window.height, window.width * std::ssize(probe.taps), [&](int y) {
      correlate_row(probe, edges.at(window.x, window.y + y), edges.pitch(), window.width,
                    row_of(y));
    });
    const int least = ranked(probe.least_correlation(), 0);
    for (int y = 0; y < window.height; ++y) {
      const int* const row = row_of(y);
      for (int x = 0; x < window.width; ++x) {
        if (row[x] >= least && is_peak(ranks_.data(), pitch, window.width, window.height, x, y)) {
          peaks.push_back({patch, window.x + x, window.y + y, row[x]});
        }
      }
    }
  }

  const Model& model_;
  HostPyramid pyramid_;
  std::array<EdgeMap, most_levels> edges_;
  Buffer<int> ranks_;
};

}  // namespace

void HostPyramid::build(Picture picture, int levels) {
  levels_[0] = picture;
  for (int level = 1; level < levels; ++level) {
    const int width = side_at(picture.width, level);
    const int height = side_at(picture.height, level);
    pixels_[level].reserve(Memory::host, static_cast<std::size_t>(width) * height);
    std::uint8_t* const pixels = pixels_[level].data();
    levels_[level] = {pixels, width, height, width};
    for_each_row(height, 4L * width, [&](int y) {
      halve_row(levels_[level - 1], y, pixels + static_cast<std::ptrdiff_t>(y) * width);
    });
  }
}

std::unique_ptr<Engine> make_cpu_engine(const Model& model) {
  return std::make_unique<CpuEngine>(model);
}

std::unique_ptr<Aligner> make_cpu_tuned(const Pattern& pattern) {
  return make_tuned_aligner(pattern, make_cpu_engine(*pattern.model));
}

}  // namespace twinbench::alignment
