// The flow example in OpenMP. Threads share the rows, and each row is vectorised.
#include "flow_peer.hpp"
#include "openmp_team.hpp"

#include <algorithm>
#include <iterator>

namespace weft::detail::bench {
namespace {

using namespace cavity;

/// One thread finishes fewer cells before a team could start.
constexpr int least_shared = 4096;

template <int N, class Body, class... T>
[[gnu::noinline]] void run_row(int n, int row, const Body body, T* __restrict... arrays) {
  const int z = N == 3 ? row / n + 1 : 0;
  const int y = N == 3 ? row % n + 1 : row + 1;
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (int x = 1; x <= n; ++x) body(Cell<N>{n, z, y, x}, arrays...);
}

template <int N>
[[gnu::noinline]] double sum_row(int n, int row, const double* values, const double* f) {
  const int z = N == 3 ? row / n + 1 : 0;
  const int y = N == 3 ? row % n + 1 : row + 1;
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (int x = 1; x <= n; ++x) total += squared_residual<N>(n, z, y, x, values, f);
  return total;
}

struct Loops {
  template <int N, class Body, class... T> static void run(int n, const Body body, T*... arrays) {
    const int rows = N == 3 ? n * n : n;
    if (long{rows} * n < least_shared) {
      for (int row = 0; row < rows; ++row) run_row<N>(n, row, body, arrays...);
      return;
    }
#pragma omp parallel for schedule(static)
    for (int row = 0; row < rows; ++row) run_row<N>(n, row, body, arrays...);
  }

  static void clear(double* field, long size) {
#pragma omp parallel for simd schedule(static) if (parallel : size >= least_shared)
    for (long i = 0; i < size; ++i) field[i] = 0;
  }

  /// Returns the sum of the squares of the residual.
  template <int N> static double cycle(const Level* levels) {
    descend<N, Loops>(levels);
    const Level top = levels[0];
    const int rows = N == 3 ? top.n * top.n : top.n;
    double total = 0;
#pragma omp parallel for schedule(static) reduction(+ : total) firstprivate(top)
    for (int row = 0; row < rows; ++row) total += sum_row<N>(top.n, row, top.x, top.f);
    return total;
  }
};

constexpr PeerKernel kernels[] = {{"2d", simulate<2, Loops>}, {"3d", simulate<3, Loops>}};

} // namespace

const PeerModule* weft_peer_module() { return module_of("cpu", start_team, kernels); }

} // namespace weft::detail::bench
