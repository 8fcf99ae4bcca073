# Only `./dev with amd` and `./dev test --with amd` build this folder. See docs/emulator.md.
if(NOT WEFT_HIP_HEADERS OR CMAKE_CROSSCOMPILING)
  return()
endif()

weft_llvm_config(archives --link-static --libfiles amdgpudisassembler amdgpudesc amdgpuinfo)
separate_arguments(archives UNIX_COMMAND "${archives}")
weft_llvm_config(system_libraries --link-static --system-libs)
separate_arguments(system_libraries UNIX_COMMAND "${system_libraries}")
list(FILTER system_libraries EXCLUDE REGEX "z3|xml2")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_emulator OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(weft_emulator PUBLIC . ../drivers)
target_link_libraries(weft_emulator PUBLIC weft_contract weft_llvm_headers ${archives} ${system_libraries})
# The host's compiler must round where the opcodes say. Its widest vectors run the lanes.
target_compile_options(weft_emulator PRIVATE -O2 -ffp-contract=off -fno-math-errno -march=native)
set_target_properties(weft_emulator PROPERTIES CXX_VISIBILITY_PRESET hidden)

set(folder "${PROJECT_BINARY_DIR}/emulator")
add_library(weft_emulated_hip MODULE EXCLUDE_FROM_ALL ../drivers/mock_hip.cpp)
target_link_libraries(weft_emulated_hip PRIVATE weft_emulator weft_contract)
target_include_directories(weft_emulated_hip SYSTEM PRIVATE "${WEFT_HIP_HEADERS}")
target_compile_definitions(weft_emulated_hip PRIVATE __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
# Its LLVM is hidden from the others in the process.
target_link_options(weft_emulated_hip PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:-z,defs LINKER:-z,nodelete)
set_target_properties(weft_emulated_hip PROPERTIES OUTPUT_NAME amdhip64 LIBRARY_OUTPUT_DIRECTORY "${folder}")

add_library(weft_mock_hipblas MODULE EXCLUDE_FROM_ALL ../drivers/mock_hipblas.cpp)
set_target_properties(weft_mock_hipblas PROPERTIES
  OUTPUT_NAME hipblas SUFFIX .so.2 LIBRARY_OUTPUT_DIRECTORY "${folder}")
add_dependencies(weft_emulated_hip weft_mock_hipblas)

file(GLOB sources CONFIGURE_DEPENDS tests/*.cpp)
add_executable(weft-emulator-tests EXCLUDE_FROM_ALL ${sources})
target_link_libraries(weft-emulator-tests PRIVATE weft_emulator GTest::gmock GTest::gtest_main)
target_compile_options(weft-emulator-tests PRIVATE -O0)
target_compile_definitions(weft-emulator-tests PRIVATE "WEFT_CLANG=\"${CMAKE_CXX_COMPILER}\"")
add_test(NAME amd.emulator COMMAND weft-emulator-tests)
set_tests_properties(amd.emulator PROPERTIES LABELS with-amd TIMEOUT 600)

# Adds the test amd.GPU.NAME, which runs the command in the further arguments.
function(add_emulated_test label gpu name)
  add_test(NAME amd.${gpu}.${name} COMMAND ${ARGN})
  set_tests_properties(amd.${gpu}.${name} PROPERTIES LABELS ${label} TIMEOUT 3600
    ENVIRONMENT "WEFT_DEVICE=hip;WEFT_EMULATOR_GPU=${gpu}"
    ENVIRONMENT_MODIFICATION "LD_LIBRARY_PATH=path_list_prepend:${folder}"
    # A test that expects a refusal would take the emulator's for one.
    FAIL_REGULAR_EXPRESSION "weft emulator:")
endfunction()

# Each GPU runs the tests that its filter names. The thorough run adds the rest.
function(add_emulated_suite name program)
  cmake_parse_arguments(PARSE_ARGV 2 filter "" "gfx942;gfx90a" "")
  foreach(gpu IN ITEMS gfx942 gfx90a)
    if(filter_${gpu})
      add_emulated_test(with-amd ${gpu} ${name} ${program} --gtest_filter=${filter_${gpu}})
    endif()
    if(NOT filter_${gpu} STREQUAL "*")
      add_emulated_test(with-amd-thorough ${gpu} ${name}.all ${program})
    endif()
  endforeach()
endfunction()

# These take billions of indices, or a time that depends on the machine's load.
set(filter "-*FiveBillion*:ForEach.NothingWraps*:Adaptation.*Earn*")
add_emulated_suite(conformance weft-conformance gfx942 ${filter} gfx90a ${filter}:Adaptation.*:Memory.*)
add_emulated_suite(groups weft-group-tests gfx942 "*" gfx90a "*")
add_emulated_suite(algorithms weft-algorithm-tests
  gfx942 "-Npy.*:*Large*:Matmul.TakesOther*:*Comparator*:AScansOperator.*" gfx90a "Histogram.*:Argsort.*:*ToTheBlas")
add_emulated_suite(maths weft-maths-tests gfx942 "*")
add_emulated_suite(sparse weft-sparse-tests gfx942 "Product.*:Solver.Converges*:Solver.WorksInFloat*")

foreach(gpu IN ITEMS gfx942 gfx90a)
  add_emulated_test(with-amd ${gpu} selftest weft_tool selftest --device hip)
endforeach()

if(TARGET weft_python)
  set(fuzz "${Python_EXECUTABLE}" -B "${PROJECT_SOURCE_DIR}/tests/differential" fuzz
           --weft "${PROJECT_BINARY_DIR}" --device hip --jobs 1)
  add_emulated_test(with-amd gfx942 differential ${fuzz} --seeds 0:20)
  add_emulated_test(with-amd gfx90a differential ${fuzz} --seeds 56:76)
  add_emulated_test(with-amd-thorough gfx942 differential.all ${fuzz} --seeds 76:276)
  add_emulated_test(with-amd-thorough gfx90a differential.all ${fuzz} --seeds 276:476)
endif()
