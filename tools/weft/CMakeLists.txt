find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)

# What the subcommands, their tests and the benchmark share.
add_library(weft_tool_support STATIC
  support/compiler_arguments.cpp support/installation.cpp support/launcher.cpp support/process.cpp)
target_include_directories(weft_tool_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_tool_support PRIVATE weft_contract)
set_source_files_properties(support/installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "WEFT_CLANG=\"${CMAKE_CXX_COMPILER}\";WEFT_CLANG_MAJOR=\"${WEFT_LLVM_MAJOR}\"")
list(JOIN WEFT_GCC_ONLY_FLAGS " " gcc_only_flags)
set_source_files_properties(support/compiler_arguments.cpp PROPERTIES COMPILE_DEFINITIONS
  "WEFT_GCC_ONLY_FLAGS=\"${gcc_only_flags}\";WEFT_STDPAR_WRAPS=\"${WEFT_STDPAR_WRAPS}\"")

add_executable(weft_tool main.cpp cache.cpp check.cpp compiling.cpp cxx.cpp devices.cpp inspect.cpp listings.cpp
  opt.cpp precompile.cpp profile.cpp run.cpp selftest.cpp solve.cpp support/program.cpp
  "${PROJECT_SOURCE_DIR}/src/runtime/jit/compiler_library.cpp")
find_library(WEFT_SPIRV_TOOLS NAMES SPIRV-Tools SPIRV-Tools-shared REQUIRED)
target_link_libraries(weft_tool PRIVATE weft_linking "${WEFT_SPIRV_TOOLS}" ${CMAKE_DL_LIBS})
set_target_properties(weft_tool PROPERTIES OUTPUT_NAME weft)
target_link_libraries(weft_tool PRIVATE weft_tool_support weft::weft CLI11::CLI11
                      nlohmann_json::nlohmann_json fmt::fmt-header-only)
add_dependencies(weft_tool weft_plugin weft_compiler)
# Nothing here is hot, and optimising the parsers is most of their build time.
target_compile_options(weft_tool PRIVATE -O0)
target_compile_definitions(weft_tool PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
add_subdirectory(profile)

file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
file(CREATE_LINK weft "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weft-c++" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
