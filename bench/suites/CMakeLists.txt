twinbench_library(suites
  SOURCES
    alignment/accuracy.cpp alignment/layouts.cpp alignment/peer_opencv.cpp alignment/scenes.cpp
    alignment/suite.cpp alignment/workload.cpp
    convcache/footage.cpp convcache/setting.cpp convcache/suite.cpp convcache/workload.cpp
    hamming/suite.cpp
    hough/histogram_suite.cpp hough/inputs.cpp hough/peer_opencv.cpp hough/simulation.cpp
    hough/tracking_suite.cpp
    laplacian/expected.cpp laplacian/frames.cpp laplacian/peer_npp.cpp laplacian/peer_opencv.cpp
    laplacian/suite.cpp laplacian/workload.cpp
    matching/peer_faiss.cpp matching/peer_opencv.cpp matching/photo_set.cpp matching/scoring.cpp
    matching/suite.cpp matching/workload.cpp
  CUDA_SOURCES
    alignment/peer_cufft.cu hamming/kernel.cu hough/peer_cub.cu
    matching/int8_product.cpp matching/peer_cublaslt.cu
  PUBLIC twinbench::bench twinbench::io twinbench::reference twinbench::features
    twinbench::alignment_pictures twinbench::convcache_pictures twinbench::hough_pictures
  PRIVATE opencv_flann opencv_video)
foreach(name alignment convcache hamming hough laplacian matching tracking)
  twinbench_embed(twinbench_suites ${name}_schema ${PROJECT_SOURCE_DIR}/experiments/schema/${name}.json)
endforeach()

if(TWINBENCH_HAS_CUDA AND TWINBENCH_NPP_INCLUDE)
  set_source_files_properties(laplacian/peer_npp.cpp PROPERTIES COMPILE_DEFINITIONS TWINBENCH_HAS_NPP)
  target_include_directories(twinbench_suites SYSTEM PRIVATE ${TWINBENCH_NPP_INCLUDE})
endif()
if(faiss_FOUND)
  set_source_files_properties(matching/peer_faiss.cpp PROPERTIES COMPILE_DEFINITIONS TWINBENCH_HAS_FAISS)
  target_link_libraries(twinbench_suites PRIVATE faiss)
endif()
if(TWINBENCH_HAS_CUDA AND TWINBENCH_CUDNN_INCLUDE)
  set_source_files_properties(convcache/suite.cpp PROPERTIES COMPILE_DEFINITIONS TWINBENCH_HAS_CUDNN)
  target_sources(twinbench_suites PRIVATE convcache/cudnn_layer.cpp convcache/peer_cudnn.cu)
  target_include_directories(twinbench_suites SYSTEM PRIVATE ${TWINBENCH_CUDNN_INCLUDE})
endif()

twinbench_module(opencv_dnn convcache/module_opencv.cpp opencv_dnn)
add_dependencies(twinbench_suites twinbench_opencv_dnn)
if(TWINBENCH_DNNL)
  twinbench_module(onednn convcache/module_onednn.cpp ${TWINBENCH_DNNL})
  add_dependencies(twinbench_suites twinbench_onednn)
endif()
# So that another project's program finds those modules too.
target_link_options(twinbench_suites INTERFACE
  $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,twinbench>>:$<HOST_LINK:LINKER:-rpath,$<TARGET_FILE_DIR:twinbench::opencv_dnn>>>)
