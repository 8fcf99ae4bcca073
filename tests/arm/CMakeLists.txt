# The tests of the cross build for Arm that tools/dev/platforms/arm.sh makes.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(weft-compare-plans EXCLUDE_FROM_ALL compare_plans.cpp)
  target_link_libraries(weft-compare-plans PRIVATE weft_test_records)
  return()
elseif(NOT WEFT_QEMU_STATIC)
  return()
endif()

get_filename_component(native "${WEFT_HOST_PLUGIN}/../../bin" ABSOLUTE)
set(bin "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
set(selftest "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft-selftest")

# The machines that qemu stands in for. The first lacks Armv8.1's atomics, and the second has
# vectors of 256 bits. The third has SVE2, as Grace has.
set(neon "QEMU_CPU=cortex-a72" "${CMAKE_CROSSCOMPILING_EMULATOR}")
set(sve "QEMU_CPU=neoverse-v1" "${CMAKE_CROSSCOMPILING_EMULATOR}")
set(sve2 "QEMU_CPU=neoverse-n2" "${CMAKE_CROSSCOMPILING_EMULATOR}")
set(64k "QEMU_CPU=cortex-a72" "${WEFT_QEMU_STATIC}" -p 65536)
set(here "")

# Takes "short" or "thorough", the test's name, one of those machines, and a command.
function(add_arm_test part name machine)
  add_test(NAME arm.${name} COMMAND "${CMAKE_COMMAND}" -E env WEFT_DEVICE=cpu ${${machine}} ${ARGN})
  string(REPLACE "-short" "" label with-arm-${part})
  set_tests_properties(arm.${name} PROPERTIES LABELS ${label} TIMEOUT 3600)
endfunction()

add_custom_target(weft_with_arm)
add_dependencies(weft_with_arm weft-selftest weft-conformance weft-group-tests)
add_custom_target(weft_with_arm_thorough)
add_dependencies(weft_with_arm_thorough weft_with_arm weft-compiler-tests weft-maths-tests)

foreach(machine IN ITEMS neon sve 64k)
  add_arm_test(short selftest.${machine} ${machine} "${selftest}")
endforeach()

# qemu fails when the child of a fork starts a thread. The rest would take too long.
set(unaffordable Fork.TheChildWorks* LargeArrays.* ForEach.NothingWraps* Ordering.Threads*
                 *TenThousand* Adaptation.* LongKernel.*)
list(JOIN unaffordable : unaffordable)
set(conformance "${bin}/weft-conformance")
add_arm_test(short conformance.neon neon "${conformance}"
  --gtest_filter=Atomics.*:Barrier.*:Captures.*:ForEach.*:Graph.*:HostValues.*:KernelError.*:Language.*:Library.*:Printf.*:Stream.*:Subgroup.*:Sum.*-${unaffordable})
add_arm_test(short conformance.sve2 sve2 "${conformance}" --gtest_filter=TunedPath.*)
add_arm_test(short conformance.64k 64k "${conformance}"
  --gtest_filter=Array.*:Borrow.*:Map.*:Refusal.APointerToAnObjectThatIs*)
add_arm_test(short groups.neon neon "${bin}/weft-group-tests")
set_tests_properties(arm.groups.neon PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=3;GTEST_SHARD_INDEX=0")
set_tests_properties(arm.conformance.neon PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
add_arm_test(thorough groups.neon.all neon "${bin}/weft-group-tests")
add_arm_test(thorough conformance.neon.all neon "${conformance}" --gtest_filter=-${unaffordable})
add_arm_test(thorough groups.sve sve "${bin}/weft-group-tests")
add_arm_test(thorough maths neon "${bin}/weft-maths-tests"
  --gtest_filter=Complex*:Flags.*:Random.*:Real*Minus*:Real*Rounding*:Real*Variant*:Strings.*:Vectors.*)
add_arm_test(thorough compiler sve "${bin}/weft-compiler-tests" --gtest_filter=-CpuCode.*:Library.*)
if(TARGET weft_python)
  add_dependencies(weft_with_arm_thorough weft_python)
  add_arm_test(thorough python neon "${PROJECT_BINARY_DIR}/tests/python/pytest" test_groups.py
    test_kernels.py)
endif()

# The records' triple decides what the compiler does, so the native one serves, many times faster.
find_program(WEFT_PTXAS ptxas PATHS /usr/local/cuda/bin "${PROJECT_SOURCE_DIR}/.cache/ptxas/nvidia/cu13/bin")
set(ptxas "")
if(WEFT_PTXAS)
  set(ptxas --ptxas "${WEFT_PTXAS}")
endif()
add_arm_test(short groups.compile here "${native}/weft-compile-for-gpus" "${bin}/weft-group-tests" in-turn
  ${ptxas})
add_arm_test(thorough conformance.compile here "${native}/weft-compile-for-gpus" "${conformance}" in-turn
  ${ptxas} --refusals "${PROJECT_SOURCE_DIR}/tests/conformance/expected_refusals.txt")
add_arm_test(short conformance.plans here "${native}/weft-compare-plans" "${native}/weft-conformance"
  "${conformance}")
add_arm_test(thorough maths.compile here "${native}/weft-compile-for-gpus" "${bin}/weft-maths-tests"
  in-turn ${ptxas})

# The longest start first.
set_tests_properties(arm.conformance.neon arm.conformance.neon.all arm.groups.neon PROPERTIES COST 1000)
