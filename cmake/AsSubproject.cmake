# Weft under add_subdirectory or FetchContent. It is built as a project of its own, by clang and
# with its own flags, whatever the enclosing project uses. That build then serves as a package.
set(WEFT_BUILD_TYPE Release CACHE STRING "The build type of Weft itself")
set(weft_folder "${CMAKE_CURRENT_BINARY_DIR}/build")

if(NOT WEFT_CLANG)
  find_program(WEFT_CLANG NAMES $ENV{WEFT_CLANG} clang++-${WEFT_LLVM_MAJOR} clang++
               DOC "The clang++ for Weft, and for targets that link it")
endif()
if(NOT WEFT_CLANG)
  message(FATAL_ERROR "weft: it is built by clang ${WEFT_LLVM_MAJOR}, which is not on PATH. \
This installs all that it needs:\n  ${CMAKE_CURRENT_SOURCE_DIR}/dev setup\n")
endif()
string(REGEX REPLACE "clang\\+\\+([^/]*)$" "clang\\1" weft_cc "${WEFT_CLANG}")
string(REPLACE " Multi-Config" "" weft_generator "${CMAKE_GENERATOR}")

execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CFLAGS --unset=CXXFLAGS --unset=LDFLAGS
          --unset=CMAKE_TOOLCHAIN_FILE
          "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${weft_folder}"
          -G "${weft_generator}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
          "-DCMAKE_CXX_COMPILER=${WEFT_CLANG}" "-DCMAKE_C_COMPILER=${weft_cc}"
          "-DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}"
          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" "-DCMAKE_BUILD_TYPE=${WEFT_BUILD_TYPE}"
          -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF -DWEFT_BUILD_BENCHMARKS=OFF
          ${WEFT_CMAKE_OPTIONS}
  RESULT_VARIABLE weft_failed OUTPUT_QUIET ERROR_VARIABLE weft_errors)
if(weft_failed)
  message(FATAL_ERROR "${weft_errors}\nweft: it could not be configured, for the reason above. \
This installs all that it needs:\n  ${CMAKE_CURRENT_SOURCE_DIR}/dev setup\n")
endif()

include(ProcessorCount)
ProcessorCount(weft_jobs)
if(NOT "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}" STREQUAL "")
  set(weft_jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
endif()
set(weft_products libweft.so libweft-sparse.so libweft-stdpar.so libweft-mpi.so)
list(TRANSFORM weft_products APPEND ".${WEFT_VERSION}")
list(APPEND weft_products libweft-plugin.so)
list(TRANSFORM weft_products PREPEND "${weft_folder}/lib/")
set(weft_building "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS
    "${CMAKE_COMMAND}" --build "${weft_folder}" --parallel ${weft_jobs} --target)
add_custom_target(weft_build COMMAND ${weft_building} weft_installed_for_cxx
  BYPRODUCTS ${weft_products} "${weft_folder}/bin/weft"
  COMMENT "Building Weft" USES_TERMINAL VERBATIM)
add_custom_target(weft_build_c COMMAND ${weft_building} weft_c
  BYPRODUCTS "${weft_folder}/lib/libweft-c.so.${WEFT_VERSION}"
  COMMENT "Building Weft's C library" USES_TERMINAL VERBATIM)
add_dependencies(weft_build_c weft_build)

include("${weft_folder}/lib/cmake/weft/weftConfig.cmake")
add_dependencies(weft::weft weft_build)
add_dependencies(weft::tool weft_build)
add_dependencies(weft::c weft_build_c)

foreach(weft_component IN ITEMS runtime mpi)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [==[${CMAKE_COMMAND}]==]
    --install [==[${weft_folder}]==] --component ${weft_component} --prefix \"\${CMAKE_INSTALL_PREFIX}\")")
endforeach()
