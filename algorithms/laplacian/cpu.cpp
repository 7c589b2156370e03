// The CPU variant: bands of rows on all cores. A band converts YUV one row ahead of the filter into
// a ring of five rows, so the RGB frame stays in the first-level cache and never exists whole.

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <opencv2/core/utility.hpp>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/laplacian/cpu_rows.hpp"
#include "algorithms/laplacian/factories.hpp"

namespace twinbench::laplacian {
namespace {

class Cpu final : public Filter {
 public:
  explicit Cpu(const Parameters& parameters)
      : Filter(parameters),
        format_(parameters.input),
        row_values_(static_cast<std::size_t>(channels) * format_.width),
        rings_(Memory::host, format_.is_yuv() ? most_bands_ * ring_bytes() : 0) {}

 private:
  /// Waking another thread costs about as much as filtering this many values.
  static constexpr std::size_t least_band_values = 1 << 16;
  /// A larger result would not stay in the cache for its next reader anyway.
  static constexpr std::size_t cached_values = 1 << 24;
  static constexpr int window = 2 * radius + 1;
  /// A row of no more pixels than this is mostly ends, or too short for a vector.
  static constexpr int narrow_width = 48;

  [[nodiscard]] std::size_t ring_bytes() const {
    return window * divide_up<std::size_t>(row_values_, 64) * 64;
  }

  void filter(Stream stream, const std::uint8_t* input, void* output, int frames) override {
    const std::size_t rows = static_cast<std::size_t>(frames) * format_.height;
    const std::size_t bands =
        std::clamp<std::size_t>(rows * row_values_ / least_band_values, 1, most_bands_);
    const bool bypass_cache = rows * row_values_ > cached_values;
    run_stage(stream, format_.is_yuv() ? "convert and filter" : "filter", [&] {
      with_samples(parameters().result, output, [&](auto* samples) {
        cv::parallel_for_(cv::Range(0, static_cast<int>(bands)), [&](const cv::Range& range) {
          for (int band = range.start; band < range.end; ++band) {
            const std::size_t begin = rows * band / bands;
            const std::size_t end = rows * (band + 1) / bands;
            if (format_.width <= narrow_width) {
              filter_narrow_band(input, samples, begin, end);
            } else {
              filter_band(input, samples, begin, end, band, bypass_cache);
            }
          }
        });
      });
    });
  }

  /// Rows are counted through all frames.
  template <typename Sample>
  void filter_band(const std::uint8_t* input, Sample* output, std::size_t begin, std::size_t end,
                   int band, bool bypass_cache) const {
    const auto rgb_row = [&](const std::uint8_t* frame, int y) {
      return format_.is_yuv() ? ring_row(band, y) : frame + y * row_values_;
    };
    const int last_y = format_.height - 1;
    RowJob job{.width = format_.width, .weights = weights_, .bypass_cache = bypass_cache};
    const std::uint8_t* frame = input + begin / format_.height * format_.bytes();
    int y = static_cast<int>(begin % format_.height);
    int converted = std::max(y - radius, 0);
    for (std::size_t row = begin; row < end; ++row) {
      for (; format_.is_yuv() && converted <= std::min(y + radius, last_y); ++converted) {
        convert_row(format_, frame, converted, ring_row(band, converted));
      }
      Rows rows{};
      for (int tap = 0; tap < window; ++tap) {
        rows[tap] = rgb_row(frame, std::clamp(y + tap - radius, 0, last_y));
      }
      job.next_row = rgb_row(frame, std::min(y + radius + 1, last_y));
      filter_row(rows, job, output + row * row_values_);
      if (y++ == last_y) {
        frame += format_.bytes();
        y = converted = 0;
      }
    }
    hwy::FlushStream();
  }

  /// Lays rows end to end, each with its borders, and filters them as one long row.
  template <typename Sample>
  void filter_narrow_band(const std::uint8_t* input, Sample* output, std::size_t begin,
                          std::size_t end) const {
    constexpr int most_rows = 64;
    constexpr std::size_t border = std::size_t{channels} * radius;
    constexpr std::size_t widest = std::size_t{channels} * narrow_width + 2 * border;
    std::array<std::uint8_t, (most_rows + 2 * radius) * widest> padded;
    std::array<Sample, most_rows * widest> filtered;
    const std::size_t pitch = row_values_ + 2 * border;
    while (begin < end) {
      const std::uint8_t* const frame = input + begin / format_.height * format_.bytes();
      const int top = static_cast<int>(begin % format_.height);
      const int count = std::min(static_cast<int>(std::min<std::size_t>(end - begin, most_rows)),
                                 format_.height - top);
      for (int row = 0; row < count + 2 * radius; ++row) {
        pad_row(frame, std::clamp(top + row - radius, 0, format_.height - 1),
                &padded[row * pitch + border]);
      }
      Rows rows{};
      for (int tap = 0; tap < window; ++tap) {
        rows[tap] = &padded[tap * pitch];
      }
      filter_row(rows, {count * (format_.width + 2 * radius), weights_, padded.data()},
                 filtered.data());
      for (int row = 0; row < count; ++row, ++begin) {
        std::copy_n(&filtered[row * pitch + border], row_values_, output + begin * row_values_);
      }
    }
  }

  /// Writes a row as RGB, and its end pixels again before and after it.
  void pad_row(const std::uint8_t* frame, int y, std::uint8_t* rgb) const {
    if (format_.is_yuv()) {
      convert_row(format_, frame, y, rgb);
    } else {
      std::copy_n(frame + y * row_values_, row_values_, rgb);
    }
    std::uint8_t* const last = rgb + row_values_ - channels;
    for (int step = channels; step <= channels * radius; step += channels) {
      std::memcpy(rgb - step, rgb, channels);
      std::memcpy(last + step, last, channels);
    }
  }

  [[nodiscard]] std::uint8_t* ring_row(int band, int y) const {
    return rings_.data() + band * ring_bytes() + y % window * (ring_bytes() / window);
  }

  FrameFormat format_;
  std::size_t row_values_;
  /// More bands than threads, so that one slow core does not hold up the rest.
  std::size_t most_bands_ = std::size_t{4} * std::max(cv::getNumThreads(), 1);
  Bytes rings_;
  Weights weights_ = weights_for(parameters().sigma);
};

}  // namespace

std::unique_ptr<Filter> make_cpu(const Parameters& parameters) {
  return construct<Cpu>(parameters);
}

}  // namespace twinbench::laplacian
