/// Prints the ranges that it is given.
#include <cstdio>

extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the vendors choose these names.
int roctxRangePushA(const char* name) { return std::printf("[%s ", name); }
int roctxRangePop() { return std::printf("] "); }
}

#ifdef WEFT_HAS_NVTX
#include <nvtx3/nvToolsExt.h>

/// It holds Weft's tables to those that NVTX's own header makes.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t exports) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(exports(NVTX_ETID_CALLBACKS));
  const auto* version =
      static_cast<const NvtxExportTableVersionInfo*>(exports(NVTX_ETID_VERSIONINFO));
  if (callbacks->struct_size != sizeof *callbacks || version->struct_size != sizeof *version ||
      version->version != NVTX_VERSION)
    return 0;
  NvtxFunctionTable table = nullptr;
  for (int number = NVTX_CB_MODULE_SIZE - 1; number >= NVTX_CB_MODULE_CORE; --number) {
    const auto module = static_cast<NvtxCallbackModule>(number);
    unsigned size = 0;
    unsigned expected = 0;
    NVTX_VERSIONED_IDENTIFIER(nvtxEtiGetModuleFunctionTable)(module, nullptr, &expected);
    if (callbacks->GetModuleFunctionTable(module, &table, &size) == 0 || size != expected) return 0;
  }
  *reinterpret_cast<nvtxRangePushA_impl_fntype*>(table[NVTX_CBID_CORE_RangePushA]) =
      roctxRangePushA;
  *reinterpret_cast<nvtxRangePop_impl_fntype*>(table[NVTX_CBID_CORE_RangePop]) = roctxRangePop;
  return 1;
}
#endif
// NOLINTEND(readability-identifier-naming)
