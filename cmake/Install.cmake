# What an installation holds. Its parts find each other by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)

set(WEFT_SPARSE_IF_NEEDED "")
if(TARGET weft_sparse)
  set(WEFT_SPARSE_IF_NEEDED "-Wl,--push-state,--as-needed,-lweft-sparse,--pop-state")
endif()
set(WEFT_HAS_MPI FALSE)
if(TARGET weft_mpi)
  set(WEFT_HAS_MPI TRUE)
endif()

# These go to the build folder first, which then serves as an installation too.
configure_file(cmake/package/weftConfig.cmake.in lib/cmake/weft/weftConfig.cmake @ONLY)
configure_file(cmake/package/weftChecks.cmake lib/cmake/weft/ COPYONLY)
configure_file(cmake/package/weftRouting.cmake lib/cmake/weft/ COPYONLY)
foreach(file IN ITEMS KokkosConfig.cmake KokkosConfigVersion.cmake check-objects.sh)
  configure_file(cmake/package/kokkos/${file} lib/weft-kokkos/${file} COPYONLY)
endforeach()
write_basic_package_version_file(lib/cmake/weft/weftConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/package/weft.pc.in lib/pkgconfig/weft.pc @ONLY)
configure_file(cmake/package/weft-host.pc.in lib/pkgconfig/weft-host.pc @ONLY)
configure_file(cmake/package/weft-c.pc.in lib/pkgconfig/weft-c.pc @ONLY)

# A project that embeds Weft builds the C library only if it links it.
add_custom_target(weft_installed_for_cxx)
add_dependencies(weft_installed_for_cxx weft_tool)
add_custom_target(weft_installed)
add_dependencies(weft_installed weft_installed_for_cxx weft_c)

function(weft_install component)
  foreach(target IN LISTS ARGN)
    if(TARGET ${target})
      add_dependencies(weft_installed_for_cxx ${target})
      install(TARGETS ${target} RUNTIME DESTINATION lib COMPONENT ${component}
              LIBRARY DESTINATION lib COMPONENT ${component} NAMELINK_COMPONENT ${link_component})
    endif()
  endforeach()
endfunction()

# All that a finished program needs, and the commands that need no clang.
set(link_component development)
weft_install(runtime weft weft_compiler weft_probe weft_sparse weft_stdpar weft-selftest weft-solve)
install(TARGETS weft_c
        LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT development OPTIONAL)
install(TARGETS weft_tool RUNTIME DESTINATION bin COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/weft COMPONENT runtime)

weft_install(development weft_plugin)
install(DIRECTORY include/weft DESTINATION include COMPONENT development)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/cmake" "${PROJECT_BINARY_DIR}/lib/pkgconfig"
                  "${PROJECT_BINARY_DIR}/lib/weft-kokkos"
        DESTINATION lib COMPONENT development)
install(FILES "${PROJECT_BINARY_DIR}/bin/weft-c++" DESTINATION bin COMPONENT development)
install(DIRECTORY docs examples DESTINATION share/doc/weft COMPONENT development
        PATTERN CMakeLists.txt EXCLUDE)
install(FILES README.md DESTINATION share/doc/weft COMPONENT development)

# Apart, since it brings one MPI with it.
set(link_component mpi)
weft_install(mpi weft_mpi)
