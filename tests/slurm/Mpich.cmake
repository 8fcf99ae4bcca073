# libweft-mpi and its tests once more for each MPICH that ./dev has installed. They stay out of
# lib/ and bin/, so that no other program finds them.

# Builds the sources of `original` as `copy`, which is linked with `library` in place of its MPI.
function(weft_copy_sources original copy library)
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(sources ${original} SOURCES)
  list(TRANSFORM sources PREPEND "${folder}/" REGEX "[.]cpp$")
  target_sources(${copy} PRIVATE ${sources})
  target_link_libraries(${copy} PUBLIC ${library})
  target_compile_options(${copy} PRIVATE -O0)
  set_target_properties(${copy} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY . LIBRARY_OUTPUT_DIRECTORY .)
  weft_on_demand(${copy})
endfunction()

function(weft_test_on_mpich version)
  set(mpich mpich-${version})
  set(prefix "${PROJECT_SOURCE_DIR}/.cache/${mpich}")
  if(NOT EXISTS "${prefix}/complete")
    weft_skip_cluster_test(${mpich} "MPICH ${version} is not installed")
    return()
  endif()
  add_library(${mpich} INTERFACE)
  target_include_directories(${mpich} SYSTEM INTERFACE "${prefix}/include")
  target_compile_definitions(${mpich} INTERFACE MPICH_SKIP_MPICXX)
  target_link_libraries(${mpich} INTERFACE "${prefix}/lib/libmpi.so")
  # Its own dependencies are found by its run path.
  target_link_options(${mpich} INTERFACE LINKER:--allow-shlib-undefined)

  add_library(weft-${mpich} SHARED)
  weft_copy_sources(weft_mpi weft-${mpich} ${mpich})
  target_link_libraries(weft-${mpich} PUBLIC weft_sparse PRIVATE weft_platform)

  set(tests weft-${mpich}-tests)
  weft_add_executable(${tests})
  weft_copy_sources(weft-mpi-tests ${tests} weft-${mpich})
  target_link_libraries(${tests} PRIVATE GTest::gtest)
  target_include_directories(${tests} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(${tests} SYSTEM PRIVATE "${WEFT_DOCS_CODE}")
  target_compile_options(${tests} PRIVATE -UNDEBUG -Wno-shadow)

  # These keep MPICH's messages on this machine.
  set(passes "${WEFT_EXPECT_OUTCOME}" succeeds PASSED
      env WEFT_NUM_THREADS=1 UCX_TLS=self,sm FI_PROVIDER=tcp FI_TCP_IFACE=lo)
  foreach(ranks IN ITEMS 1 2 4)
    set(run ${passes} "${prefix}/bin/mpiexec" -launcher fork -hosts localhost -n ${ranks}
        $<TARGET_FILE:${tests}>)
    weft_add_cluster_test(${mpich}.${ranks} ${run})
    # That test would skip, and MPICH mixes the ranks' lines, so that the reason could not be read.
    weft_add_cluster_test(${mpich}.${ranks}.one-thread ${run} --one-thread
                          --gtest_filter=-*WhereMpiAllowsThreads)
  endforeach()
  weft_add_cluster_test(slurm.${mpich} ${passes} srun --mpi=pmi2 --ntasks=2 --overcommit
                        $<TARGET_FILE:${tests}>)
endfunction()

weft_test_on_mpich(3.4)
weft_test_on_mpich(5.0)
