# This stands in for any Kokkos, and passes the version on. It must not find itself again.
set(PACKAGE_VERSION "${PACKAGE_FIND_VERSION}")
if(PACKAGE_FIND_NAME STREQUAL "Kokkos")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  set(PACKAGE_VERSION_EXACT TRUE)
else()
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
