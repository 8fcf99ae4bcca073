# shellcheck shell=bash disable=SC2034,SC2154 # It shares its variables with ./dev.
# The part of ./dev that keeps a Python environment, and makes the wheel.

python_prefix=$root/.cache/python
python_options=()
nanobind="nanobind>=3,<4"
mapfile -t test_requirements <"$root/tools/dev/test-requirements.txt"
python_packages=("$nanobind" scikit-build-core "${test_requirements[@]}" ruff mypy)

# Has the next configure build the Python package too.
use_python() {
  local record=$python_prefix/dev-packages
  if [[ ! -f $record || $(<"$record") != "${python_packages[*]}" ]]; then
    case $toolchain in
    apt) install_with_apt python3-venv python3-dev || true ;;
    conda) install_with_conda python ;;
    esac
    say "installing ${python_packages[*]} into $python_prefix"
    { python3 -m venv "$python_prefix" &&
      "$python_prefix/bin/pip" install --quiet --disable-pip-version-check "${python_packages[@]}"; } >&2 ||
      fail "pip could not install them. They need Python 3.11 or later, with venv."
    printf '%s\n' "${python_packages[*]}" >"$record"
  fi
  python_options=(-DWEFT_BUILD_PYTHON=ON "-DPython_EXECUTABLE=$python_prefix/bin/python")
  device_packages["python-3.12"]=python=3.12
  if install_device_software python-3.12 "a wheel serves only this version of Python"; then
    python_options+=("-DWEFT_PYTHON_312_HEADERS=$root/.cache/python-3.12/include/python3.12")
  fi
}
