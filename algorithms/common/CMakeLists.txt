twinbench_library(common HARNESS
  SOURCES buffer.cpp events.cpp frame_format.cpp network.cpp stage.cpp
  CUDA_SOURCES gpu_cuda.cpp
  NO_CUDA_SOURCES gpu_absent.cpp
  PUBLIC fmt::fmt PkgConfig::xxhash Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(twinbench_common PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/twinbench>)
target_compile_features(twinbench_common PUBLIC cxx_std_20)
if(TWINBENCH_HAS_CUDA)
  target_link_libraries(twinbench_common PUBLIC CUDA::cudart_static)
  target_compile_definitions(twinbench_common PUBLIC TWINBENCH_HAS_CUDA)
endif()
