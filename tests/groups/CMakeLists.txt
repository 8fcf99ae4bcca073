weft_llvm_config(jit_archives --link-static --libfiles mcjit)
separate_arguments(jit_archives UNIX_COMMAND "${jit_archives}")
add_executable(weft-split-tests split_test.cpp random_kernel.cpp fibre_group.cpp)
target_link_libraries(weft-split-tests PRIVATE weft_compiler_core ${jit_archives} GTest::gtest_main)
target_compile_options(weft-split-tests PRIVATE -O0)
add_test(NAME weft-split-tests COMMAND weft-split-tests)

include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

weft_add_executable(weft-group-tests collective_test.cpp divergence_test.cpp fragment_test.cpp
                    sync_test.cpp ../conformance/main.cpp ../conformance/support.cpp)
target_link_libraries(weft-group-tests PRIVATE GTest::gtest)
target_compile_options(weft-group-tests PRIVATE -O0 -UNDEBUG)
target_precompile_headers(weft-group-tests PRIVATE <gtest/gtest.h> <weft/weft.hpp>)
weft_add_device_test(weft-group-tests)

foreach(lanes IN ITEMS 8 32 64)
  add_test(NAME weft-group-tests.cpu.lanes${lanes} COMMAND weft-group-tests)
  add_test(NAME weft-conformance.cpu.lanes${lanes}
           COMMAND weft-conformance --gtest_filter=Barrier.*:GroupReduce.*:Subgroup.*)
  set_tests_properties(weft-group-tests.cpu.lanes${lanes} weft-conformance.cpu.lanes${lanes}
    PROPERTIES TIMEOUT 600 LABELS gpus ENVIRONMENT "WEFT_DEVICE=cpu;WEFT_CPU_SUBGROUP_SIZE=${lanes}")
endforeach()
