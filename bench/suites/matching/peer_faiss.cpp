// The search behind IndexFlatL2: a BLAS product and a heap, with each image's norms worked out
// once.

#include "bench/suites/matching/peers.hpp"

#ifdef TWINBENCH_HAS_FAISS

#include <faiss/utils/distances.h>

#include "bench/suites/matching/float_peer.hpp"

// Declared here, because omp.h belongs to one compiler and the linter is another.
extern "C" void omp_set_num_threads(int threads);
extern "C" int omp_get_max_threads();

namespace twinbench::suites {
namespace {

/// The pairs are already dealt out to all cores. Other peers in this process, such as oneDNN, use
/// OpenMP too, and must get their threads back.
template <typename Work>
void on_one_thread(const Work& work) {
  const auto restore = [](const int* threads) { omp_set_num_threads(*threads); };
  const int threads = omp_get_max_threads();
  const std::unique_ptr<const int, decltype(restore)> guard(&threads, restore);
  omp_set_num_threads(1);
  work();
}

class Faiss final : public FloatPeer {
 public:
  using FloatPeer::FloatPeer;

 private:
  void prepare(Stream stream) override {
    FloatPeer::prepare(stream);
    norms_.resize(images().size());
    for (int image = 0; image < std::ssize(norms_); ++image) {
      norms_[image].resize(images()[image].size());
      on_one_thread([&] {
        faiss::fvec_norms_L2sqr(norms_[image].data(), floats(image).ptr<float>(),
                                matching::dimensions, norms_[image].size());
      });
    }
  }

  void find_two_nearest(const cv::Mat& queries, int image, cv::Mat_<int>& indices,
                        cv::Mat_<float>& squared_distances) const override {
    std::vector<std::int64_t> labels(indices.total());
    faiss::float_maxheap_array_t heaps{static_cast<std::size_t>(queries.rows), 2, labels.data(),
                                       squared_distances[0]};
    on_one_thread([&] {
      faiss::knn_L2sqr(queries.ptr<float>(), floats(image).ptr<float>(), matching::dimensions,
                       queries.rows, norms_[image].size(), &heaps, norms_[image].data());
    });
    std::ranges::copy(labels, indices[0]);
  }

  std::vector<std::vector<float>> norms_;
};

}  // namespace

std::unique_ptr<matching::Matcher> make_faiss_matcher(const matching::Parameters& parameters,
                                                      matching::Images /*training*/) {
  return std::make_unique<Faiss>(parameters);
}

}  // namespace twinbench::suites

#else

std::unique_ptr<twinbench::matching::Matcher> twinbench::suites::make_faiss_matcher(
    const matching::Parameters& /*parameters*/, matching::Images /*training*/) {
  throw Missing("this build was made without faiss");
}

#endif
