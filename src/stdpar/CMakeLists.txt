add_library(weft_stdpar SHARED allocation.cpp freeing.cpp host_cores.cpp shared_heap.cpp warning.cpp)
add_library(weft::stdpar ALIAS weft_stdpar)
target_link_libraries(weft_stdpar PUBLIC weft PRIVATE weft_contract ${CMAKE_DL_LIBS})
# It must not take its own `free` for the library's, or for a fixed one.
target_compile_options(weft_stdpar PRIVATE -fno-builtin -fsemantic-interposition)
weft_shared_library(weft_stdpar weft-stdpar)
target_link_options(weft_stdpar PRIVATE LINKER:-Bno-symbolic)

target_include_directories(weft_stdpar SYSTEM INTERFACE
  "${PROJECT_SOURCE_DIR}/include/weft/stdpar/shadow")
target_link_options(weft_stdpar INTERFACE "${WEFT_STDPAR_WRAPS}")
