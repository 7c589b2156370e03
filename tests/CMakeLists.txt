find_package(GTest REQUIRED)
find_library(TWINBENCH_RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

twinbench_program(planted
  SOURCES bench/planted.cpp bench/planted_main.cpp
  CUDA_SOURCES bench/planted_kernel.cu
  PRIVATE twinbench::harness twinbench::suites)

twinbench_program(twinbench_tests
  SOURCES
    algorithms/alignment_test.cpp algorithms/common_test.cpp algorithms/features_test.cpp
    algorithms/hough_test.cpp algorithms/laplacian_test.cpp algorithms/matching_test.cpp
    algorithms/convcache_test.cpp algorithms/tracks_test.cpp
    apps/align_test.cpp apps/commands_test.cpp apps/hough_test.cpp apps/laplacian_test.cpp
    apps/convcache_test.cpp apps/match_test.cpp apps/reconstruct_test.cpp apps/station_test.cpp
    apps/faults_test.cpp apps/station_page_test.cpp
    bench/array_suite_test.cpp bench/claim_test.cpp bench/compare_test.cpp bench/gate_test.cpp
    bench/peers_test.cpp bench/profile_test.cpp bench/shard_test.cpp
    bench/experiment_test.cpp bench/report_test.cpp bench/run_test.cpp
    fuzz/corpus_test.cpp fuzz/parsers.cpp
    io/feature_file_test.cpp io/file_test.cpp io/hit_file_test.cpp io/onnx_test.cpp
    reference_cpu/alignment_test.cpp reference_cpu/hough_test.cpp reference_cpu/laplacian_test.cpp
    reference_cpu/convcache_test.cpp reference_cpu/matching_test.cpp
    pipelines/recipe_test.cpp pipelines/station_test.cpp pipelines/stereo_test.cpp
    support/browser.cpp support/main.cpp support/service.cpp support/support.cpp
  PRIVATE twinbench::pipelines twinbench::suites GTest::gmock PkgConfig::highway PkgConfig::httplib
    ${TWINBENCH_RAPIDCHECK} opencv_dnn twinbench_onnx)
# The examples, so that they are linted and tested with the rest. ci/package builds them as users do.
set(examples ${PROJECT_SOURCE_DIR}/examples)
twinbench_program(softplus
  SOURCES ${examples}/softplus/main.cpp
  CUDA_SOURCES ${examples}/softplus/softplus.cu
  PRIVATE twinbench::harness)
twinbench_program(laplacian_variant
  SOURCES ${examples}/laplacian-variant/main.cpp
  PRIVATE twinbench::harness twinbench::suites)
add_dependencies(twinbench_tests laplacian_variant planted softplus twinbench)

# Only ci/fuzz builds this, with clang.
twinbench_program(fuzzer SOURCES fuzz/fuzzer.cpp fuzz/parsers.cpp PRIVATE twinbench::bench twinbench::pipelines)
set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# The work is in the libraries; optimising the tests themselves would only lengthen the build.
target_compile_options(planted PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_compile_options(twinbench_tests PRIVATE -O0)

gtest_discover_tests(twinbench_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
