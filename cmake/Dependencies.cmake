# ci/setup installs all of these.
include(${CMAKE_CURRENT_LIST_DIR}/HarnessDependencies.cmake)
find_path(TWINBENCH_VALIJSON_INCLUDE valijson/validator.hpp REQUIRED)
find_path(TWINBENCH_MUSTACHE_INCLUDE kainjow/mustache.hpp REQUIRED)
find_file(TWINBENCH_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
if(NOT TWINBENCH_ALGORITHMS)
  return()
endif()

set(twinbench_need REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/AlgorithmDependencies.cmake)
find_library(TWINBENCH_SQLITECPP SQLiteCpp REQUIRED)
find_library(TWINBENCH_ONNX onnx_proto REQUIRED)

# These are optional, and loaded when they are needed. Of the GPU's peers, only headers are used.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX QUIET)
find_library(TWINBENCH_DNNL dnnl)
if(TWINBENCH_HAS_CUDA)
  set(wheel ${PROJECT_SOURCE_DIR}/.deps/nvidia/cu${CUDAToolkit_VERSION_MAJOR})
  find_path(TWINBENCH_NPP_INCLUDE npp.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${wheel}/include)
  find_path(TWINBENCH_CUDNN_INCLUDE cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  set(TWINBENCH_PEER_FOLDERS ${CUDAToolkit_LIBRARY_DIR} ${wheel}/lib)
endif()
