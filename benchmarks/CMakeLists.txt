weft_folder_in_suite(benchmark)

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)

# Weft's side, built as any portable program is: with no -march.
file(GLOB sources CONFIGURE_DEPENDS cases/*.cpp harness/*.cpp)
weft_add_executable(weft-bench main.cpp ${sources})
target_link_libraries(weft-bench PRIVATE weft::sparse weft_tool_support CLI11::CLI11
                      nlohmann_json::nlohmann_json fmt::fmt-header-only ${CMAKE_DL_LIBS})
set_source_files_properties(cases/sparse.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(main.cpp harness/report.cpp cases/python.cpp PROPERTIES COMPILE_OPTIONS -O0)

weft_add_executable(weft_cold_start cold_start.cpp)
set_target_properties(weft_cold_start PROPERTIES OUTPUT_NAME cold-start
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft-bench")
add_dependencies(weft-bench weft_cold_start)

# Apart, since it changes the whole program's heap.
weft_add_executable(weft-stdpar-costs stdpar_costs.cpp)
target_link_libraries(weft-stdpar-costs PRIVATE weft::stdpar)

# The compile-time case builds the first example with the tool.
add_dependencies(weft-bench weft_tool)
configure_file(../examples/twice.cpp "${PROJECT_BINARY_DIR}/share/weft/twice.cpp" COPYONLY)

# Each peer is one file, built by its own compiler into lib/weft-bench/NAME.so.
file(GLOB peer_headers CONFIGURE_DEPENDS peers/*.hpp peers/*.cuh peers/*.csv)
function(weft_add_peer name source compiler)
  set(folder "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft-bench")
  add_custom_command(OUTPUT "${folder}/${name}.so"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND ${compiler} -shared "${CMAKE_CURRENT_SOURCE_DIR}/${source}" ${ARGN}
            -o "${folder}/${name}.so"
    DEPENDS "${source}" ${peer_headers}
    COMMENT "Building the benchmark's peer ${name}" VERBATIM)
  add_custom_target(weft_${name}_peer DEPENDS "${folder}/${name}.so")
  add_dependencies(weft-bench weft_${name}_peer)
endfunction()

# No one compiler or width of vector is best at every loop, so an OpenMP peer has several builds,
# NAME.BUILD.so, which all race. Like Weft, they set no errno and keep the order of sums.
find_program(WEFT_OPENMP_COMPILER NAMES g++ "${CMAKE_CXX_COMPILER}"
             DOC "Builds the benchmark's OpenMP peers, as clang does")
set(gcc "${WEFT_OPENMP_COMPILER}")
set(clang "${CMAKE_CXX_COMPILER}" -Wno-pass-failed)
if(WEFT_CPU STREQUAL X86)
  list(APPEND clang -fveclib=libmvec)
  set(vector_maths -lmvec)
endif()
file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512f LIMIT_COUNT 1)
function(weft_add_openmp_peer name source compiler)
  set(flags ${ARGN} -std=c++20 -O3 -march=native -ffp-contract=fast -fno-math-errno
            -fno-trapping-math -fopenmp -fPIC ${vector_maths})
  weft_add_peer(${name} ${source} ${compiler} ${flags})
  if(has_avx512)
    weft_add_peer(${name}-512 ${source} ${compiler} ${flags} -mprefer-vector-width=512)
  endif()
endfunction()

set(clang_for_suite ${clang} -mllvm "-forceattrs-csv-path=${CMAKE_CURRENT_SOURCE_DIR}/peers/vector_maths.csv")
weft_add_openmp_peer(cpu.gcc peers/openmp.cpp ${gcc})
weft_add_openmp_peer(cpu.clang peers/openmp.cpp ${clang})
weft_add_openmp_peer(suite-cpu.gcc peers/suite_openmp.cpp ${gcc})
weft_add_openmp_peer(suite-cpu.clang peers/suite_openmp.cpp ${clang_for_suite})
# Only with this option does clang vectorise a loop whose body has loops of its own.
weft_add_openmp_peer(suite-cpu.clang-outer peers/suite_openmp.cpp ${clang_for_suite}
                     -mllvm -enable-vplan-native-path)
foreach(app IN ITEMS flow loops melt)
  weft_add_openmp_peer(${app}-cpu.gcc peers/${app}_openmp.cpp ${gcc})
  weft_add_openmp_peer(${app}-cpu.clang peers/${app}_openmp.cpp ${clang})
endforeach()

find_library(WEFT_TBB tbb DOC "For the benchmark's peer in the standard library")
if(WEFT_TBB)
  weft_add_peer(algorithms-cpu peers/algorithms_std.cpp ${gcc} -std=c++20 -O3
                -march=native -fopenmp -fPIC "${WEFT_TBB}")
endif()

set(pocl peers/pocl.cpp "${CMAKE_CXX_COMPILER}" -std=c++20 -O1 -fPIC -idirafter "${WEFT_OPENCL_INCLUDE_DIR}")
weft_add_peer(groups-cpu ${pocl})
weft_add_peer(opencl ${pocl} [[-DWEFT_PEER_BACKEND="opencl"]])
weft_add_peer(groups-opencl ${pocl} [[-DWEFT_PEER_BACKEND="opencl"]])

find_program(WEFT_NVCC nvcc PATHS /usr/local/cuda/bin DOC "Builds the benchmark's CUDA peer")
set(WEFT_NVCC_ARCHITECTURE sm_90 CACHE STRING "The CUDA peer has code for this GPU, and its PTX")
if(WEFT_NVCC)
  set(nvcc "${WEFT_NVCC}" -O3 -std=c++17 -arch=${WEFT_NVCC_ARCHITECTURE} -cudart static
           -Xcompiler -fPIC)
  weft_add_peer(cuda peers/cuda.cu ${nvcc})
  weft_add_peer(suite-cuda peers/suite_cuda.cu ${nvcc})
  weft_add_peer(loops-cuda peers/loops_cuda.cu ${nvcc} -lcublas)
  weft_add_peer(groups-cuda peers/groups_cuda.cu ${nvcc})
  weft_add_peer(streams-cuda peers/streams_cuda.cu ${nvcc})
  weft_add_peer(replay-cuda peers/replay_cuda.cu ${nvcc})
  weft_add_peer(algorithms-cuda peers/algorithms_cuda.cu ${nvcc} --extended-lambda -lcublas)
  weft_add_peer(sparse-cuda peers/sparse_cuda.cu ${nvcc} -lcusparse -lcublas)
  weft_add_peer(flow-cuda peers/flow_cuda.cu ${nvcc})
  weft_add_peer(melt-cuda peers/melt_cuda.cu ${nvcc} --extended-lambda)
endif()

if(TARGET weft_python)
  add_subdirectory(python)
endif()

if(TARGET weft::mpi)
  add_executable(weft-bench-mpi mpi_costs.cpp)
  target_link_libraries(weft-bench-mpi PRIVATE weft::mpi)
  target_compile_options(weft-bench-mpi PRIVATE -O1)

  # Debian's is libpetsc-real-dev.
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_search_module(WEFT_PETSC QUIET IMPORTED_TARGET PETSc petsc)
  endif()
  if(WEFT_PETSC_FOUND)
    add_executable(weft_petsc_peer peers/petsc.c)
    target_link_libraries(weft_petsc_peer PRIVATE PkgConfig::WEFT_PETSC MPI::MPI_C)
    set_target_properties(weft_petsc_peer PROPERTIES OUTPUT_NAME petsc
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft-bench")
    add_dependencies(weft-bench weft_petsc_peer)
  endif()
endif()
