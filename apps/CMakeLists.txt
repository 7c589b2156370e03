# The harness's commands are a library, so that a program with other suites can offer them too.
twinbench_library(commands
  SOURCES command_line.cpp list.cpp report.cpp run.cpp selection.cpp verify.cpp
  PUBLIC twinbench::harness CLI11::CLI11)

twinbench_program(twinbench
  SOURCES align.cpp convcache.cpp hough.cpp hough_output.cpp laplacian.cpp main.cpp match.cpp
  PRIVATE twinbench::commands twinbench::pipelines twinbench::suites)

# Parsing options takes no time to run, but optimising the parser takes a long time to build.
target_compile_options(twinbench_commands PRIVATE -O0)
target_compile_options(twinbench PRIVATE -O0)
set_source_files_properties(hough_output.cpp PROPERTIES COMPILE_OPTIONS -O2)
