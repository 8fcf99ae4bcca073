// The heat example, shared among MPI's ranks: mpirun -n 4 heat_mpi [SIZE [STEPS]]
//
// Each step starts the exchange of the edges, updates the core meanwhile, and then updates the rim.
#include "plate.hpp"

#include <weft/mpi.hpp>

#include <cstdio>
#include <utility>

namespace {

using heat::Field;
using weft::Index;

void simulate(Index n, Index steps) {
  const weft::mpi::Comm comm(MPI_COMM_WORLD);
  const weft::mpi::Domain<2> domain(comm, {n, n}, {.ghosts = 1, .corners = false});
  Field u(domain.local_shape(), comm.local_device());
  Field next(domain.local_shape(), comm.local_device());
  // Ghosts beyond the plate's edges are its border, which no exchange touches.
  weft::for_each(u.shape(), [=, origin = domain.origin()](Index i, Index j) {
    u(i, j) = next(i, j) = heat::initial_temperature(origin[0] + i + 1, origin[1] + j + 1, n);
  });

  for (Index step = 0; step < steps; ++step) {
    const auto advance = [=](Index i, Index j) { next(i, j) = heat::one_step_later(u, i, j); };
    auto halo = domain.start_exchange(u);
    weft::for_each(domain.core(), advance);
    halo.finish();
    for (const weft::Box<2>& box : domain.rim()) weft::for_each(box, advance);
    std::swap(u, next);
  }

  const auto cell = [=](Index i, Index j) { return u(i, j); };
  const weft::Scalar<double> mine =
      weft::transform_reduce(domain.owned(), 0.0, std::plus<>{}, cell);
  const double total = comm.all_reduce(mine, std::plus<>{}).get();
  if (comm.rank() == 0)
    std::printf("%ld x %ld ranks, the first on %s\nMean at the end: %.6f\n", domain.ranks()[0],
                domain.ranks()[1], u.device().id().c_str(), total / (n * n));
}

int run(int argc, char** argv) try {
  const Index n = heat::argument(argc, argv, 1, 2000);
  const Index steps = heat::argument(argc, argv, 2, 500);
  if (argc > 3 || n < 1 || steps < 0) {
    std::fputs("Usage: heat_mpi [SIZE [STEPS]]\n", stderr);
    return 2;
  }
  simulate(n, steps);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

} // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  const int status = run(argc, argv);
  MPI_Finalize();
  return status;
}
