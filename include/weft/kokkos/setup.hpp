/// What Kokkos must know of Weft before any of its own code.
#pragma once

#if KOKKOS_VERSION < 40500 || KOKKOS_VERSION >= 60000
#error "Weft's back end is for Kokkos 4.5 to 5.x."
#endif
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL) ||    \
    defined(KOKKOS_ENABLE_OPENACC) || defined(KOKKOS_ENABLE_OPENMPTARGET) ||                       \
    defined(KOKKOS_ENABLE_NEXTSILICON) || defined(KOKKOS_ENABLE_ATOMICS_BYPASS)
#error "Weft's back end needs a Kokkos that has only host back ends, and that has atomics."
#endif

#include <weft/detail/intrinsics.hpp>
#include <weft/kernel/in_kernel.hpp>

#define KOKKOS_ENABLE_WEFT
#define KOKKOS_HAS_SHARED_SPACE
#define KOKKOS_HAS_SHARED_HOST_PINNED_SPACE

// The source is parsed once, so both sides are plain branches.
#define KOKKOS_IF_ON_DEVICE(CODE)                                                                  \
  {                                                                                                \
    if (!__builtin_is_constant_evaluated() && ::weft::in_kernel()) {                               \
      KOKKOS_IMPL_STRIP_PARENS(CODE)                                                               \
    }                                                                                              \
  }
#define KOKKOS_IF_ON_HOST(CODE)                                                                    \
  {                                                                                                \
    if (__builtin_is_constant_evaluated() || !::weft::in_kernel()) {                               \
      KOKKOS_IMPL_STRIP_PARENS(CODE)                                                               \
    }                                                                                              \
  }

/// Marks each object that was built with these headers, for the check at link time.
extern "C"
    [[gnu::used, gnu::retain, gnu::visibility("default")]] inline const char weft_kokkos_overlay =
        1;

namespace Kokkos::Impl {
[[noreturn]] inline void device_abort(const char* message) { weft_fail(message); }
} // namespace Kokkos::Impl
