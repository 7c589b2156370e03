twinbench_library(reference
  SOURCES alignment.cpp convcache.cpp hough.cpp laplacian.cpp matching.cpp
  PUBLIC twinbench::alignment twinbench::convcache twinbench::hough twinbench::laplacian
    twinbench::matching)
