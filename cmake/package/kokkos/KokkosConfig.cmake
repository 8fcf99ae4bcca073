# Finds the user's own Kokkos, further along CMAKE_PREFIX_PATH, and gives it Kokkos::Weft.
macro(_weft_refuse_kokkos)
  set(Kokkos_FOUND FALSE)
  string(CONCAT Kokkos_NOT_FOUND_MESSAGE "weft: " ${ARGN})
endmacro()

if(CMAKE_VERSION VERSION_LESS 3.21)
  _weft_refuse_kokkos("its Kokkos back end needs CMake 3.21 or later.")
  return()
endif()

set(_weft_exact "")
if(Kokkos_FIND_VERSION_EXACT)
  set(_weft_exact EXACT)
endif()
find_package(KokkosForWeft ${Kokkos_FIND_VERSION_COMPLETE} ${_weft_exact} CONFIG QUIET NAMES Kokkos)
if(NOT KokkosForWeft_FOUND)
  _weft_refuse_kokkos("there is no Kokkos ${Kokkos_FIND_VERSION_COMPLETE} to extend. Put its prefix "
    "in CMAKE_PREFIX_PATH, after ${CMAKE_CURRENT_LIST_DIR}.")
  return()
endif()
foreach(_weft_part IN ITEMS "" _MAJOR _MINOR _PATCH)
  set(Kokkos_VERSION${_weft_part} "${KokkosForWeft_VERSION${_weft_part}}")
endforeach()

if(Kokkos_VERSION VERSION_LESS 4.5 OR Kokkos_VERSION VERSION_GREATER_EQUAL 6)
  _weft_refuse_kokkos("its back end is for Kokkos 4.5 to 5.x, but ${KokkosForWeft_DIR} has "
    "${Kokkos_VERSION}.")
  return()
endif()
if("${Kokkos_DEVICES};${Kokkos_OPTIONS}" MATCHES
   "(^|;)(CUDA|HIP|SYCL|OPENACC|OPENMPTARGET|NEXTSILICON|ATOMICS_BYPASS)(;|$)")
  _weft_refuse_kokkos("the Kokkos in ${KokkosForWeft_DIR} was built with ${CMAKE_MATCH_2}. Weft needs "
    "one with only host back ends, and with atomics.")
  return()
endif()

find_package(weft REQUIRED CONFIG PATHS "${CMAKE_CURRENT_LIST_DIR}/../cmake/weft" NO_DEFAULT_PATH)
set(Kokkos_ENABLE_WEFT ON)
set(Kokkos_DEVICES ${Kokkos_DEVICES} WEFT)

get_property(_weft_root GLOBAL PROPERTY WEFT_ROOT)
foreach(_weft_target IN ITEMS kokkos kokkoscore kokkoscontainers kokkosalgorithms kokkossimd)
  set(_weft_target Kokkos::${_weft_target})
  get_property(_weft_libraries TARGET ${_weft_target} PROPERTY INTERFACE_LINK_LIBRARIES)
  if(NOT _weft_libraries MATCHES "weft::weft")
    get_property(_weft_folders TARGET ${_weft_target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    set_property(TARGET ${_weft_target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES
                 "${_weft_root}/include/weft/kokkos/shadow" ${_weft_folders})
    set_property(TARGET ${_weft_target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES weft::weft)
  endif()
endforeach()
set_property(GLOBAL PROPERTY WEFT_KOKKOS_CHECK "${CMAKE_CURRENT_LIST_DIR}/check-objects.sh")
