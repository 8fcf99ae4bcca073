add_executable(weft-runtime-tests
  lazy_device.cpp arithmetic_test.cpp cluster_test.cpp disk_cache_test.cpp launch_test.cpp ordering_test.cpp parking_test.cpp
  pool_test.cpp transfer_test.cpp)
target_link_libraries(weft-runtime-tests PRIVATE
  weft_runtime weft_runtime_kernels GTest::gtest_main)
weft_compile_kernels(weft-runtime-tests)

# The runtime is linked in, and looks for the compiler beside itself.
set_target_properties(weft-runtime-tests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(weft-runtime-tests weft_compiler)
file(RELATIVE_PATH compiler "${CMAKE_CURRENT_BINARY_DIR}"
     "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libweft-compiler.so")
file(CREATE_LINK "${compiler}" "${CMAKE_CURRENT_BINARY_DIR}/libweft-compiler.so" SYMBOLIC)

add_test(NAME runtime COMMAND weft-runtime-tests)
set_tests_properties(runtime PROPERTIES TIMEOUT 300 ENVIRONMENT WEFT_DEVICE=cpu)

# The random programs again, with the runtime and the drivers under ThreadSanitizer.
set(watched lazy_device.cpp ordering_test.cpp)
foreach(target IN ITEMS weft_runtime weft_runtime_kernels weft_drivers)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  list(TRANSFORM sources PREPEND "${folder}/")
  list(APPEND watched ${sources})
endforeach()
# The GPUs' drivers do not run here, so they come from the library.
list(FILTER watched EXCLUDE REGEX "/drivers/(cuda|cuda_like|hip|opencl|spirv|vulkan)/")
find_package(fmt REQUIRED)
add_executable(weft-race-tests ${watched})
target_link_libraries(weft-race-tests PRIVATE weft_drivers weft_linking weft_profiler fmt::fmt-header-only GTest::gtest_main)
target_compile_options(weft-race-tests PRIVATE -O1 -gline-tables-only -fsanitize=thread)
target_precompile_headers(weft-race-tests PRIVATE ${WEFT_STANDARD_HEADERS})
target_link_options(weft-race-tests PRIVATE -fsanitize=thread)
set_target_properties(weft-race-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
weft_compile_kernels(weft-race-tests)
add_dependencies(weft-race-tests weft_compiler)
add_test(NAME runtime.thread-sanitizer COMMAND weft-race-tests)
set_tests_properties(runtime.thread-sanitizer PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_DEVICE=cpu)
