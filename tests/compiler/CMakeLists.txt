add_library(weft_test_records STATIC records.cpp)
target_link_libraries(weft_test_records PUBLIC weft_compiler_core weft_linking weft_tool_support)
target_compile_options(weft_test_records PUBLIC -O0)

add_executable(weft-compiler-tests analysis_test.cpp code_test.cpp host_abi_test.cpp library_test.cpp
               loop_test.cpp pass_test.cpp spirv_pass_test.cpp)
target_link_libraries(weft-compiler-tests PRIVATE weft_test_records weft::weft GTest::gmock
                      GTest::gtest_main)
target_compile_definitions(weft-compiler-tests PRIVATE WEFT_LLVM_TOOLS="${WEFT_LLVM_TOOLS_DIR}"
                           WEFT_COMPILER_LIBRARY="$<TARGET_FILE:weft_compiler>")
add_dependencies(weft-compiler-tests weft_compiler)
weft_compile_kernels(weft-compiler-tests)
# The compiler has only its own processor's back end, and those tests read x86's assembly.
add_test(NAME weft-compiler-tests
         COMMAND weft-compiler-tests $<$<NOT:$<STREQUAL:${WEFT_CPU},X86>>:--gtest_filter=-CpuCode.*>
         COMMAND_EXPAND_LISTS)

# weft_add_device_test runs this on each test program.
add_executable(weft-compile-for-gpus compile_for_gpus.cpp code_checks.cpp)
target_link_libraries(weft-compile-for-gpus PRIVATE weft_test_records "${WEFT_SPIRV_TOOLS}")
