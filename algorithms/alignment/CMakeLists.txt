twinbench_library(alignment
  SOURCES
    alignment.cpp circles.cpp cpu.cpp cpu_kernels.cpp cpu_tuned.cpp judge.cpp limits.cpp model.cpp
    probe.cpp published_aligner.cpp rigid_fit.cpp search.cpp teach.cpp tuned_aligner.cpp
  CUDA_SOURCES gpu_published.cu gpu_tuned.cu
  PUBLIC twinbench::common
  PRIVATE opencv_core PkgConfig::highway)

# Without these the compiler keeps square roots and comparisons out of vector loops.
set_source_files_properties(cpu_kernels.cpp PROPERTIES COMPILE_OPTIONS
  "-fno-math-errno;-fno-trapping-math;-ffp-contract=fast")

twinbench_library(alignment_pictures
  SOURCES pictures.cpp
  PUBLIC twinbench::alignment opencv_core
  PRIVATE opencv_imgproc)
