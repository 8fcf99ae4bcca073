# shellcheck shell=bash disable=SC2154 # It shares its variables with ./dev.
# The part of ./dev that checks the code. Every linter runs, even after one has failed.

project_files() {
  find "$root"/{dev,.ci} "$root"/*/ \( -path "$root/build*" -o -path "$build" \) -prune \
    -o -type f -print0
}

llvm_tool() { type -P "$1-$llvm" || echo "$1"; }

run_clang_tidy() {
  local headers
  # shellcheck source=tools/dev/platforms/kokkos.sh
  (source "$root/tools/dev/platforms/kokkos.sh" && install_kokkos)
  configure
  # The compile commands name the precompiled headers, so those must exist.
  mapfile -t headers < <(ninja -C "$build" -t targets all | sed -n 's/\(\.pch\): .*/\1/p')
  ((${#headers[@]} == 0)) || ninja -C "$build" -j "$jobs" "${headers[@]}" >&2 || return
  "$python_prefix/bin/python" "$root/tools/dev/tidy.py" "$(llvm_tool clang-tidy)" "$build" "$jobs" "$@"
}

run_ruff() {
  local status=0
  "$python_prefix/bin/ruff" format --no-cache --check "$@" || status=1
  "$python_prefix/bin/ruff" check --no-cache "$@" || status=1
  return "$status"
}

# Runs COMMAND... on the files in the array called NAME, if it has any, and notes a failure.
check() {
  local label=$1
  local -n checked=$2
  shift 2
  ((${#checked[@]} > 0)) || return 0
  say "$label, ${#checked[@]} file(s)"
  "$@" "${checked[@]}" || failed+=("$label")
}

lint() {
  local file files=() formatted=() compiled=() scripts=() python=() typed=() failed=()
  for file in "$@"; do
    [[ -f $file ]] || refuse "there is no file \"$file\""
    files+=("$(realpath -- "$file")")
  done
  (($# > 0)) || mapfile -d '' files < <(project_files)

  for file in "${files[@]}"; do
    case $file in
    *.cpp) formatted+=("$file") compiled+=("$file") ;;
    *.hpp)
      formatted+=("$file")
      # In a whole run, clang-tidy reaches each header through the sources that include it.
      (($# == 0)) || compiled+=("$file")
      ;;
    *.cu | *.cuh | *.c | *.h) formatted+=("$file") ;;
    *.sh | "$root/dev" | "$root/.ci/run") scripts+=("$file") ;;
    "$root"/tests/*.py) python+=("$file") ;;
    *.py | *.pyi) python+=("$file") typed+=("$file") ;;
    *) (($# == 0)) || say "no linter reads $file" ;;
    esac
  done

  set_up lint
  use_python
  cd "$root" || return
  check clang-format formatted "$(llvm_tool clang-format)" --dry-run --Werror
  check shellcheck scripts shellcheck --external-sources
  check ruff python run_ruff
  check mypy typed "$python_prefix/bin/mypy" --cache-dir "$root/.cache/mypy"
  check clang-tidy compiled run_clang_tidy
  ((${#failed[@]} == 0)) || fail "these found faults: ${failed[*]}"
  say "no faults found"
}
