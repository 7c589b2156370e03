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
  PUBLIC twinbench::harness twinbench::io twinbench::reference twinbench::features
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

# Peers that the suite loads when it needs them. They lie beside the programs.
function(twinbench_peer_module name source)
  add_library(twinbench_${name} MODULE ${source})
  target_include_directories(twinbench_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(twinbench_${name} PRIVATE ${ARGN})
  set_target_properties(twinbench_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  twinbench_configure(twinbench_${name})
  add_dependencies(twinbench_suites twinbench_${name})
endfunction()
twinbench_peer_module(opencv_dnn convcache/module_opencv.cpp opencv_dnn)
if(TWINBENCH_DNNL)
  twinbench_peer_module(onednn convcache/module_onednn.cpp ${TWINBENCH_DNNL})
endif()
