#include "algorithms/matching/gpu_exact.cuh"

namespace twinbench::matching {
namespace {

/// One block an image.
__global__ void compute_key_offsets(const uint4* descriptors, const StoredImage* images,
                                    int* key_offsets) {
  const StoredImage image = images[blockIdx.x];

  for (int index = static_cast<int>(threadIdx.x); index < padded(image.count);
       index += static_cast<int>(blockDim.x)) {
    const std::ptrdiff_t feature = image.first + index;
    int norm = 0;
    for (int chunk = 0; chunk < descriptor_chunks; ++chunk) {
      norm += squared_distance(descriptors[feature * descriptor_chunks + chunk], {});
    }
    key_offsets[feature] = index < image.count ? key_offset(norm, index) : no_key;
  }
}

__global__ void join_slices(Search search, Slicing slicing, int slices) {
  const TaskView task = search.view(static_cast<int>(blockIdx.y));
  const auto query = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (query < task.queries) {
    TwoNearest nearest;
    for (int slice = 0; slice < slices; ++slice) {
      nearest.add(slicing.part(search, slice, query));
    }
    task.answers[query] = nearest.decide(search.test);
  }
}

}  // namespace

void ExactMatcher::search_in_slices(Stream stream, const Search& search, int block_queries,
                                    const std::function<void(dim3, Slicing)>& launch) {
  const int blocks = divide_up(search.most_queries, block_queries);
  // Joining takes a launch, which only pays if a slice saves more than two windows.
  const int wanted = search.most_targets <= 3 * key_window
                         ? 1
                         : std::max(multiprocessors_ / (blocks * search.task_count), 1);
  const int targets = divide_up(search.most_targets, wanted * key_window) * key_window;
  const int slices = divide_up(search.most_targets, targets);
  const Slicing slicing{targets, slices > 1 ? parts_.data() : nullptr};
  launch(dim3(blocks, search.task_count, slices), slicing);
  if (slices > 1) {
    constexpr int threads = 128;
    join_slices<<<dim3(divide_up(search.most_queries, threads), search.task_count), threads, 0,
                  stream.handle>>>(search, slicing, slices);
    check_launch("join_slices");
  }
}

void ExactMatcher::index(Stream stream, const Store& store) {
  key_offsets_.reserve(Memory::device, store.features);
  compute_key_offsets<<<store.image_count, 1024, 0, stream.handle>>>(
      store.descriptors, store.images, key_offsets_.data());
  check_launch("compute_key_offsets");
}

}  // namespace twinbench::matching
