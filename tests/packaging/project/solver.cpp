// OpenMP and a kernel in one file.
#include "sample.hpp"
#include "settings.hpp"

#include <weft/weft.hpp>

#include <omp.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

std::string run_solver() {
  int speed = 0;
#pragma omp parallel num_threads(2) reduction(+ : speed)
  speed += 1 + 2 * omp_get_thread_num();
#ifdef WITH_MPI
  MPI_Initialized(&speed);
  speed += 6;
#endif
  const weft::Array<double> x(1);
  settings = std::make_unique<Settings>(Settings{speed});
  weft::for_each(1, [&](weft::Index i) { x[i] = energy(settings->speed); });
  return compiler + std::to_string(static_cast<int>(x.get(0)));
}
