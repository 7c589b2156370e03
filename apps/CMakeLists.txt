# The harness with its commands, so that a program with other suites can offer them too.
twinbench_library(harness HARNESS
  SOURCES
    calibrate.cpp command_line.cpp compare.cpp comparing.cpp gate.cpp harness.cpp list.cpp
    profile.cpp report.cpp reproduce.cpp run.cpp selection.cpp timed_run.cpp verify.cpp
  PUBLIC twinbench::bench CLI11::CLI11)
# Parsing options takes no time to run, but optimising the parser takes a long time to build.
target_compile_options(twinbench_harness PRIVATE -O0)
if(NOT TWINBENCH_ALGORITHMS)
  return()
endif()

twinbench_program(twinbench
  SOURCES
    align.cpp convcache.cpp hough.cpp hough_output.cpp laplacian.cpp main.cpp match.cpp
    match_options.cpp reconstruct.cpp station.cpp
  PRIVATE twinbench::harness twinbench::pipelines twinbench::suites)
target_compile_options(twinbench PRIVATE -O0)
set_source_files_properties(hough_output.cpp PROPERTIES COMPILE_OPTIONS -O2)
