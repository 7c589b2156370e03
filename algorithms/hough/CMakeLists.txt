twinbench_library(hough
  SOURCES binning.cpp cpu.cpp cpu_finder.cpp hough.cpp peaks.cpp quality.cpp tracks.cpp
  CUDA_SOURCES gpu_finder.cu gpu_thrust.cu gpu_tuned.cu
  PUBLIC twinbench::common
  PRIVATE opencv_core PkgConfig::highway)
twinbench_vectorise(cpu.cpp cpu_finder.cpp)

# Roads are thousands of times wider than the error of a fast division or square root.
set_source_files_properties(gpu_finder.cu PROPERTIES COMPILE_OPTIONS "-prec-div=false;-prec-sqrt=false")

twinbench_library(hough_pictures
  SOURCES pictures.cpp
  PUBLIC twinbench::hough opencv_core
  PRIVATE opencv_imgproc)
