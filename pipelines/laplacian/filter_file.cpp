#include "pipelines/laplacian/filter_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <opencv2/core.hpp>

#include "algorithms/common/buffer.hpp"
#include "algorithms/common/stage.hpp"
#include "algorithms/laplacian/laplacian.hpp"
#include "io/frame_sink.hpp"

namespace twinbench::pipelines {
namespace {

using laplacian::Parameters;
using laplacian::Result;

/// Enough to pay for a launch and a hand-over between threads, little enough to stay in the CPU's
/// cache.
constexpr std::size_t batch_bytes = std::size_t{8} << 20;

int batch_frames(const Parameters& parameters, const io::FrameSource& source) {
  const std::uint64_t most = std::clamp<std::uint64_t>(source.frame_count().value_or(UINT64_MAX), 1,
                                                       laplacian::most_frames);
  return static_cast<int>(
      std::clamp<std::uint64_t>(batch_bytes / parameters.output_bytes(), 1, most));
}

/// A core makes about eight values a nanosecond.
double cpu_seconds(const Parameters& parameters, const io::FrameSource& source) {
  return static_cast<double>(source.frame_count().value_or(UINT64_MAX)) *
         static_cast<double>(parameters.samples()) / 8e9 / cv::getNumThreads();
}

/// Turns the filter's frames into what the user asked for, and writes them.
class ResultWriter {
 public:
  ResultWriter(const FilterFileOptions& options, const Parameters& parameters,
               const io::FrameSource& source)
      : options_(options),
        parameters_(parameters),
        format_{.size = {parameters.input.width, parameters.input.height},
                .channels = options.channel ? 1 : 3,
                .is_signed = options.result == LaplacianOutput::signed16,
                .frames_per_second = source.frames_per_second(),
                .frame_count = source.frame_count()},
        sink_(io::create_frames(options.output, format_)) {}

  void write(std::uint8_t* frames, int count) {
    const cv::Size size(format_.size.width, format_.size.height);
    for (int index = 0; index < count; ++index) {
      cv::Mat frame(size, parameters_.result == Result::clipped ? CV_8UC3 : CV_16SC3,
                    frames + index * parameters_.output_bytes());
      if (options_.result == LaplacianOutput::zero_crossings) {
        marks_.create(size, CV_8UC3);
        laplacian::zero_crossings(frame.ptr<std::int16_t>(), format_.size, options_.least_step,
                                  marks_.data);
        frame = marks_;
      }
      if (options_.channel) {
        cv::extractChannel(frame, channel_, *options_.channel);
        frame = channel_;
      }
      sink_->write(frame.data);
    }
  }

  void finish() { sink_->finish(); }

 private:
  const FilterFileOptions& options_;
  Parameters parameters_;
  io::SinkFormat format_;
  std::unique_ptr<io::FrameSink> sink_;
  cv::Mat marks_;
  cv::Mat channel_;
};

int read_batch(io::FrameSource& source, const Bytes& frames, int most) {
  int count = 0;
  while (count < most && source.read(frames.data() + count * source.format().bytes())) {
    ++count;
  }
  return count;
}

double compute_seconds(const std::vector<StageTime>& stages) {
  double seconds = 0;
  for (const StageTime& stage : stages) {
    seconds += stage.name == "upload" || stage.name == "download" ? 0 : stage.seconds;
  }
  return seconds;
}

}  // namespace

FilterFileSummary filter_file(const FilterFileOptions& options) {
  const WallClock clock;
  const Result result =
      options.result == LaplacianOutput::clipped ? Result::clipped : Result::signed16;
  laplacian::validate_sigma(options.sigma, result);
  if (std::error_code absent; std::filesystem::is_regular_file(options.input, absent) &&
                              std::filesystem::equivalent(options.input, options.output, absent)) {
    throw BadInput(fmt::format("{} is both the input and the output", options.input.string()));
  }
  const std::unique_ptr<io::FrameSource> source = io::open_frames(options.input, options.hints);
  Parameters parameters{.input = source->format(), .sigma = options.sigma, .result = result};
  parameters.max_frames = batch_frames(parameters, *source);
  ResultWriter writer(options, parameters, *source);

  const laplacian::Variant& variant = select_variant(
      laplacian::variants(), options.variant, options.device,
      [&](Device device) -> auto& { return laplacian::choose(device, parameters); },
      cpu_seconds(parameters, *source));
  const std::unique_ptr<laplacian::Filter> filter = laplacian::make_for_host(variant, parameters);
  const Memory memory = host_memory_for(variant.device);
  const Bytes input(memory, parameters.max_frames * parameters.input.bytes());
  // One batch is written while the next is read and filtered.
  const std::array outputs{Bytes(memory, parameters.max_frames * parameters.output_bytes()),
                           Bytes(memory, parameters.max_frames * parameters.output_bytes())};
  const OwnedStream stream(variant.device);
  StageTimer stages(variant.device);

  FilterFileSummary summary{.variant = std::string(variant.name), .format = parameters.input};
  std::future<void> writing;
  for (std::size_t batch = 0;; ++batch) {
    const int count = read_batch(*source, input, parameters.max_frames);
    if (count == 0) {
      break;
    }
    std::uint8_t* const output = outputs.at(batch % outputs.size()).data();
    if (batch == 0 && variant.device == Device::gpu) {
      filter->run(stream.view(), input.data(), output,
                  1);  // Loading the kernel is not the filter's time.
    }
    filter->run(stream.view(&stages), input.data(), output, count);
    stream.synchronize();
    summary.filter_seconds += compute_seconds(stages.collect());
    if (writing.valid()) {
      writing.get();
    }
    writing =
        std::async(std::launch::async, [&writer, output, count] { writer.write(output, count); });
    summary.frames += count;
    options.progress(summary.frames);
  }
  if (!writing.valid()) {
    throw BadInput(fmt::format("{} holds no frames", options.input.string()));
  }
  writing.get();
  writer.finish();
  summary.filter_bytes =
      static_cast<double>(summary.frames * (parameters.input.bytes() + parameters.output_bytes()));
  summary.total_seconds = clock.seconds();
  return summary;
}

}  // namespace twinbench::pipelines
