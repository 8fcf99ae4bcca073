# shellcheck shell=bash disable=SC2154 # It shares its variables with ./dev.
# The part of ./dev that installs the software devices that the tests also run on.

# PoCL and lavapipe need different LLVMs. Later layers need a newer libstdc++ than Debian 12's.
declare -A device_packages=(
  [pocl]="pocl-cpu=7" [lavapipe]="mesa-lavapipe=26" [layers]="vulkan-validation-layers=1.3.290"
)

# Fails softly, and says what will not be tested.
install_device_software() {
  local prefix=$root/.cache/$1 package=${device_packages[$1]}
  [[ -f $prefix/complete ]] && return
  say "installing $package from conda-forge"
  if ! "$root/tools/dev/conda.sh" create "$prefix" "$package"; then
    say "could not install $package, so $2"
    return 1
  fi
  touch "$prefix/complete"
}

# Only the header is wanted, and the package would bring all of ROCm with it.
fetch_hip_header() {
  local prefix=$root/.cache/hip
  [[ -d $prefix/usr ]] && return
  mkdir -p "$prefix"
  if ! (cd "$prefix" && apt-get -qq download libamdhip64-dev && dpkg-deb --extract ./*.deb .) >&2; then
    say "cannot fetch Debian's libamdhip64-dev, so Weft's HIP driver is not checked against it"
  fi
}

# NVIDIA's own package. Of the CUDA toolkit, the tests need only this program.
fetch_ptxas() {
  local prefix=$root/.cache/ptxas
  if has ptxas || [[ -x /usr/local/cuda/bin/ptxas || -d $prefix/nvidia ]]; then return; fi
  say "installing ptxas into $prefix"
  "$python_prefix/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$prefix" \
    "nvidia-cuda-nvcc==13.0.*" >&2 || say "pip could not install ptxas, so PTX is not checked with it"
}

use_pocl() {
  local vendors=$root/.cache/pocl/etc/OpenCL/vendors file
  # The machine's own drivers stay, but two PoCLs cannot share a process.
  for file in /etc/OpenCL/vendors/*.icd; do
    if [[ -f $file ]] && ! grep -q pocl "$file"; then ln -sf "$file" "$vendors/"; fi
  done
  export OCL_ICD_VENDORS=$vendors
}

use_validation() {
  local prefix=$root/.cache/layers
  mkdir -p "$prefix/manifest"
  sed "s|\"libVkLayer|\"$prefix/lib/libVkLayer|" \
    "$prefix/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json" \
    >"$prefix/manifest/validation.json"
  export VK_LAYER_PATH=$prefix/manifest VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
}

# Sets the variables through which the loaders find them.
use_software_devices() {
  if install_device_software pocl "OpenCL is not tested on PoCL"; then use_pocl; fi
  if install_device_software lavapipe "Vulkan is not tested on lavapipe"; then
    export VK_ADD_DRIVER_FILES=$root/.cache/lavapipe/share/vulkan/icd.d/lvp_icd.$HOSTTYPE.json
  fi
}

# conda-forge has no Chromium.
install_profile_tools() {
  case $toolchain in
  apt) install_with_apt gdb chromium-headless-shell || say "cannot install gdb and Chromium, so their tests are skipped" ;;
  conda) install_with_conda gdb ;;
  esac
}

use_test_tools() {
  use_python
  fetch_ptxas
  install_profile_tools
  use_software_devices
  if install_device_software layers "Vulkan calls are not validated"; then use_validation; fi
  fetch_hip_header
}
