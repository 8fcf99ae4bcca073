# A plain Kokkos project. Only its tests know of Weft.
cmake_minimum_required(VERSION 3.25)
project(on_kokkos CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Kokkos 4.5 REQUIRED)
find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft-kokkos-tests ${sources})
target_link_libraries(weft-kokkos-tests PRIVATE Kokkos::kokkos GTest::gtest)
target_precompile_headers(weft-kokkos-tests PRIVATE support.hpp)

enable_testing()
get_property(root GLOBAL PROPERTY WEFT_ROOT)
set(name kokkos.${KIND})
file(GENERATE OUTPUT devices.cmake CONTENT "\
include([==[${PROJECT_SOURCE_DIR}/../../support/AddTestPerDevice.cmake]==])
weft_add_test_per_device(${name} [==[${root}/bin/weft-test-devices]==]
  [==[$<TARGET_FILE:weft-kokkos-tests>]==] [==[]==] [==[Range.Loops*:Team.Scratch*]==])
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/devices.cmake")

# The routes for GPUs, with vector lanes.
add_test(NAME ${name}.cpu.as-gpu COMMAND weft-kokkos-tests)
set_tests_properties(${name}.cpu.as-gpu PROPERTIES
  ENVIRONMENT "WEFT_DEVICE=cpu;WEFT_CPU_MIMIC=gpu;WEFT_CPU_SUBGROUP_SIZE=8;WEFT_ADAPT=0")

add_test(NAME ${name}.labels COMMAND "${root}/bin/weft" profile -- $<TARGET_FILE:weft-kokkos-tests>
         --gtest_filter=Range.Loops*)
set_tests_properties(${name}.labels PROPERTIES ENVIRONMENT WEFT_DEVICE=cpu
  PASS_REGULAR_EXPRESSION "tagged squares")

# Only atomics that are single instructions become private.
add_test(NAME ${name}.tallies COMMAND weft-kokkos-tests --gtest_filter=*AddRealsToOneCell)
set_tests_properties(${name}.tallies PROPERTIES ENVIRONMENT "WEFT_DEVICE=cpu;WEFT_ADAPT=each;WEFT_LOG=loops"
  PASS_REGULAR_EXPRESSION "real tally[^\n]*private tallies")

add_library(plain STATIC EXCLUDE_FROM_ALL mixed/plain.cpp)
get_target_property(folders Kokkos::kokkoscore INTERFACE_INCLUDE_DIRECTORIES)
list(FILTER folders EXCLUDE REGEX shadow)
target_include_directories(plain PRIVATE ${folders})
target_link_libraries(plain PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
target_compile_features(plain PRIVATE cxx_std_20)
add_executable(mixed EXCLUDE_FROM_ALL mixed/main.cpp)
target_link_libraries(mixed PRIVATE plain Kokkos::kokkos)
if(KIND STREQUAL oldest)
  add_test(NAME kokkos.mixed-objects COMMAND "${CMAKE_COMMAND}" --build . --target mixed)
  set_tests_properties(kokkos.mixed-objects PROPERTIES
    PASS_REGULAR_EXPRESSION "built without Weft's back end:\n  libplain.a.plain.cpp.o.\n")

  add_test(NAME kokkos.old-version COMMAND "${CMAKE_COMMAND}" --fresh -S "${PROJECT_SOURCE_DIR}/old"
           -B old "-DCMAKE_PREFIX_PATH=${root}/lib/weft-kokkos;${PROJECT_SOURCE_DIR}/old")
  set_tests_properties(kokkos.old-version PROPERTIES
    PASS_REGULAR_EXPRESSION "is for Kokkos 4.5 to 5.x, but.*4.4.1")
endif()
