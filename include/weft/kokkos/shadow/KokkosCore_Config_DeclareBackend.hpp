// Kokkos_Core.hpp reads this for its back ends.
#pragma once

#include_next <KokkosCore_Config_DeclareBackend.hpp>

#include <weft/kokkos/backend.hpp>
