option(WEFT_WITH_MPI "Build libweft-mpi, if there is an MPI" ON)
if(WEFT_WITH_MPI)
  find_package(MPI 3.0 COMPONENTS C GLOBAL)
endif()
if(NOT WEFT_WITH_MPI OR NOT MPI_C_FOUND)
  message(STATUS "libweft-mpi will not be built")
  return()
endif()

# The only files here with kernels, and so the only ones that the plugin has to see.
add_library(weft_mpi_kernels OBJECT halo_copies.cpp ordered_keys.cpp)
target_link_libraries(weft_mpi_kernels PRIVATE weft weft_platform)
target_compile_options(weft_mpi_kernels PRIVATE -O2)
weft_compile_kernels(weft_mpi_kernels)

add_library(weft_mpi SHARED channel.cpp comm.cpp csr.cpp device_memory.cpp domain.cpp engine.cpp
  exchange.cpp group.cpp nccl_api.cpp nccl_communicator.cpp nccl_exchange.cpp nccl_reduction.cpp
  nccl_route.cpp packing.cpp staging.cpp team.cpp transport.cpp $<TARGET_OBJECTS:weft_mpi_kernels>)
add_library(weft::mpi ALIAS weft_mpi)
target_link_libraries(weft_mpi PUBLIC weft_sparse MPI::MPI_C PRIVATE weft_platform ${CMAKE_DL_LIBS})
target_compile_definitions(weft_mpi PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_precompile_headers(weft_mpi PRIVATE <weft/algorithm/reduce.hpp> <weft/copy.hpp> <chrono>
  <condition_variable> <ranges> <thread>)
target_compile_options(weft_mpi PRIVATE -O1)

weft_shared_library(weft_mpi weft-mpi)
