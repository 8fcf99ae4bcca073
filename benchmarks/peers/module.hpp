/// What weft-bench and a peer's module agree on. A module is built on its own, by its own compiler,
/// and works on the very memory that Weft does. Its functions throw to fail.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::detail::bench {

/// Raised whenever anything in this file changes.
inline constexpr int module_version = 1;

/// Addresses are on the device. Each kernel uses the members that it needs.
struct Operands {
  void* a = nullptr;
  void* b = nullptr;
  void* c = nullptr;
  void* total = nullptr;
  std::int64_t length = 0; ///< Of the arrays, or of their rows.
  std::int64_t rows = 1;
  double scalar = 0;
};

struct PeerKernel {
  const char* name; ///< Such as "triad/float".
  void (*queue)(const Operands&);
};

struct PeerModule {
  int version;
  const char* backend; ///< Of the devices that it runs on.
  /// Gets ready to use the back end's device `ordinal`, and says how the module was built.
  const char* (*open)(int ordinal);
  /// Lets the peer's threads be the first to write new memory, which places it near them.
  void (*touch)(void* memory, std::size_t bytes);
  void (*wait)();
  const PeerKernel* kernels;
  std::size_t kernel_count;
};

/// The one function that a module exports.
extern "C" const PeerModule* weft_peer_module();

/// For a module that has no memory to touch. It is static, since each module has its own.
template <std::size_t Count>
static const PeerModule* module_of(
    const char* backend, const char* (*open)(int), const PeerKernel (&kernels)[Count],
    void (*wait)() = [] {}) {
  static const PeerModule module{module_version, backend, open, [](void*, std::size_t) {},
                                 wait,           kernels, Count};
  return &module;
}

} // namespace weft::detail::bench
