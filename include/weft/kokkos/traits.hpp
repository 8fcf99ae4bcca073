/// What Kokkos's other libraries ask of an execution space. Each answer is that for CUDA.
#pragma once

#include <weft/kokkos/memory_space.hpp>

#include <KokkosExp_MDRangePolicy.hpp>

namespace Kokkos {

template <> struct default_outer_direction<Weft> {
  using type = Iterate;
  static constexpr Iterate value = Iterate::Left;
};
template <> struct default_inner_direction<Weft> : default_outer_direction<Weft> {};

template <class Rank, Impl::TeamMDRangeThreadAndVector Both>
struct Impl::ThreadAndVectorNestLevel<Rank, Weft, Both> : AcceleratorBasedNestLevel<Rank, Both> {};

namespace Experimental {

namespace Impl {
template <class Space> struct stdalgo_must_use_kokkos_single_for_team_scan;
template <> struct stdalgo_must_use_kokkos_single_for_team_scan<Weft> : std::true_type {};
} // namespace Impl

namespace simd_abi {
class scalar;
namespace Impl {
template <class Space> struct ForSpace;
template <> struct ForSpace<Weft> {
#if KOKKOS_VERSION < 40699
  using type = scalar;
#else
  template <class T> using type = scalar;
#endif
#if KOKKOS_VERSION < 50000
  template <int Lanes> using simd_abi = scalar;
#else
  template <class T, auto Lanes> using simd_abi = scalar;
#endif
};
} // namespace Impl
} // namespace simd_abi

} // namespace Experimental

} // namespace Kokkos
