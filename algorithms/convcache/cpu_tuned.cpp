// Layer by layer, with the tiles of each dealt out to the cores.

#include "algorithms/common/parallel.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/convcache/cpu_kernels.hpp"
#include "algorithms/convcache/cpu_winograd.hpp"
#include "algorithms/convcache/factories.hpp"
#include "algorithms/convcache/fuse.hpp"
#include "algorithms/convcache/program.hpp"

namespace twinbench::convcache {
namespace {

/// Calls `work(index)` in runs of `run`, since neighbouring tiles share cache lines.
template <typename Work>
void in_runs(int count, int run, const Work& work) {
  parallel_for_each(divide_up(count, run), [&](std::size_t part) {
    const int first = static_cast<int>(part) * run;
    for (int index = first; index < std::min(first + run, count); ++index) {
      work(index);
    }
  });
}

template <typename T>
class CpuRunner final : public Runner {
 public:
  CpuRunner(const Network& network, bool caches)
      : caches_(caches),
        program_(network, Device::cpu),
        normalise_(network),
        reaches_(tile_reaches(network, cpu_tile_width, cpu_tile_height, patch_side)),
        activity_(network, patch_side),
        input_(network.input),
        cells_across_(cells_over(input_.width)),
        cells_(static_cast<std::size_t>(cells_across_) * cells_over(input_.height)),
        held_(caches ? input_.size() : 0) {
    for (int index = 0; index < network.last(); ++index) {
      const Layer& layer = network.layers[index];
      Step<T>& step = program_.steps[index];
      whole_.push_back(is_whole(layer, step.input.shape));
      const bool sliding = layer.operation == Operation::convolution && !whole_.back();
      plans_.push_back(sliding ? WindowPlan(layer) : WindowPlan());
      if constexpr (std::is_same_v<T, float>) {
        if (patch_side(layer) > 1) {
          kernels_.push_back(convolve_by_winograd);
          step.weights = program_.arena.template add<T>(winograd_weights(layer));
          continue;
        }
      }
      kernels_.push_back(convolve_tile);
      step.weights = program_.arena.template add<T>(
          sliding ? bundled_weights(layer, plans_.back().bundle) : layer.weights);
    }
  }

  void reset() override { fresh_ = true; }

  void run(Stream stream, const std::uint8_t* frame, float threshold) override {
    const bool everything = std::exchange(fresh_, false) || !caches_;
    run_stage(stream, "input", [&] {
      // Below 0, every cell exceeds it.
      in_runs(cells_over(input_.height), 4,
              [&](int row) { take_cells(frame, row, everything ? -1 : threshold); });
    });
    if (std::ranges::count(cells_, 1) > 0) {
      run_stage(stream, "layers", [&] {
        for (std::size_t index = 0; index < program_.steps.size(); ++index) {
          whole_[index] ? run_whole(program_.steps[index]) : run_tiles(index, everything);
        }
      });
    }
  }

  void export_output(Stream /*stream*/, int output, void* values) override {
    const Tensor<T>& tensor = program_.output(output);
    std::copy_n(tensor.data, tensor.shape.size(), static_cast<T*>(values));
  }

  Activity activity(Stream /*stream*/) override { return activity_.of(cells_); }

 private:
  /// Doubles keep to the plain sum, since large jobs are verified against them.
  static int patch_side(const Layer& layer) {
    return std::is_same_v<T, float> && suits_winograd(layer) ? winograd::patch_side : 1;
  }

  static int start_of(int cell, int length) {
    return std::clamp(cell * cell_side - cell_offset, 0, length);
  }

  void take_cells(const std::uint8_t* frame, int row, float threshold) {
    const int top = start_of(row, input_.height);
    const int bottom = start_of(row + 1, input_.height);
    const std::span cells =
        std::span(cells_).subspan(static_cast<std::size_t>(row) * cells_across_, cells_across_);
    for (int column = 0; column < cells_across_; ++column) {
      const int left = start_of(column, input_.width);
      const int first = (top * input_.width + left) * input_.channels;
      const bool stale =
          !caches_ || has_drifted(frame + first, &held_[first], input_.width * input_.channels,
                                  (start_of(column + 1, input_.width) - left) * input_.channels,
                                  bottom - top, threshold);
      cells[column] = stale ? 1 : 0;
    }
    for (auto begin = std::ranges::find(cells, 1); begin != cells.end();) {
      const auto end = std::find(begin, cells.end(), 0);
      const int left = start_of(static_cast<int>(begin - cells.begin()), input_.width);
      const int right = start_of(static_cast<int>(end - cells.begin()), input_.width);
      for (int y = top; y < bottom; ++y) {
        const int first = y * input_.width + left;
        normalise_pixels(frame, normalise_, program_.tensors.front(), first, right - left);
        if (caches_) {
          const int offset = first * input_.channels;
          std::copy_n(frame + offset, (right - left) * input_.channels, &held_[offset]);
        }
      }
      begin = std::find(end, cells.end(), 1);
    }
  }

  static void run_whole(const Step<T>& step) {
    if (step.operation == Operation::convolution) {
      in_runs(step.output.shape.channels, 16, [&](int channel) {
        step.store(channel, 0, step.bias[channel] + step.partial_product(channel, 0, 1));
      });
    } else {
      in_runs(step.pieces(), 4096, [&](int piece) { step.compute_piece(piece); });
    }
  }

  void run_tiles(std::size_t index, bool everything) {
    const Step<T>& step = program_.steps[index];
    const TileReach& reach = reaches_[index + 1];
    tiles_.clear();
    for (int row = 0; row < std::ssize(reach.rows); ++row) {
      for (int column = 0; column < std::ssize(reach.columns); ++column) {
        if (everything || sees_change(reach.rows[row], reach.columns[column], cells_.data(),
                                      cells_across_, true)) {
          tiles_.emplace_back(column * cpu_tile_width, row * cpu_tile_height);
        }
      }
    }
    const int parts = parts_for(step, plans_[index]);
    const int count = static_cast<int>(tiles_.size()) * parts;
    in_runs(count, count / (16 * cv::getNumThreads()) + 1, [&](int place) {
      const auto [left, top] = tiles_[place / parts];
      if (step.operation == Operation::convolution) {
        kernels_[index](step, plans_[index], {left, top, place % parts, parts});
      } else {
        compute_tile(step, left, top);
      }
    });
  }

  /// With fewer tiles than cores, each is shared, as long as a part pays for waking a thread.
  [[nodiscard]] int parts_for(const Step<T>& step, const WindowPlan& plan) const {
    constexpr std::int64_t fewest_weights = 4096;
    const int channels = step.output.shape.channels;
    const std::int64_t most = std::min<std::int64_t>(
        std::ssize(plan.offsets) * channels / fewest_weights, channels / widest_bundle);
    const std::int64_t idle = cv::getNumThreads() / std::max<std::int64_t>(std::ssize(tiles_), 1);
    return static_cast<int>(std::max<std::int64_t>(std::min(most, idle), 1));
  }

  static void compute_tile(const Step<T> step, int left, int top) {
    const Shape shape = step.output.shape;
    for (int channel = 0; channel < shape.channels; ++channel) {
      for (int y = top; y < std::min(top + cpu_tile_height, shape.height); ++y) {
        for (int x = left; x < std::min(left + cpu_tile_width, shape.width); ++x) {
          step.compute_at(channel, y, x);
        }
      }
    }
  }

  bool caches_;
  bool fresh_ = true;
  Program<T> program_;
  Normaliser<T> normalise_;
  std::vector<TileReach> reaches_;
  ActivityMap activity_;
  std::vector<bool> whole_;
  std::vector<WindowPlan> plans_;
  std::vector<void (*)(const Step<T>&, const WindowPlan&, TilePart)> kernels_;
  Shape input_;
  int cells_across_;
  std::vector<std::uint8_t> cells_;
  std::vector<std::uint8_t> held_;
  std::vector<std::pair<int, int>> tiles_;
};

std::unique_ptr<Runner> make_runner(const Network& network, Precision precision, bool caches) {
  if (precision == Precision::fp16) {
    throw BadInput("fp16 needs a GPU");
  }
  if (precision == Precision::fp64) {
    return std::make_unique<CpuRunner<double>>(fuse(network), caches);
  }
  return std::make_unique<CpuRunner<float>>(fuse(network), caches);
}

}  // namespace

std::unique_ptr<Runner> make_cpu_dense(const Network& network, Precision precision) {
  return make_runner(network, precision, false);
}
std::unique_ptr<Runner> make_cpu_tuned(const Network& network, Precision precision) {
  return make_runner(network, precision, true);
}

}  // namespace twinbench::convcache
