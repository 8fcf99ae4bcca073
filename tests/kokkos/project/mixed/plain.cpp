#include <Kokkos_Core.hpp>

double first_of(const Kokkos::View<double*>& values) { return values(0); }
