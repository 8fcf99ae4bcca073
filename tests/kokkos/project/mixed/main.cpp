#include <Kokkos_Core.hpp>

double first_of(const Kokkos::View<double*>& values);

// NOLINTNEXTLINE(bugprone-exception-escape): it must not link.
int main() { return static_cast<int>(first_of(Kokkos::View<double*>())); }
