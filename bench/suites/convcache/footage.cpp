#include "bench/suites/convcache/footage.hpp"

#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "algorithms/common/hash.hpp"
#include "algorithms/common/parallel.hpp"
#include "algorithms/common/random.hpp"
#include "algorithms/convcache/pictures.hpp"
#include "io/capture.hpp"

namespace twinbench::suites {
namespace {

/// A smooth random picture: with a square that crosses it, fading by a level every twenty frames,
/// or shaking so that no pixel stays.
class Generator final : public io::Capture {
 public:
  Generator(const bench::Job& job, Shape size)
      : kind_(job.generator), size_(size.width, size.height) {
    cv::Mat coarse(size.height / 8 + 2, size.width / 8 + 2, CV_8UC3);
    Random(job.seed).fill({coarse.data, coarse.total() * 3});
    cv::resize(coarse, scenery_, size_ + cv::Size(8, 8), 0, 0, cv::INTER_LINEAR_EXACT);
  }

  cv::Mat read() override {
    const int time = time_++;
    const cv::Point shift =
        kind_ == "shake" ? cv::Point(time % 2 * 5 + time % 3, time % 5) : cv::Point();
    cv::Mat frame = scenery_({shift, size_}).clone();
    if (kind_ == "fade") {
      frame -= cv::Scalar::all(std::abs((time / 20 + 100) % 200 - 100));
    } else if (kind_ == "square") {
      const int side = size_.height / 5 + 1;
      cv::rectangle(frame, {3 * time % size_.width, size_.height / 3, side, side}, {255, 200, 0},
                    cv::FILLED);
    }
    return frame;
  }

  [[nodiscard]] std::optional<std::uint64_t> frame_count() const override { return std::nullopt; }

 private:
  std::string kind_;
  cv::Size size_;
  cv::Mat scenery_;
  int time_ = 0;
};

Footage read_footage(const bench::Job& job, Shape input) {
  const std::unique_ptr<io::Capture> capture =
      job.generator.empty() ? io::open_capture(job.path) : std::make_unique<Generator>(job, input);
  auto wanted = job.parameters.at("frames").get<std::size_t>();
  if (wanted == 0) {
    wanted = job.generator.empty() ? SIZE_MAX : 100;
  }
  const std::size_t bytes = input.size();
  const std::size_t batch = std::clamp<std::size_t>((std::size_t{64} << 20) / bytes, 1, 64);
  Footage footage;
  std::vector<std::string> hashes;
  for (bool more = true; more;) {
    std::vector<cv::Mat> decoded;
    while (more && decoded.size() < batch) {
      const cv::Mat frame =
          footage.frames.size() + decoded.size() < wanted ? capture->read() : cv::Mat();
      more = !frame.empty();
      if (more) {
        footage.source = {frame.cols, frame.rows};
        decoded.push_back(frame);
      }
    }
    const std::size_t first = footage.frames.size();
    if ((first + decoded.size()) * bytes > std::size_t{16} << 30) {
      throw BadInput(R"(the clip would take more than 16 GiB; set "frames")");
    }
    std::uint8_t* const storage =
        footage.storage
            .emplace_back(gpu::available() ? Memory::pinned : Memory::host, decoded.size() * bytes)
            .data();
    footage.frames.resize(first + decoded.size());
    hashes.resize(footage.frames.size());
    parallel_for_each(decoded.size(), [&](std::size_t index) {
      convcache::fit_frame(decoded[index], input, storage + index * bytes);
      footage.frames[first + index] = storage + index * bytes;
      hashes[first + index] = Hasher().add(std::span(storage + index * bytes, bytes)).hex();
    });
  }
  if (footage.frames.empty()) {
    throw BadInput(fmt::format("{} holds no frames", job.path.string()));
  }
  Hasher hasher;
  std::ranges::for_each(hashes, [&](const std::string& hash) { hasher.add(hash); });
  footage.hash = hasher.hex();
  return footage;
}

}  // namespace

FrameSize source_size(const bench::Job& job) {
  if (!job.generator.empty()) {
    return {320, 180};
  }
  const cv::Mat first = io::open_capture(job.path)->read();
  if (first.empty()) {
    throw BadInput(fmt::format("{} holds no frames", job.path.string()));
  }
  return {first.cols, first.rows};
}

std::shared_ptr<const Footage> load_footage(const bench::Job& job, Shape input) {
  static std::pair<std::string, std::shared_ptr<const Footage>> last;
  const std::string key =
      fmt::format("{} {} {} {} {}x{}x{}", job.path.string(), job.generator, job.seed,
                  job.parameters.at("frames").dump(), input.channels, input.height, input.width);
  if (key != last.first) {
    last = {};
    last = {key, std::make_shared<Footage>(read_footage(job, input))};
  }
  return last.second;
}

}  // namespace twinbench::suites
