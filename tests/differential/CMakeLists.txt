# Generated programs link this, so that each holds only its kernels.
file(GLOB sources CONFIGURE_DEPENDS harness/*.cpp)
add_library(weft_differential SHARED ${sources})
target_link_libraries(weft_differential PRIVATE weft::weft)
weft_compile_kernels(weft_differential)
# A fortified longjmp refuses to switch stacks.
target_compile_options(weft_differential PRIVATE -O1 -U_FORTIFY_SOURCE)
set_target_properties(weft_differential PROPERTIES
  OUTPUT_NAME weft-differential UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(weft_differential weft_tool weft_plugin weft_compiler)

# Never built. It puts the sources in compile_commands.json, for editors and clang-tidy.
add_library(weft_differential_sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(weft_differential_sources PRIVATE weft::weft)

if(NOT TARGET weft_python)
  add_test(NAME differential COMMAND sh -c "echo 'skipped: WEFT_BUILD_PYTHON is off'; exit 77")
  set_tests_properties(differential PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

add_test(NAME differential.sample
         COMMAND "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}" fuzz --weft "${PROJECT_BINARY_DIR}"
                 --device cpu --jobs 1 --seeds 0:6 --kinds members,tables,pointers,zeros,sequence,chains)
add_test(NAME differential.self-test WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
         COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -p no:cacheprovider test_tester.py)
set_tests_properties(differential.self-test PROPERTIES
  TIMEOUT 900 LABELS differential ENVIRONMENT "WEFT_BUILD_DIR=${PROJECT_BINARY_DIR}")
add_subdirectory(suite)
