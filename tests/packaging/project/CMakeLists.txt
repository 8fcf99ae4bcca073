# A project that is configured with g++ or mpicxx, and has a little of all that real ones do.
cmake_minimum_required(VERSION 3.25)
project(sample CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_compile_options(-Wall -Werror -Wduplicated-cond -fipa-pta -fno-tree-loop-vectorize)
find_package(OpenMP REQUIRED)
find_package(weft 0.1 REQUIRED)

add_library(host STATIC host.cpp)
target_link_libraries(host PRIVATE OpenMP::OpenMP_CXX weft::weft)
set_target_properties(host PROPERTIES WEFT_KERNELS OFF)

add_library(physics SHARED physics.cpp)
set_target_properties(physics PROPERTIES WEFT_KERNELS ON)

add_library(solver STATIC solver.cpp)
target_link_libraries(solver PRIVATE OpenMP::OpenMP_CXX physics $<BUILD_INTERFACE:weft::weft>)
target_precompile_headers(solver PRIVATE settings.hpp <weft/for_each.hpp>)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE OpenMP::OpenMP_CXX host solver)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(native STATIC native.cu)
  target_link_libraries(native PRIVATE weft::weft)
  set_target_properties(native PROPERTIES COMPILE_OPTIONS -std=c++20 INTERPROCEDURAL_OPTIMIZATION OFF)
  target_link_libraries(app PRIVATE native)
  target_compile_definitions(app PRIVATE WITH_CUDA)
endif()
