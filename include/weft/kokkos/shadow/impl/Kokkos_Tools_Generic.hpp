// Kokkos tells a kernel's label only to its tools, so Weft listens on the way there.
#pragma once

#define begin_parallel_for tell_tools_of_for
#define begin_parallel_reduce tell_tools_of_reduce
#define begin_parallel_scan tell_tools_of_scan
#include_next <impl/Kokkos_Tools_Generic.hpp>
#undef begin_parallel_for
#undef begin_parallel_reduce
#undef begin_parallel_scan

#include <weft/kokkos/labels.hpp>
