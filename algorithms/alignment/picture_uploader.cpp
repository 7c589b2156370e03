#include "algorithms/alignment/picture_uploader.hpp"

#include <algorithm>
#include <cstring>

#include "algorithms/common/host_device.hpp"
#include "algorithms/common/parallel.hpp"

namespace twinbench::alignment {

void PictureUploader::upload(Stream stream, Picture picture, std::uint8_t* target) {
  constexpr int slot_bytes = 1 << 23;
  constexpr int task_bytes = 1 << 17;
  const std::size_t width = picture.width;
  const int slot_rows = std::min(divide_up(slot_bytes, picture.width), picture.height);
  const int task_rows = divide_up(task_bytes, picture.width);
  for (int first = 0; first < picture.height; first += slot_rows) {
    Slot& slot = slots_.at(first / slot_rows % slots_.size());
    const int rows = std::min(slot_rows, picture.height - first);
    slot.sent.wait();
    slot.bytes.reserve(Memory::pinned, slot_rows * width);
    parallel_for_each(divide_up(rows, task_rows), [&](std::size_t task) {
      const int begin = static_cast<int>(task) * task_rows;
      for (int row = begin; row < std::min(begin + task_rows, rows); ++row) {
        std::memcpy(slot.bytes.data() + row * width, picture.row(first + row), width);
      }
    });
    gpu::copy(stream.handle, target + first * width, slot.bytes.data(), rows * width);
    slot.sent.signal(stream);
  }
}

}  // namespace twinbench::alignment
