twinbench_library(reference
  SOURCES alignment.cpp hough.cpp laplacian.cpp matching.cpp
  PUBLIC twinbench::alignment twinbench::hough twinbench::laplacian twinbench::matching)
