find_package(GTest REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/DocsCode.cmake")

# Each folder holds the tests of one part.
file(GLOB parts CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()

# The tests that only run other programs share one precompiled GoogleTest.
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
add_executable(weft-test-headers "${CMAKE_CURRENT_BINARY_DIR}/headers.cpp")
target_link_libraries(weft-test-headers PRIVATE GTest::gmock GTest::gtest_main)
target_compile_options(weft-test-headers PRIVATE -O0)
target_precompile_headers(weft-test-headers PRIVATE ${WEFT_STANDARD_HEADERS} <random> <gmock/gmock.h>)
foreach(part IN ITEMS building check example packaging plugin tool)
  if(TARGET weft-${part}-tests)
    target_precompile_headers(weft-${part}-tests REUSE_FROM weft-test-headers)
  endif()
endforeach()
