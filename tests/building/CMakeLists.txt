weft_folder_in_suite(packaging)

add_executable(weft-building-tests cache_test.cpp flags_test.cpp libraries_test.cpp
  linking_test.cpp miscompilation_test.cpp rebuilding_test.cpp refusal_test.cpp stdpar_test.cpp)
target_link_libraries(weft-building-tests PRIVATE weft_contract weft_tool_support GTest::gmock
                      GTest::gtest_main)
target_compile_options(weft-building-tests PRIVATE -O0)
target_compile_definitions(weft-building-tests PRIVATE
  WEFT_LLVM_LIBRARIES="${WEFT_LLVM_LIBRARY_DIR}"
  WEFT_LLVM_TOOLS="${WEFT_LLVM_TOOLS_DIR}")
add_dependencies(weft-building-tests weft_tool)
add_test(NAME weft-building-tests COMMAND weft-building-tests)
set_tests_properties(weft-building-tests PROPERTIES TIMEOUT 900)
