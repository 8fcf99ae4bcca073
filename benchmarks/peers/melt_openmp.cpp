// The melt in OpenMP. Each atom's list is contiguous, and its forces are summed in vector lanes.
#include "melt_peer.hpp"
#include "openmp_team.hpp"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <new>
#include <numeric>

namespace weft::detail::bench {
namespace {

using melt_peer::State;
using melt_peer::Vec;

struct OpenMp {
  template <class T> static void resize(T*& array, std::size_t count) {
    constexpr std::size_t line = 64;
    std::free(array);
    array = static_cast<T*>(std::aligned_alloc(line, (count * sizeof(T) / line + 1) * line));
    if (array == nullptr) throw std::bad_alloc();
  }
  static void clear(int* array, int count) { std::fill_n(array, count, 0); }
  static int read(const int* cell) { return *cell; }
  static void wait() {}
  static int* host_flag() {
    static int flag = 0;
    return &flag;
  }
  /// There is one entry for about twenty atoms, so threads would not pay.
  static void scan(int* array, int count) { std::partial_sum(array, array + count, array); }

  template <class Body> static void each(int n, Body body) {
#pragma omp parallel for schedule(static) firstprivate(body)
    for (int i = 0; i < n; ++i) body(i);
  }

  static int add(int* cell, int value) { return __atomic_fetch_add(cell, value, __ATOMIC_RELAXED); }
  static void set(int* flag) { __atomic_store_n(flag, 1, __ATOMIC_RELAXED); }
  static void raise(int* cell, int value) {
#pragma omp critical
    *cell = std::max(*cell, value);
  }
  static int* entry(const State& s, std::int64_t i, int k) { return s.list + i * s.room + k; }
  static int once(const int* entry) { return *entry; }
  static const Vec& fetch(const Vec* position) { return *position; }
};

} // namespace

const PeerModule* weft_peer_module() {
  using Melt = melt_peer::Melt<OpenMp>;
  return module_of("cpu", start_team, Melt::kernels);
}

} // namespace weft::detail::bench
