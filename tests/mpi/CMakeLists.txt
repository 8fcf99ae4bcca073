if(NOT TARGET weft::mpi)
  add_test(NAME weft-mpi-tests COMMAND "${CMAKE_COMMAND}" -E echo "skipped: there is no MPI")
  set_tests_properties(weft-mpi-tests PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

weft_add_executable(weft-mpi-tests mpi_test.cpp transport_test.cpp)
target_link_libraries(weft-mpi-tests PRIVATE weft::mpi GTest::gtest)
target_include_directories(weft-mpi-tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(weft-mpi-tests SYSTEM PRIVATE "${WEFT_DOCS_CODE}")
target_compile_options(weft-mpi-tests PRIVATE -O0 -UNDEBUG -Wno-shadow)

# Open MPI's settings let it run as root, and with more ranks than cores.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    WEFT_NUM_THREADS=1)
function(weft_add_mpi_test name ranks output target)
  add_test(NAME ${name} COMMAND "${WEFT_EXPECT_OUTCOME}" succeeds "${output}"
           "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT "${environment}")
endfunction()

add_executable(weft-mpi-parting parting.cpp)
target_link_libraries(weft-mpi-parting PRIVATE weft::mpi)
target_compile_options(weft-mpi-parting PRIVATE -O0)
weft_add_mpi_test(weft-mpi-parting 4 "sent 0 messages" weft-mpi-parting)

add_executable(weft-like-cray-tests like_cray_test.cpp "${PROJECT_SOURCE_DIR}/src/mpi/device_memory.cpp")
target_link_libraries(weft-like-cray-tests PRIVATE MPI::MPI_C weft_contract GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_definitions(weft-like-cray-tests PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
  CRAY_MPICH_VERSION=8 MPIX_GPU_SUPPORT_CUDA=0 MPIX_GPU_SUPPORT_HIP=2)
target_compile_options(weft-like-cray-tests PRIVATE -O0 -Wno-macro-redefined)
set_target_properties(weft-like-cray-tests PROPERTIES ENABLE_EXPORTS ON)
add_test(NAME weft-like-cray-tests COMMAND weft-like-cray-tests)

foreach(ranks IN ITEMS 1 2 4)
  weft_add_mpi_test(weft-mpi-tests.${ranks} ${ranks} PASSED weft-mpi-tests)
  weft_add_mpi_test(weft-mpi-tests.${ranks}.one-thread ${ranks} PASSED weft-mpi-tests --one-thread)
  if(TARGET heat_mpi)
    weft_add_mpi_test(heat_mpi.${ranks} ${ranks} "Mean at the end: 55\\.186342([^0-9]|$)"
                      heat_mpi 200 500)
  endif()
endforeach()

# With `./dev test --with amd`, the ranks get a mock of RCCL on the emulated GPU.
if(TARGET weft_emulated_hip)
  add_library(weft_mock_rccl MODULE EXCLUDE_FROM_ALL mock_rccl.cpp)
  target_link_libraries(weft_mock_rccl PRIVATE MPI::MPI_C weft_contract)
  target_compile_definitions(weft_mock_rccl PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set(folder "${PROJECT_BINARY_DIR}/emulator/rccl")
  set_target_properties(weft_mock_rccl PROPERTIES OUTPUT_NAME rccl SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY "${folder}")
  foreach(ranks IN ITEMS 2 4)
    weft_add_mpi_test(amd.rccl.${ranks} ${ranks} PASSED weft-mpi-tests --nccl
      --gtest_filter=-*SolveAsOneDoes:*ShareOneCoarseLevel:*StageMemory*)
    set_tests_properties(amd.rccl.${ranks} PROPERTIES LABELS with-amd
      FAIL_REGULAR_EXPRESSION "weft emulator:" ENVIRONMENT_MODIFICATION
      "WEFT_DEVICE=set:hip;LD_LIBRARY_PATH=path_list_prepend:${folder}:${folder}/..")
  endforeach()
endif()
