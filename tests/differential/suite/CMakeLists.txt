weft_folder_in_suite(differential)
include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tester)
set(programs "${CMAKE_CURRENT_BINARY_DIR}/programs")
file(GLOB generators CONFIGURE_DEPENDS "${tester}/*.py")
add_custom_command(OUTPUT "${programs}/programs.json"
  COMMAND "${Python_EXECUTABLE}" -B "${tester}" build "${programs}" --weft "${PROJECT_BINARY_DIR}" --seeds 75:275
  DEPENDS ${generators} weft_differential weft_plugin
  COMMENT "Generating random kernels")
add_custom_target(weft_differential_programs DEPENDS "${programs}/programs.json")

set(runner "${CMAKE_CURRENT_BINARY_DIR}/run")
file(GENERATE OUTPUT "${runner}" CONTENT "#!/bin/sh
exec '${Python_EXECUTABLE}' -B '${tester}' run '${programs}' --weft '${PROJECT_BINARY_DIR}' --jobs 1 --seconds 120 \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

weft_add_device_script(differential "${runner}")
add_test(NAME differential.autotuner COMMAND "${runner}" --device cpu --natural --seconds 40)
set_tests_properties(differential.autotuner PROPERTIES TIMEOUT 1800)

# Each transformation must be met. lavapipe gets those for GPUs.
function(add_transformation_test name device seeds)
  list(TRANSFORM ARGN PREPEND --expect= OUTPUT_VARIABLE expected)
  add_test(NAME differential.loops.${name}
           COMMAND "${Python_EXECUTABLE}" -B "${tester}" fuzz --weft "${PROJECT_BINARY_DIR}" --jobs 1
                   --device ${device} --kinds stencils,rows,tallies --seeds ${seeds} ${expected})
endfunction()
set(everywhere "loop interchange" tiling "private tallies" "aggregated atomics" "register blocking"
               "reordered sums" "permuted dimensions")
add_transformation_test(cpu cpu 0:30 ${everywhere} "cache blocking")
add_transformation_test(gpu vulkan 0:25 ${everywhere} "rows read by whole lines" "rows shared by lanes")
