# shellcheck shell=bash disable=SC2154 # It shares its variables with ./dev.
# An AMD GPU, emulated behind a mock of HIP. See docs/emulator.md.

enter_platform() {
  fetch_hip_header
  [[ -d $root/.cache/hip/usr || -d /opt/rocm/include/hip ]] || fail "the emulator needs HIP's header"
  build_targets weft_emulated_hip
  export LD_LIBRARY_PATH=$build/emulator${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

test_platform() {
  local labels='^with-amd$'
  [[ -z ${WEFT_TEST_THOROUGH:-} ]] || labels='^with-amd(-thorough)?$'
  build_targets weft-emulator-tests weft_tool weft-selftest weft-conformance weft-group-tests \
    weft-algorithm-tests weft-maths-tests weft-sparse-tests weft_differential weft_python \
    weft-mpi-tests weft_mock_rccl
  run_ctest amd "$build" --label-regex "$labels" "$@"
}
