twinbench_library(reference
  SOURCES alignment.cpp laplacian.cpp matching.cpp
  PUBLIC twinbench::alignment twinbench::laplacian twinbench::matching)
