#!/usr/bin/env bash
# Packs a finished build as a tarball and as Debian packages. The same build gives the same bytes.
#
#   package.sh BUILD_FOLDER OUTPUT_FOLDER
set -euo pipefail
umask 022

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1")
output=$(realpath -m "$2")
version=$("$build/bin/weft" --version | cut -d ' ' -f 2)
llvm=$("$build/bin/weft" c++ -dumpversion | cut -d . -f 1)
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git -C "$root" log -1 --format=%ct 2>/dev/null ||
  stat --format=%Y "$root/CMakeLists.txt")}
export SOURCE_DATE_EPOCH
machine=$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# As with Debian's LLVM, the tree stays whole in a folder of its own, and links lead into it.
debian_home=usr/lib/weft

install_component() { cmake --install "$build" --strip --component "$1" --prefix "$2" >/dev/null; }

# link TREE FOLDER FILE... makes links in FOLDER to files of Weft's tree.
link_into() {
  local tree=$1 folder=$2 file
  shift 2
  mkdir -p "$tree/$folder"
  for file in "$@"; do ln -sr "$tree/$debian_home/$file" "$tree/$folder/"; done
}

# The Debian packages of the libraries that a tree's files need.
libraries_needed_by() {
  local file binaries=()
  while IFS= read -r -d '' file; do
    if [[ $(head -c 4 "$file" | tr -d '\0') == $'\x7fELF' ]]; then binaries+=("$file"); fi
  done < <(find "$1" -type f -print0)
  ((${#binaries[@]} > 0)) || return 0
  mkdir -p "$work/debian"
  : >"$work/debian/control"
  (cd "$work" && dpkg-shlibdeps -O --ignore-missing-info --warnings=0 "-l$build/lib" \
    "${binaries[@]}" 2>/dev/null) | sed -n 's/^shlibs:Depends=//p'
}

# make_deb NAME DEPENDS SUMMARY [MORE FIELDS] packs $work/NAME.
make_deb() {
  local name=$1 tree=$work/$1 depends architecture
  architecture=$(dpkg --print-architecture)
  depends=$(libraries_needed_by "$tree")
  depends+=${2:+${depends:+, }$2}
  install -D -m 644 "$root/LICENSE" "$tree/usr/share/doc/$name/copyright"
  mkdir "$tree/DEBIAN"
  printf '%s\n' "Package: $name" "Version: $version" "Architecture: $architecture" \
    "Maintainer: ${WEFT_MAINTAINER:-The Weft project}" "Section: devel" "Priority: optional" \
    "Installed-Size: $(du -sk --apparent-size "$tree" | cut -f 1)" "Depends: $depends" "${@:4}" \
    "Description: $3" " Weft runs plain C++ kernels on CPUs and GPUs, from one binary." \
    >"$tree/DEBIAN/control"
  echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
  dpkg-deb --root-owner-group -Zgzip -z3 --build "$tree" \
    "$output/${name}_${version}_$architecture.deb" >/dev/null
}

make_debs() {
  local tree libraries=usr/lib/$machine-linux-gnu major=${version%%.*} file
  tree=$work/weft-runtime
  install_component runtime "$tree/$debian_home"
  link_into "$tree" usr/bin bin/weft
  for file in "$tree/$debian_home"/lib/*.so."$major"; do
    link_into "$tree" "$libraries" "lib/${file##*/}"
  done
  make_deb weft-runtime "" "what programs built with Weft need, and the weft command" \
    "Suggests: libvulkan1, ocl-icd-libopencl1"

  tree=$work/weft-dev
  install_component development "$tree/$debian_home"
  mkdir -p "$tree/usr/bin" "$tree/$libraries/pkgconfig"
  ln -s ../lib/weft/bin/weft "$tree/usr/bin/weft-c++"
  link_into "$tree" "$libraries/cmake" lib/cmake/weft
  for file in "$tree/$debian_home"/lib/pkgconfig/*; do
    sed "s|^prefix=.*|prefix=\${pcfiledir}/../../weft|" "$file" >"$tree/$libraries/pkgconfig/${file##*/}"
  done
  # What needs no clang is a package of its own.
  mkdir "$work/weft-c-dev"
  tar -C "$tree" --remove-files -cf - "$libraries"/{cmake,pkgconfig/weft-c.pc} \
    "$debian_home"/{include/weft/weft.{h,f90},lib/{cmake,libweft-c.so,pkgconfig/weft-c.pc}} |
    tar -C "$work/weft-c-dev" -xf -
  make_deb weft-c-dev "weft-runtime (= $version)" "Weft for C and Fortran, and its CMake package"
  make_deb weft-dev "weft-c-dev (= $version), clang-$llvm, lld-$llvm" \
    "headers, compiler plugin and build files for Weft" "Recommends: libomp-$llvm-dev"

  tree=$work/weft-mpi
  install_component mpi "$tree/$debian_home"
  [[ -d $tree ]] || return 0
  link_into "$tree" "$libraries" "lib/libweft-mpi.so.$major"
  make_deb weft-mpi "weft-runtime (= $version)" "Weft's library for MPI"
}

make_tarball() {
  local name=weft-$version-linux-$machine component
  install_component runtime "$work/$name"
  python3 "$root/tools/dev/portable/relink.py" "$build" "$work/$name" >/dev/null
  # These are of use only with this system's clang and MPI.
  for component in development mpi; do install_component "$component" "$work/$name"; done
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
    -cf - "$name" | gzip -3 -n >"$output/$name.tar.gz"
}

mkdir -p "$output"
make_tarball
clang=$(realpath "$("$build/bin/weft" c++ -print-prog-name=clang)")
if command -v dpkg-shlibdeps >/dev/null && dpkg-query --search "$clang" &>/dev/null; then
  make_debs
else
  echo "No Debian packages are made: that takes dpkg-dev, and Debian's own clang."
fi
echo "The packages are in $output."
