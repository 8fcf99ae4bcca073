/// `Kokkos::Weft`, an execution space for the user's own Kokkos. Kokkos_Core.hpp includes it.
#pragma once

#include <weft/kokkos/atomics.hpp>
#include <weft/kokkos/deep_copy.hpp>
#include <weft/kokkos/nested_patterns.hpp>
#include <weft/kokkos/range_patterns.hpp>
#include <weft/kokkos/scan_pattern.hpp>
#include <weft/kokkos/sort.hpp>
#include <weft/kokkos/team_patterns.hpp>
#include <weft/kokkos/tokens.hpp>
#include <weft/kokkos/traits.hpp>
