// As on Kokkos's other devices, a ScatterView is one copy, which takes atomics.
#pragma once

#include_next <Kokkos_ScatterView.hpp>

namespace Kokkos::Impl::Experimental {

template <> struct DefaultDuplication<Weft> {
  using type = Kokkos::Experimental::ScatterNonDuplicated;
};
template <class Duplication> struct DefaultContribution<Weft, Duplication> {
  using type = Kokkos::Experimental::ScatterAtomic;
};

} // namespace Kokkos::Impl::Experimental
