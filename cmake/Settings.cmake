if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang"
   OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${WEFT_LLVM_MAJOR}\\.")
  message(FATAL_ERROR
    "Weft is built with clang ${WEFT_LLVM_MAJOR}, but the compiler is ${CMAKE_CXX_COMPILER_ID} "
    "${CMAKE_CXX_COMPILER_VERSION}. Run ./dev setup, then configure an empty folder with "
    "-DCMAKE_CXX_COMPILER=clang++-${WEFT_LLVM_MAJOR}.")
endif()

# LLVM's name for the back end of the processor that Weft will run on.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(WEFT_CPU X86)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(WEFT_CPU AArch64)
else()
  message(FATAL_ERROR "Weft runs on x86_64 and aarch64, but this is ${CMAKE_SYSTEM_PROCESSOR}.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build folder is laid out like an installation, and can be moved.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# How GCC's options start that clang lacks, and that change nothing but speed or diagnostics.
file(STRINGS "${PROJECT_SOURCE_DIR}/cmake/package/gcc-only-flags.txt" WEFT_GCC_ONLY_FLAGS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/package/gcc-only-flags.txt)

# What sends a program's own allocations to libweft-stdpar.
set(WEFT_STDPAR_WRAPS "-Wl")
foreach(symbol IN ITEMS malloc calloc realloc aligned_alloc memalign posix_memalign)
  string(APPEND WEFT_STDPAR_WRAPS ",--wrap=${symbol}")
endforeach()
foreach(form IN ITEMS "" RKSt9nothrow_t St11align_val_t St11align_val_tRKSt9nothrow_t)
  string(APPEND WEFT_STDPAR_WRAPS ",--wrap=_Znwm${form},--wrap=_Znam${form}")
endforeach()

# To precompile: parsing these is most of the time for a small file, for clang-tidy too.
set(WEFT_STANDARD_HEADERS <algorithm> <atomic> <chrono> <condition_variable> <deque> <filesystem>
  <fstream> <functional> <list> <map> <memory> <mutex> <optional> <set> <span> <sstream> <thread>
  <variant> <vector>)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-designated-field-initializers)
add_link_options(-fuse-ld=lld LINKER:--as-needed)

# A library that users link. It exports what its folder's exports.map lists, and is never unloaded,
# since its threads, exit handlers and kernels outlive any dlclose.
function(weft_shared_library target name)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-Bsymbolic-functions LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS "${exports}")
endfunction()
