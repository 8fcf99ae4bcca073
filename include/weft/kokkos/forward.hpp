#pragma once

#include <weft/device.hpp>

namespace Kokkos {

class Weft;

namespace Impl {
template <weft::Memory Kind> class WeftMemorySpace;
}

using WeftSpace = Impl::WeftMemorySpace<weft::Memory::device>;
using WeftSharedSpace = Impl::WeftMemorySpace<weft::Memory::shared>;
using WeftHostPinnedSpace = Impl::WeftMemorySpace<weft::Memory::pinned>;

} // namespace Kokkos
