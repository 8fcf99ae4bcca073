/// What a generated kernel may capture, on the device and on the host.
#pragma once

#include "vocabulary.hpp"

#include <weft/array.hpp>
#include <weft/kernel/atomic.hpp>

namespace differential {

struct Captures {
  i32 k0;
  u8 k1;
  i64 k2;
  bool k3;
  u32 k4;
  i16 k5;
  f32 kf;
  std::array<i32, 6> table;
  f64 kd;
  f64 zero;     ///< Of either sign.
  Index origin; ///< Of the last index.
  Index hop;    ///< From `anchor.data()` to `w0.data()`.
};

/// The types of the elements change nothing in this layout, so the harness fills it in for bytes.
template <class S, class T, class U, int N> struct Arguments : Captures {
  using Side = S;
  template <class E, int Rank = N> using Array = Side::template Array<E, Rank>;

  Array<T> w0, w1, r0, g0; ///< Each index owns its elements of w and r, which may be the same ones.
  Array<U> w2, r1, g1;     ///< Any index may read any element of g.
  Array<u32, 1> cells;     ///< For atomics.
  std::array<Array<T>, 2> both; ///< w0 and w1.
  Array<T, 1> anchor;           ///< One element of w0's allocation.
  Array<T*, 1> rows;            ///< Null, w0's data, that of an array like it, and g0's.
};

template <class S, class T, class U, int N> struct ArgumentsAndTables : Arguments<S, T, U, N> {
  i32 low[160], high[160];
  i16 last[160];
  const Tables* tables;
};

struct Device {
  template <class T, int N> using Array = weft::Array<T, N>;

  template <class T> static void atomic_add(T& cell, std::type_identity_t<T> x) {
    weft::atomic_add(cell, x);
  }
  template <class T> static void atomic_sub(T& cell, std::type_identity_t<T> x) {
    weft::atomic_sub(cell, x);
  }
  template <class T> static void atomic_and(T& cell, std::type_identity_t<T> x) {
    weft::atomic_and(cell, x);
  }
  template <class T> static void atomic_or(T& cell, std::type_identity_t<T> x) {
    weft::atomic_or(cell, x);
  }
  template <class T> static void atomic_xor(T& cell, std::type_identity_t<T> x) {
    weft::atomic_xor(cell, x);
  }
  template <class T> static void atomic_min(T& cell, std::type_identity_t<T> x) {
    weft::atomic_min(cell, x);
  }
  template <class T> static void atomic_max(T& cell, std::type_identity_t<T> x) {
    weft::atomic_max(cell, x);
  }
  template <class F> static F fmin(F a, F b) { return std::fmin(a, b); }
  template <class F> static F fmax(F a, F b) { return std::fmax(a, b); }
};

struct HostView {
  void* first;
  std::array<Index, 3> extents, steps;

  /// In elements. Ends the process if an index is out of range, which is the generator's fault.
  Index offset(Index i, Index j, Index k) const;
  Index shape(int dim) const { return extents[dim]; }
  Index stride(int dim) const { return steps[dim]; }
};

template <class T> struct HostArray : HostView {
  T* data() const { return static_cast<T*>(first); }
  T& operator()(Index i, Index j = 0, Index k = 0) const { return data()[offset(i, j, k)]; }
};

struct Host {
  template <class T, int> using Array = HostArray<T>;

  template <class T> static void atomic_add(T& cell, std::type_identity_t<T> x) {
    cell = T(u64(cell) + u64(x));
  }
  template <class T> static void atomic_sub(T& cell, std::type_identity_t<T> x) {
    cell = T(u64(cell) - u64(x));
  }
  template <class T> static void atomic_and(T& cell, std::type_identity_t<T> x) { cell &= x; }
  template <class T> static void atomic_or(T& cell, std::type_identity_t<T> x) { cell |= x; }
  template <class T> static void atomic_xor(T& cell, std::type_identity_t<T> x) { cell ^= x; }
  template <class T> static void atomic_min(T& cell, std::type_identity_t<T> x) {
    cell = std::min(cell, x);
  }
  template <class T> static void atomic_max(T& cell, std::type_identity_t<T> x) {
    cell = std::max(cell, x);
  }
  // C leaves the order of the two zeros open. In a kernel the negative one is less.
  template <class F> static F fmin(F a, F b) {
    return a < b || (a == b && std::signbit(a)) ? a : b;
  }
  template <class F> static F fmax(F a, F b) {
    return a < b || (a == b && std::signbit(a)) ? b : a;
  }
};

} // namespace differential
