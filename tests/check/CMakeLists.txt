include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

weft_add_executable(weft-faulty faulty.cpp)
target_include_directories(weft-faulty SYSTEM PRIVATE "${WEFT_DOCS_CODE}")
target_compile_options(weft-faulty PRIVATE -O0)

add_executable(weft-check-tests check_test.cpp)
target_link_libraries(weft-check-tests PRIVATE weft_tool_support GTest::gmock GTest::gtest_main)
target_compile_options(weft-check-tests PRIVATE -O0)
add_dependencies(weft-check-tests weft-faulty weft_tool)
weft_add_device_test(weft-check-tests ON_SOFTWARE "Indices.*")

# What is known to be right gives no finding. It runs on the CPU, where every check is made.
function(weft_add_clean_run name setting)
  add_test(NAME check.${name} COMMAND weft_tool check -- ${ARGN})
  set_tests_properties(check.${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "WEFT_DEVICE=cpu;${setting}")
endfunction()

weft_add_clean_run(selftest "" $<TARGET_FILE:weft_tool> selftest --device cpu)
if(WEFT_BUILD_EXAMPLES)
  weft_add_clean_run(twice "" $<TARGET_FILE:twice>)
  weft_add_clean_run(heat "" $<TARGET_FILE:heat> --size 200 --steps 50 --output heat.png)
  weft_add_clean_run(heat_split "" $<TARGET_FILE:heat_split> 200 50 70)
endif()
weft_add_clean_run(algorithms "" $<TARGET_FILE:weft-faulty> algorithms)
weft_add_clean_run(algorithms.as-gpu WEFT_CPU_MIMIC=gpu $<TARGET_FILE:weft-faulty> algorithms)

# With AVX-512, the checks in this kernel lead LLVM's SLP vectoriser to a fault that Weft avoids.
add_test(NAME check.same-results COMMAND weft-group-tests --gtest_filter=SharedLoop.*)
set_tests_properties(check.same-results PROPERTIES ENVIRONMENT "WEFT_DEVICE=cpu;WEFT_CHECK=bounds")
