twinbench_library(alignment
  SOURCES
    alignment.cpp circles.cpp cpu.cpp cpu_kernels.cpp cpu_tuned.cpp judge.cpp limits.cpp model.cpp
    picture_uploader.cpp probe.cpp published_aligner.cpp rigid_fit.cpp search.cpp teach.cpp
    tuned_aligner.cpp
  CUDA_SOURCES gpu_published.cu gpu_tuned.cu
  PUBLIC twinbench::common
  PRIVATE opencv_core PkgConfig::highway)
twinbench_vectorise(cpu_kernels.cpp)

# A fit waits on one warp's divisions and sines, and each step corrects the last one's rounding.
set_source_files_properties(gpu_tuned.cu PROPERTIES COMPILE_OPTIONS --use_fast_math)

twinbench_library(alignment_pictures
  SOURCES pictures.cpp
  PUBLIC twinbench::alignment opencv_core
  PRIVATE opencv_imgproc)
