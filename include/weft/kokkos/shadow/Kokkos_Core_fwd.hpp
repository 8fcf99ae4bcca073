// Ends what KokkosCore_Config_FwdBackend.hpp begins.
#pragma once

#include_next <Kokkos_Core_fwd.hpp>

#undef KOKKOS_ENABLE_OPENACC
#undef KOKKOS_ENABLE_DEFAULT_DEVICE_TYPE_OPENACC

namespace Kokkos {
using SharedSpace = WeftSharedSpace;
using SharedHostPinnedSpace = WeftHostPinnedSpace;
} // namespace Kokkos
