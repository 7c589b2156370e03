twinbench_library(bench HARNESS
  SOURCES
    array_suite.cpp bandwidth.cpp check.cpp claim.cpp clocks.cpp datasets.cpp experiment.cpp
    experiment_schema.cpp fresh_process.cpp interleave.cpp join.cpp machine.cpp
    read_claim.cpp results.cpp run_point.cpp runner.cpp sampler.cpp suite.cpp timing.cpp
    verify.cpp worker_process.cpp
    compare/compare.cpp compare/gate.cpp compare/rank_test.cpp compare/summary.cpp
    profile/capture.cpp profile/nsight.cpp
    report/charts.cpp report/claim_verdict.cpp report/claims_view.cpp report/columns.cpp
    report/csv.cpp report/documents.cpp report/figures.cpp report/google_benchmark.cpp
    report/point_view.cpp report/terminal.cpp report/text.cpp report/view.cpp
  CUDA_SOURCES gpu_probes.cu
  NO_CUDA_SOURCES gpu_probes_absent.cpp
  PUBLIC twinbench::files
  PRIVATE benchmark::benchmark)

set(compiler "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(TWINBENCH_HAS_CUDA)
  string(APPEND compiler ", nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
endif()
set_source_files_properties(runner.cpp PROPERTIES
  COMPILE_DEFINITIONS "TWINBENCH_COMPILER=\"${compiler}, $<CONFIG>\"")

add_custom_target(twinbench_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${PROJECT_BINARY_DIR}/commit.txt
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake
  BYPRODUCTS ${PROJECT_BINARY_DIR}/commit.txt)
add_dependencies(twinbench_bench twinbench_commit)

twinbench_embed(twinbench_bench commit ${PROJECT_BINARY_DIR}/commit.txt)
twinbench_embed(twinbench_bench experiment_schema ../experiments/schema/experiment.json)
twinbench_embed(twinbench_bench datasets ../experiments/datasets.json)
twinbench_embed(twinbench_bench report_html report/templates/report.html)
twinbench_embed(twinbench_bench report_css report/templates/report.css)
twinbench_embed(twinbench_bench report_js report/templates/report.js)
twinbench_embed(twinbench_bench report_markdown report/templates/report.md)
twinbench_embed(twinbench_bench chart_js ${TWINBENCH_CHART_JS})
twinbench_embed(twinbench_bench summary_markdown compare/templates/summary.md)
twinbench_embed(twinbench_bench summary_junit compare/templates/junit.xml)
