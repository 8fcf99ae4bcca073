weft_folder_in_suite(sanitizers)
include("${PROJECT_SOURCE_DIR}/tests/support/SanitizedRuntime.cmake")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(sanitizer IN ITEMS address thread)
  set(target weft-soak-${sanitizer})
  add_executable(${target} ${sources} ../runtime/lazy_device.cpp)
  weft_link_runtime_into(${target} weft_runtime_${sanitizer})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME soak.${sanitizer} COMMAND ${target})
  set_tests_properties(soak.${sanitizer} PROPERTIES TIMEOUT 7200 ENVIRONMENT WEFT_NUM_THREADS=3)
  # Two rounds are too few for a chain to earn its code.
  add_test(NAME soak.fused.${sanitizer} COMMAND "${WEFT_EXPECT_OUTCOME}" succeeds "weft: fused" $<TARGET_FILE:${target}>)
  set_tests_properties(soak.fused.${sanitizer} PROPERTIES TIMEOUT 7200
                       ENVIRONMENT "WEFT_NUM_THREADS=3;WEFT_ADAPT=eager;WEFT_LOG=fusion")

  set(target weft-interrupted-${sanitizer})
  add_executable(${target} ../process/interrupted.cpp)
  weft_link_runtime_into(${target} weft_runtime_${sanitizer})
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(${target} weft-interruption-tests)
  add_test(NAME soak.interruptions.${sanitizer} COMMAND weft-interruption-tests --gtest_random_seed=2
           $<TARGET_FILE:${target}> $<TARGET_FILE:weft_unloaded>)
  set_tests_properties(soak.interruptions.${sanitizer} PROPERTIES TIMEOUT 900 ENVIRONMENT WEFT_DEVICE=cpu)
endforeach()

# The soak does notice each kind of fault.
function(weft_add_planted_fault fault sanitizer finding)
  add_test(NAME soak.finds-${fault} COMMAND "${WEFT_EXPECT_OUTCOME}" fails "${finding}"
           $<TARGET_FILE:weft-soak-${sanitizer}> ${fault})
  set_tests_properties(soak.finds-${fault} PROPERTIES TIMEOUT 300)
endfunction()
weft_add_planted_fault(wrong-result address "soak failed.*element")
weft_add_planted_fault(held-array address "soak failed.*bytes are still in use")
weft_add_planted_fault(leak address "LeakSanitizer: detected memory leaks")
weft_add_planted_fault(race thread "ThreadSanitizer: data race")
weft_add_planted_fault(hang thread "soak failed.*no progress")

# The runtime's random programs again, under ThreadSanitizer.
add_executable(weft-race-tests ../runtime/lazy_device.cpp ../runtime/background_test.cpp
               ../runtime/ordering_test.cpp)
target_link_libraries(weft-race-tests PRIVATE GTest::gtest_main)
weft_link_runtime_into(weft-race-tests weft_runtime_thread)
set_target_properties(weft-race-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME runtime.thread-sanitizer COMMAND weft-race-tests)
set_tests_properties(runtime.thread-sanitizer PROPERTIES TIMEOUT 600 ENVIRONMENT WEFT_DEVICE=cpu)

# Never built. It puts the sources in compile_commands.json, for editors and clang-tidy.
add_library(weft_soak_sources OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(weft_soak_sources PRIVATE weft_drivers)
