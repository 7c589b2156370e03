cmake_minimum_required(VERSION 3.25)
project(laplacian_variant LANGUAGES CXX)

find_package(twinbench REQUIRED COMPONENTS algorithms)

add_executable(laplacian_variant main.cpp)
target_link_libraries(laplacian_variant PRIVATE twinbench::harness twinbench::suites)
