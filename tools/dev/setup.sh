# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with ./dev.
# The part of ./dev that installs compilers and libraries.

llvm=22

apt_build=(
  "clang-$llvm" "llvm-$llvm-dev" "lld-$llvm" "liblld-$llvm-dev" "libclang-$llvm-dev" "libclc-$llvm"
  "libpolly-$llvm-dev" "libclang-rt-$llvm-dev" "libomp-$llvm-dev" cmake ninja-build make g++
  libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libstb-dev libzstd-dev zlib1g-dev
  libgtest-dev libgmock-dev libeigen3-dev libtbb-dev opencl-c-headers python3-numpy
  libvulkan-dev spirv-headers spirv-tools ocl-icd-libopencl1
  libmetis-dev libopenmpi-dev openmpi-bin
)
# For the tests of users' builds, and of matmul through a BLAS.
apt_projects=(ccache meson pkg-config git dpkg-dev gfortran patchelf libopenblas0-pthread)
apt_lint=("clang-tidy-$llvm" "clang-format-$llvm" shellcheck)

conda_platform=linux-$(uname -m | sed s/x86_//)
conda_build=(
  "clangxx=$llvm" "clangdev=$llvm" "llvmdev=$llvm" "lld=$llvm" "compiler-rt=$llvm" llvm-openmp
  "sysroot_$conda_platform>=2.34" "gxx=15" cmake ninja make fmt cli11 nlohmann_json xxhash zstd zlib
  gtest gmock "eigen=3.4" tbb-devel opencl-headers numpy libvulkan-headers spirv-headers spirv-tools
  metis openmpi
)
conda_projects=(ccache meson pkg-config git "gfortran=15" patchelf libopenblas)
conda_lint=("clang-tools=$llvm" shellcheck)
# conda-forge has neither. They hold only bitcode and headers, so Debian's suit any system.
unpacked_from_debian=("libclc-$llvm" libstb-dev)

conda_prefix=$root/.cache/conda
debian_prefix=$root/.cache/debian

# Prints those of the given Debian packages that are not installed.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat '${Package} ${db:Status-Status}\n')
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$installed" || echo "$package"
  done
}

can_be_root() {
  ((EUID == 0)) && return
  has sudo || return 1
  sudo -n true 2>/dev/null || { [[ -t 0 ]] && say "asking sudo for apt" && sudo -v; }
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Fails softly if apt is no way to get these packages here.
install_with_apt() {
  local missing
  has apt-get && has dpkg-query || return 1
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  can_be_root || return 1
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 || say "apt could not update all of its lists"
  apt-get install --simulate -qq "${missing[@]}" >/dev/null || return 1
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2 || fail "apt could not install them"
}

# Needs no root: apt gets lists of its own, and the packages are only unpacked.
unpack_debian_packages() {
  local work=$debian_prefix/download archive
  local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work")
  [[ -z ${debian_sources:-} ]] ||
    apt+=(-o "Dir::Etc::SourceList=$debian_sources" -o Dir::Etc::SourceParts=-)
  has apt-get || fail "conda-forge lacks $*, and there is no apt-get to fetch them." \
    "Unpack those Debian packages into $debian_prefix, and create $debian_prefix/complete."
  say "unpacking $* from Debian"
  mkdir -p "$work/lists/partial"
  "${apt[@]}" update >&2 || say "apt could not update all of its lists"
  (cd "$work" && "${apt[@]}" download "$@" >&2) || fail "apt could not download $*"
  for archive in "$work"/*.deb; do dpkg-deb --extract "$archive" "$debian_prefix"; done
  rm -rf "$work"
  touch "$debian_prefix/complete"
}

install_with_conda() {
  local record=$conda_prefix/dev-packages action=create package missing=()
  for package in "$@"; do
    grep -qsxF "$package" "$record" || missing+=("$package")
  done
  if ((${#missing[@]} > 0)); then
    if [[ -f $record ]]; then action=install; fi
    say "installing ${missing[*]} from conda-forge into $conda_prefix"
    "$root/tools/dev/conda.sh" "$action" "$conda_prefix" "$@" || case $? in
    127) fail "apt cannot install clang $llvm here. Put micromamba, mamba or conda on PATH," \
      "or run ./dev setup as root on Debian 12." ;;
    *) fail "could not install them" ;;
    esac
    printf '%s\n' "${missing[@]}" >>"$record"
  fi
  [[ -f $debian_prefix/complete ]] || unpack_debian_packages "${unpacked_from_debian[@]}"
}

use_conda() {
  export PATH=$conda_prefix/bin:$PATH
  toolchain_options=(
    "-DCMAKE_C_COMPILER=$conda_prefix/bin/clang" "-DCMAKE_CXX_COMPILER=$conda_prefix/bin/clang++"
    "-DCMAKE_PREFIX_PATH=$conda_prefix;$debian_prefix/usr"
    "-DWEFT_LIBCLC=$debian_prefix/usr/lib/clc/nvptx64--.bc"
  )
}

use_system() {
  has "clang++-$llvm" || return 0 # CMake then tries clang++, and says what is wrong with it.
  toolchain_options=("-DCMAKE_C_COMPILER=clang-$llvm" "-DCMAKE_CXX_COMPILER=clang++-$llvm")
}

# Installs what is missing for "build", for "test" or for "lint", and sets toolchain and toolchain_options.
set_up() {
  local from_apt=("${apt_build[@]}") from_conda=("${conda_build[@]}")
  if [[ $1 != build ]]; then
    from_apt+=("${apt_projects[@]}")
    from_conda+=("${conda_projects[@]}")
  fi
  if [[ $1 == lint ]]; then
    from_apt+=("${apt_lint[@]}")
    from_conda+=("${conda_lint[@]}")
  fi

  toolchain=${WEFT_TOOLCHAIN:-}
  toolchain_options=()
  if [[ -z $toolchain ]]; then
    toolchain=conda
    if [[ ! -f $conda_prefix/dev-packages ]] && install_with_apt "${from_apt[@]}"; then
      toolchain=apt
    fi
  fi

  case $toolchain in
  apt)
    install_with_apt "${from_apt[@]}" ||
      fail "apt cannot install these here, or needs root for it: ${from_apt[*]}"
    use_system
    ;;
  conda)
    install_with_conda "${from_conda[@]}"
    use_conda
    ;;
  system) use_system ;;
  *) refuse "WEFT_TOOLCHAIN is \"$toolchain\". It takes apt, conda or system." ;;
  esac
}
