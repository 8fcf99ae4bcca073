# Header-only, and the bottom of the stack: support/ and contract/.
add_library(weft_contract INTERFACE)
target_include_directories(weft_contract INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")

add_subdirectory(plugin)
add_subdirectory(compiler)
add_subdirectory(cache)
add_subdirectory(linking)
add_subdirectory(drivers)
add_subdirectory(profiler)
add_subdirectory(runtime)
add_subdirectory(sparse)
add_subdirectory(mpi)
