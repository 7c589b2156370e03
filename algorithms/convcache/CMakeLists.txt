twinbench_library(convcache
  SOURCES
    audit.cpp changes.cpp convcache.cpp cpu_kernels.cpp cpu_tuned.cpp cpu_winograd.cpp
    fixed_point.cpp fuse.cpp host_runner.cpp published.cpp
  CUDA_SOURCES
    gpu_audit.cu gpu_byte_layer.cu gpu_chain.cu gpu_halves.cu gpu_published.cu gpu_split_floats.cu
    gpu_tuned.cu
  PUBLIC twinbench::common
  PRIVATE opencv_core PkgConfig::highway)

twinbench_library(convcache_pictures
  SOURCES pictures.cpp
  PUBLIC twinbench::convcache opencv_core
  PRIVATE opencv_imgproc)
