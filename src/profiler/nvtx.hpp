/// NVTX has no library to link. A tool names one of its own, which fills in the program's tables of
/// functions. This is the program's half of that, so that building needs no vendor header.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail::profiler::nvtx {

inline constexpr const char* library_variable = "NVTX_INJECTION64_PATH";

struct Ranges {
  int (*push)(const char*) = nullptr;
  int (*pop)() = nullptr;
};

/// Call it once.
inline Ranges connect(const char* library) {
  using Function = void (*)();
  /// By module: none, core, CUDA, OpenCL, the CUDA runtime, more core, and synchronisation.
  static constexpr std::array<unsigned, 7> table_sizes{0, 16, 9, 15, 7, 16, 7};
  static constinit std::array<std::array<Function, 16>, table_sizes.size()> functions{};
  static constinit std::array<std::array<Function*, 17>, table_sizes.size()> tables{};

  static const struct {
    std::size_t size = sizeof *this;
    int (*get_table)(unsigned, Function***, unsigned*) = [](unsigned module, Function*** table,
                                                            unsigned* size) {
      if (module == 0 || module >= table_sizes.size()) return 0;
      for (unsigned entry = 1; entry < table_sizes[module]; ++entry)
        tables[module][entry] = &functions[module][entry];
      if (table != nullptr) *table = tables[module].data();
      if (size != nullptr) *size = table_sizes[module];
      return 1;
    };
  } callbacks;
  static const struct {
    std::size_t size = sizeof *this;
    std::uint32_t version = 3;
    std::uint32_t reserved = 0;
    void (*set_tool_version)(std::uint32_t) = [](std::uint32_t) {};
  } version;
  using GetExports = const void* (*)(std::uint32_t);
  const GetExports get_exports = [](std::uint32_t number) -> const void* {
    if (number == 1) return &callbacks;
    return number == 3 ? &version : nullptr;
  };

  void* tool = dlopen(library, RTLD_LAZY);
  void* start = tool != nullptr ? dlsym(tool, "InitializeInjectionNvtx2") : nullptr;
  if (start == nullptr || reinterpret_cast<int (*)(GetExports)>(start)(get_exports) == 0) return {};
  constexpr unsigned core = 1;
  constexpr unsigned push = 9;
  constexpr unsigned pop = 11;
  return {reinterpret_cast<int (*)(const char*)>(reinterpret_cast<void*>(functions[core][push])),
          reinterpret_cast<int (*)()>(reinterpret_cast<void*>(functions[core][pop]))};
}

} // namespace weft::detail::profiler::nvtx
