// Kokkos reads this before it defines its own macros.
#pragma once

#include_next <KokkosCore_Config_SetupBackend.hpp>

#include <weft/kokkos/setup.hpp>
