# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with ./dev.
# The oldest and the newest Kokkos that Weft extends. Only Debian's unstable suite has them.

kokkos_prefix=$root/.cache/kokkos
declare -A kokkos_packages=(
  [oldest]="^libtrilinos-kokkos-dev$ ^libtrilinos-kokkos-[0-9.]+$"
  [newest]="^libkokkos-dev$ ^libkokkos[0-9.]+$"
  # Their libraries need a later C library than Debian 12's, which programs then run on.
  [system]="^libc6$ ^libstdc[+][+]6$"
)

# Debian's CMake files name the system's folders, and archives that it does not ship.
mend_kokkos_package() {
  local usr=$kokkos_prefix/$1/usr libraries package loader
  libraries=("$kokkos_prefix"/system/usr/lib/*-linux-gnu)
  package=("$usr"/lib/*/cmake/Kokkos)
  loader=("${libraries[0]}"/ld-linux*)
  sed -i "s|\"/usr/include/kokkos\"|\"$usr/include/kokkos\"|" "${package[0]}/KokkosTargets.cmake"
  for archive in algorithms simd; do
    printf '!<arch>\n' >"${package[0]}/../../libkokkos$archive.a"
  done
  cat >>"${package[0]}/KokkosTargets.cmake" <<END
set_property(TARGET Kokkos::kokkoscore APPEND PROPERTY INTERFACE_LINK_OPTIONS
  "LINKER:--dynamic-linker=${loader[0]},--disable-new-dtags,--allow-shlib-undefined"
  "LINKER:-rpath,${libraries[0]}")
END
}

install_kokkos() {
  [[ -f $kokkos_prefix/complete ]] && return
  local mirror name patterns debian_prefix
  # shellcheck disable=SC2016 # apt expands these.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Label: Debian" | head -n 1)
  [[ -n $mirror ]] || fail "Kokkos comes from Debian, and apt has no list of Debian's packages"
  rm -rf "$kokkos_prefix"
  mkdir -p "$kokkos_prefix"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" \
    >"$kokkos_prefix/sources.list"
  for name in system oldest newest; do
    debian_prefix=$kokkos_prefix/$name
    read -ra patterns <<<"${kokkos_packages[$name]}"
    debian_sources=$kokkos_prefix/sources.list unpack_debian_packages "${patterns[@]}"
    [[ $name == system ]] || mend_kokkos_package "$name"
  done
  touch "$kokkos_prefix/complete"
}

kokkos_path() { echo "$build/lib/weft-kokkos:$kokkos_prefix/$1/usr"; }

enter_platform() {
  install_kokkos
  build_targets weft_installed_for_cxx
  CMAKE_PREFIX_PATH=$(kokkos_path newest)${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export CMAKE_PREFIX_PATH
}

test_platform() {
  local name folder status=0
  build_targets weft-test-devices
  use_software_devices
  for name in oldest newest; do
    folder=$build/kokkos/$name
    CMAKE_PREFIX_PATH=$(kokkos_path "$name") cmake -S "$root/tests/kokkos/project" -B "$folder" -G Ninja \
      "-DKIND=$name" >&2
    cmake --build "$folder" --parallel "$jobs" >&2
    run_ctest "with-kokkos-$name" "$folder" "$@" || status=1
  done
  return "$status"
}
