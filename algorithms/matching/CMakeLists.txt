twinbench_library(matching
  SOURCES cpu_cascade.cpp cpu_exact.cpp cpu_matcher.cpp hashing.cpp matching.cpp
  CUDA_SOURCES
    gpu_buffers.cu gpu_cascade.cu gpu_dynamic.cu gpu_exact.cu gpu_exact_few.cu
    gpu_exact_hopper.cu gpu_exact_portable.cu gpu_hashed.cu gpu_matcher.cu gpu_preallocated.cu
  PUBLIC twinbench::common
  PRIVATE opencv_core PkgConfig::highway)

# What comes before and after matching, apart because it needs much more of OpenCV.
twinbench_library(features
  SOURCES geometry.cpp sift.cpp
  PUBLIC twinbench::common opencv_core
  PRIVATE opencv_calib3d opencv_features2d opencv_imgproc)
