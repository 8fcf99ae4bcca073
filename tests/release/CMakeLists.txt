if(NOT TARGET weft_python)
  add_test(NAME release COMMAND sh -c "echo 'skipped: WEFT_BUILD_PYTHON is off'; exit 77")
  set_tests_properties(release PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

include("${PROJECT_SOURCE_DIR}/tests/support/DeviceTest.cmake")

# Nothing is built here. The target gives the linter the old program's compile commands.
add_library(weft_release_program OBJECT EXCLUDE_FROM_ALL program/main.cpp program/physics.cpp)
target_link_libraries(weft_release_program PRIVATE weft::weft)

set(mpi_headers "")
if(TARGET weft_mpi)
  get_target_property(mpi_headers MPI::MPI_C INTERFACE_INCLUDE_DIRECTORIES)
endif()

# Writes the script `name`, which runs the tests in the files that follow.
function(write_runner name)
  list(JOIN ARGN " " files)
  file(GENERATE OUTPUT "${name}" CONTENT "#!/bin/sh
export PYTHONPATH='${PROJECT_BINARY_DIR}/python' WEFT_BUILD_DIR='${PROJECT_BINARY_DIR}'
export WEFT_CLANG='${CMAKE_CXX_COMPILER}' WEFT_MPI_HEADERS='${mpi_headers}'
export PYTHONPYCACHEPREFIX='${CMAKE_CURRENT_BINARY_DIR}/bytecode'
cd '${CMAKE_CURRENT_SOURCE_DIR}' && exec '${Python_EXECUTABLE}' -m pytest -q -rs -p no:cacheprovider ${files} \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

write_runner(pins test_surface.py test_stored.py)
add_test(NAME release.pins COMMAND "${CMAKE_CURRENT_BINARY_DIR}/pins")
write_runner(old-program test_program.py)
weft_add_device_script(release.program "${CMAKE_CURRENT_BINARY_DIR}/old-program")
