/// Kokkos's atomics on up to 8 bytes are the compiler's own, which kernels have. Wider ones take a
/// lock, from a table that must be the device's.
#pragma once

#include <weft/kernel/atomic.hpp>
#include <weft/kokkos/execution_space.hpp>

#include <Kokkos_Atomic.hpp>
#include <Kokkos_Complex.hpp>

namespace weft::detail::kokkos {

inline int& lock_for(const void* cell) {
  if (atomic_locks == nullptr)
    weft_fail("it used an atomic of over 8 bytes, which this device has only for a complex sum");
  return atomic_locks[reinterpret_cast<std::uintptr_t>(cell) / 16 % atomic_lock_count];
}

} // namespace weft::detail::kokkos

// Its templates find these by their second argument.
namespace desul {

inline bool lock_address(void* cell, MemoryScopeDevice scope) {
  if (!weft::in_kernel()) return Impl::lock_address<MemoryScopeDevice>(cell, scope);
  return weft::atomic_exchange(weft::detail::kokkos::lock_for(cell), 1) == 0;
}

inline void unlock_address(void* cell, MemoryScopeDevice scope) {
  if (!weft::in_kernel()) return Impl::unlock_address<MemoryScopeDevice>(cell, scope);
  weft::atomic_store(weft::detail::kokkos::lock_for(cell), 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type.
// Its older sums of reals compare and exchange, so n threads on one cell would take n² tries.
#define WEFT_REAL_ATOMIC(T, name, sign)                                                            \
  template <>                                                                                      \
  inline T Impl::host_atomic_fetch_##name<T, MemoryOrderRelaxed, MemoryScopeDevice>(               \
      T* const cell, const T operand, MemoryOrderRelaxed, MemoryScopeDevice) {                     \
    return weft::atomic_##name(*cell, operand);                                                    \
  }                                                                                                \
  template <>                                                                                      \
  inline T Impl::host_atomic_##name##_fetch<T, MemoryOrderRelaxed, MemoryScopeDevice>(             \
      T* const cell, const T operand, MemoryOrderRelaxed, MemoryScopeDevice) {                     \
    return weft::atomic_##name(*cell, operand) sign operand;                                       \
  }
WEFT_REAL_ATOMIC(float, add, +)
WEFT_REAL_ATOMIC(float, sub, -)
WEFT_REAL_ATOMIC(double, add, +)
WEFT_REAL_ATOMIC(double, sub, -)
#undef WEFT_REAL_ATOMIC
// NOLINTEND(bugprone-macro-parentheses)

} // namespace desul

namespace Kokkos {

/// Where there are no locks, nothing else can change the two parts together.
inline void atomic_add(complex<double>* cell, const complex<double>& operand) {
  if (!weft::in_kernel() || weft::detail::kokkos::atomic_locks != nullptr)
    return Kokkos::atomic_add<complex<double>>(cell, operand);
  weft::atomic_add(cell->real(), operand.real());
  weft::atomic_add(cell->imag(), operand.imag());
}

inline void atomic_sub(complex<double>* cell, const complex<double>& operand) {
  Kokkos::atomic_add(cell, -operand);
}

} // namespace Kokkos
