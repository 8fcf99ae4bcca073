# shellcheck shell=bash disable=SC2154 # It shares its variables with ./dev.
# 64-bit Arm Linux: Weft is cross-compiled against Debian's packages, and runs under qemu.

arm_prefix=$root/.cache/arm
arm_sysroot=$arm_prefix/sysroot
arm_build=$build/arm

# These come with all that they need.
arm_packages=(
  libstdc++-12-dev zlib1g-dev libzstd-dev libgtest-dev libgmock-dev libmetis-dev libfmt-dev
  libcli11-dev nlohmann-json3-dev libxxhash-dev libstb-dev libeigen3-dev opencl-c-headers
  libvulkan-dev spirv-headers spirv-tools python3 libpython3-dev
)
# Of these, only the archives and headers are used.
arm_llvm_packages=("llvm-$llvm-dev" "liblld-$llvm" "liblld-$llvm-dev" "libclang-$llvm-dev")
arm_python_packages=("$nanobind" "${test_requirements[@]}")

# Runs apt-get for one architecture, with lists of its own, as if nothing were installed.
apt_for() {
  local work=$arm_prefix/download
  (cd "$work/archives" && apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" \
    -o "Dir::State::Status=$work/status" -o "APT::Architecture=$1" -o "APT::Architectures=$1" \
    -o APT::Sandbox::User=root -o Debug::NoLocking=1 "${@:2}" >&2)
}

start_download() {
  rm -rf "$arm_prefix/download"
  mkdir -p "$arm_prefix"/download/{lists,archives}/partial
  touch "$arm_prefix/download/status"
  apt_for "$1" update || say "apt could not update all of its lists"
}

# Takes a folder, and tar's patterns for what to keep.
unpack_download() {
  local archive
  mkdir -p "$1"
  for archive in "$arm_prefix"/download/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$archive" | tar --extract --directory "$1" --wildcards "${@:2}"
  done
  rm -rf "$arm_prefix/download"
}

is_recorded() { [[ -f $1/dev-packages && $(<"$1/dev-packages") == "${*:2}" ]]; }

install_arm_sysroot() {
  local all=("${arm_packages[@]}" "${arm_llvm_packages[@]}") link
  is_recorded "$arm_sysroot" "${all[@]}" && return
  say "unpacking Debian's packages for arm64 into $arm_sysroot"
  rm -rf "$arm_sysroot"
  start_download arm64
  { apt_for arm64 install --download-only --no-install-recommends "${arm_packages[@]}" &&
    apt_for arm64 download "${arm_llvm_packages[@]}"; } || fail "apt could not download them"
  unpack_download "$arm_sysroot"
  while IFS= read -r link; do
    ln --symbolic --force --no-dereference --relative "$arm_sysroot$(readlink "$link")" "$link"
  done < <(find "$arm_sysroot" -type l -lname '/*')
  echo "${all[*]}" >"$arm_sysroot/dev-packages"
}

# conda-forge's qemu shows SVE to LLVM and can start children. Only Debian's has larger pages.
install_qemus() {
  if ! is_recorded "$arm_prefix/qemu" qemu-execve-aarch64=10; then
    say "installing qemu into $arm_prefix"
    "$root/tools/dev/conda.sh" create "$arm_prefix/qemu" qemu-execve-aarch64=10 ||
      fail "could not install qemu from conda-forge"
    echo qemu-execve-aarch64=10 >"$arm_prefix/qemu/dev-packages"
  fi
  is_recorded "$arm_prefix/qemu-static" qemu-user-static && return
  start_download amd64
  apt_for amd64 download qemu-user-static || fail "apt could not download qemu-user-static"
  unpack_download "$arm_prefix/qemu-static" ./usr/bin/qemu-aarch64-static
  echo qemu-user-static >"$arm_prefix/qemu-static/dev-packages"
}

install_arm_python_packages() {
  local folder=$arm_prefix/python
  is_recorded "$folder" "${arm_python_packages[@]}" && return
  say "installing ${arm_python_packages[*]} for Arm into $folder"
  rm -rf "$folder"
  "$python_prefix/bin/pip" install --quiet --disable-pip-version-check --no-compile \
    --target "$folder" --only-binary :all: --python-version 3.11 --platform manylinux_2_28_aarch64 \
    --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 \
    "${arm_python_packages[@]}" >&2 || fail "pip could not install them"
  echo "${arm_python_packages[*]}" >"$folder/dev-packages"
}

# Writes a command of this platform: its name, and a line of shell.
add_arm_command() {
  printf '#!/usr/bin/env bash\n%s\n' "$2" >"$arm_build/commands/$1"
  chmod +x "$arm_build/commands/$1"
}

add_arm_commands() {
  local target=(--target=aarch64-linux-gnu "--sysroot=$arm_sysroot")
  local run=${QEMU_EXECVE@Q} folder=${arm_build@Q} packages=$arm_prefix/python
  mkdir -p "$arm_build/commands"
  add_arm_command weft "exec $run $folder/bin/weft \"\$@\""
  add_arm_command arm-python "export PYTHONPATH=\${PYTHONPATH:-$folder/python}:${packages@Q}
exec $run ${arm_sysroot@Q}/usr/bin/python3 \"\$@\""
  # `weft c++` runs this machine's clang, which needs this machine's plugin.
  add_arm_command arm-clang++ "own=$folder/lib/libweft-plugin.so native=${build@Q}/lib/libweft-plugin.so
exec clang++-$llvm ${target[*]@Q} --start-no-unused-arguments -fuse-ld=lld --end-no-unused-arguments \\
  \"\${@//\"\$own\"/\$native}\""
}

configure_for_arm() {
  local output
  output=$(cmake -S "$root" -B "$arm_build" "$@" 2>&1) || fail "CMake failed:"$'\n'"$output"
}

build_for_arm() { cmake --build "$arm_build" --parallel "$jobs" --target "$@" >&2; }

use_arm_python() {
  install_arm_python_packages
  configure_for_arm -DWEFT_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$arm_build/commands/arm-python" \
    "-DPython_INCLUDE_DIR=$arm_sysroot/usr/include/python3.11" \
    "-Dnanobind_DIR=$arm_prefix/python/nanobind/cmake"
}

enter_platform() {
  if [[ $(uname -m) != x86_64 || $toolchain == conda ]] || ! has apt-get; then
    fail "the platform arm is cross-compiled on x86-64, with Debian 12's clang and packages"
  fi
  use_python
  install_arm_sysroot
  install_qemus
  build_targets weft_plugin

  export WEFT_QEMU=$arm_prefix/qemu/bin/qemu-execve-aarch64
  export QEMU_EXECVE=$root/tools/dev/platforms/arm/run.sh QEMU_LD_PREFIX=$arm_sysroot
  export QEMU_CPU=${QEMU_CPU:-neoverse-n1}
  export WEFT_CLANG=$arm_build/commands/arm-clang++ PATH=$arm_build/commands:$PATH
  add_arm_commands
  configure_for_arm -G Ninja "${toolchain_options[@]}" \
    --toolchain "$root/cmake/aarch64-linux-gnu.cmake" "-DCMAKE_SYSROOT=$arm_sysroot" \
    "-DWEFT_TARGET_LLVM=$arm_sysroot/usr/lib/llvm-$llvm" \
    "-DWEFT_HOST_PLUGIN=$build/lib/libweft-plugin.so" \
    "-DCMAKE_CROSSCOMPILING_EMULATOR=$QEMU_EXECVE" \
    "-DWEFT_QEMU_STATIC=$arm_prefix/qemu-static/usr/bin/qemu-aarch64-static" \
    -DWEFT_BUILD_BENCHMARKS=OFF -DWEFT_WITH_MPI=OFF
}

run_on_platform() {
  use_arm_python
  build_for_arm weft_installed weft_python
  "$QEMU_EXECVE" "$@"
}

test_platform() {
  local part=with-arm
  if [[ -n ${WEFT_TEST_THOROUGH:-} ]]; then
    part=with-arm-thorough
    use_arm_python
  fi
  build_targets weft-compile-for-gpus weft-compare-plans weft-conformance
  build_for_arm "weft_${part//-/_}"
  run_ctest with-arm "$arm_build/tests/arm" --label-regex "^(with-arm|$part)$" "$@"
}
