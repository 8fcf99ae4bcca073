// Kokkos reads this just before it chooses its default space, from a closed list. Weft takes
// OpenACC's place in that list, until the end of Kokkos_Core_fwd.hpp.
#pragma once

#include_next <KokkosCore_Config_FwdBackend.hpp>

#include <weft/kokkos/forward.hpp>

namespace Kokkos::Experimental {
using OpenACC = Weft;
}
#define KOKKOS_ENABLE_OPENACC
#define KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_OPENACC
