# `./dev test --with kokkos` builds project/ as a user would. This only tells clang-tidy how.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS project/*.cpp)
add_library(weft_kokkos_for_lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(weft_kokkos_for_lint PRIVATE weft::weft GTest::gtest)
target_include_directories(weft_kokkos_for_lint PRIVATE
  "${PROJECT_SOURCE_DIR}/include/weft/kokkos/shadow")
target_include_directories(weft_kokkos_for_lint SYSTEM PRIVATE
  "${PROJECT_SOURCE_DIR}/.cache/kokkos/oldest/usr/include/kokkos")
