find_package(GTest REQUIRED)
include("${PROJECT_SOURCE_DIR}/cmake/DocsCode.cmake")

# Each folder holds the tests of one part.
file(GLOB parts CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(part IN LISTS parts)
  get_filename_component(folder "${part}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
