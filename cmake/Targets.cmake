# Warnings and code generation for every target of this project.
function(twinbench_configure target)
  # Designated initialisers leave members at their defaults on purpose.
  set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 raises this falsely inside std::string's operator+.
    list(APPEND warnings -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 13 raises this falsely for any function that takes a temporary and returns a reference.
    list(APPEND warnings -Wno-dangling-reference)
  endif()
  if(TWINBENCH_WARNINGS_AS_ERRORS)
    list(APPEND warnings -Werror)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
  endif()
  list(TRANSFORM warnings PREPEND -Xcompiler= OUTPUT_VARIABLE cuda_warnings)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings};${TWINBENCH_GENCODE};-lineinfo;--expt-relaxed-constexpr>")
endfunction()

# Offers twinbench_<name> to other projects as twinbench::<name>, in the package's `part`.
function(twinbench_export name part)
  add_library(twinbench::${name} ALIAS twinbench_${name})
  set_target_properties(twinbench_${name} PROPERTIES EXPORT_NAME ${name})
  if(TWINBENCH_INSTALL)
    install(TARGETS twinbench_${name} EXPORT twinbench-${part}
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/twinbench)
  endif()
endfunction()

# twinbench_library(name [HARNESS] SOURCES ... CUDA_SOURCES ... NO_CUDA_SOURCES ... PUBLIC ... PRIVATE ...)
# makes the static library twinbench::name. HARNESS marks those that need no algorithm.
function(twinbench_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "HARNESS" "" "SOURCES;CUDA_SOURCES;NO_CUDA_SOURCES;PUBLIC;PRIVATE")
  set(target twinbench_${name})
  if(TWINBENCH_HAS_CUDA)
    add_library(${target} STATIC ${given_SOURCES} ${given_CUDA_SOURCES})
  else()
    add_library(${target} STATIC ${given_SOURCES} ${given_NO_CUDA_SOURCES})
  endif()
  if(given_HARNESS)
    twinbench_export(${name} harness)
  else()
    twinbench_export(${name} algorithms)
  endif()
  target_link_libraries(${target} PUBLIC ${given_PUBLIC} PRIVATE ${given_PRIVATE})
  twinbench_configure(${target})
endfunction()

# A library that a program loads only when it needs it. It lies beside the programs in the build.
function(twinbench_module name source)
  add_library(twinbench_${name} MODULE ${source})
  target_include_directories(twinbench_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(twinbench_${name} PRIVATE ${ARGN})
  set_target_properties(twinbench_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  twinbench_configure(twinbench_${name})
  twinbench_export(${name} algorithms)
endfunction()

function(twinbench_program name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;CUDA_SOURCES;PRIVATE")
  add_executable(${name} ${given_SOURCES} "$<$<BOOL:${TWINBENCH_HAS_CUDA}>:${given_CUDA_SOURCES}>")
  target_link_libraries(${name} PRIVATE ${given_PRIVATE})
  target_link_options(${name} PRIVATE $<HOST_LINK:LINKER:--as-needed>)
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN;${TWINBENCH_PEER_FOLDERS}")
  twinbench_configure(${name})
endfunction()

# For sources whose plain loops the compiler is to vectorise. Without these it keeps square roots and
# comparisons out of such loops.
function(twinbench_vectorise)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS
    "-fno-math-errno;-fno-trapping-math;-ffp-contract=fast")
endfunction()
