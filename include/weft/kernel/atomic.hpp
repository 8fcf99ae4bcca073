/// Atomic operations and fences, for kernels. The operations are relaxed, and return the cell's old
/// value. `std::atomic_ref` works too, with any memory order.
#pragma once

#include <weft/device.hpp>
#include <weft/kernel/in_kernel.hpp>
#include <weft/operators.hpp>

#include <concepts>
#include <type_traits>

namespace weft {

namespace detail {
template <class T>
concept AtomicCell =
    std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

template <class T>
concept AtomicInteger = AtomicCell<T> && std::integral<T>;

template <class T>
concept AtomicComplex = Number<T> && !std::is_const_v<T> && AtomicCell<typename T::value_type>;
} // namespace detail

template <detail::AtomicCell T> T atomic_load(const T& cell) {
  T value;
  __atomic_load(&cell, &value, __ATOMIC_RELAXED);
  return value;
}

template <detail::AtomicCell T> void atomic_store(T& cell, std::type_identity_t<T> value) {
  __atomic_store(&cell, &value, __ATOMIC_RELAXED);
}

template <detail::AtomicCell T> T atomic_add(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_add(&cell, operand, __ATOMIC_RELAXED);
}

template <detail::AtomicCell T> T atomic_sub(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_sub(&cell, operand, __ATOMIC_RELAXED);
}

/// A complex number's parts are each changed atomically, one after the other. Sums come out right,
/// but the two old parts may be from different moments.
template <detail::AtomicComplex T> T atomic_add(T& cell, const std::type_identity_t<T>& operand) {
  auto* parts = reinterpret_cast<typename T::value_type*>(&cell);
  return {weft::atomic_add(parts[0], operand.real()), weft::atomic_add(parts[1], operand.imag())};
}

template <detail::AtomicComplex T> T atomic_sub(T& cell, const std::type_identity_t<T>& operand) {
  return weft::atomic_add(cell, -operand);
}

/// With floating point, a NaN is ignored.
template <detail::AtomicCell T> T atomic_min(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_min(&cell, operand, __ATOMIC_RELAXED);
}

/// With floating point, a NaN is ignored.
template <detail::AtomicCell T> T atomic_max(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_max(&cell, operand, __ATOMIC_RELAXED);
}

template <detail::AtomicInteger T> T atomic_and(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_and(&cell, operand, __ATOMIC_RELAXED);
}

template <detail::AtomicInteger T> T atomic_or(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_or(&cell, operand, __ATOMIC_RELAXED);
}

template <detail::AtomicInteger T> T atomic_xor(T& cell, std::type_identity_t<T> operand) {
  return __atomic_fetch_xor(&cell, operand, __ATOMIC_RELAXED);
}

template <detail::AtomicCell T> T atomic_exchange(T& cell, std::type_identity_t<T> desired) {
  T old;
  __atomic_exchange(&cell, &desired, &old, __ATOMIC_RELAXED);
  return old;
}

/// Stores `desired` if the cell has the same bits as `expected`.
template <detail::AtomicCell T>
T atomic_compare_exchange(T& cell, std::type_identity_t<T> expected,
                          std::type_identity_t<T> desired) {
  __atomic_compare_exchange(&cell, &expected, &desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

// Fences order an item's accesses as every item on the device sees them. They wait for no item.

/// Whoever sees one of this item's later atomic writes, and acquires, sees its earlier writes too.
inline void release_fence() { __atomic_thread_fence(__ATOMIC_RELEASE); }

/// Later reads see what was released along with the values that earlier atomics read.
inline void acquire_fence() { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

/// Both at once, and sequentially consistent. On the host it also waits, as `synchronize()` does.
inline void fence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (!in_kernel()) synchronize();
}

} // namespace weft
