/// Copies and fills of contiguous bytes. Kokkos makes kernels of all others.
#pragma once

#include <weft/copy.hpp>
#include <weft/kokkos/memory_space.hpp>

#include <impl/Kokkos_ZeroMemset_fwd.hpp>

namespace weft::detail::kokkos {

template <class Space> inline constexpr bool is_wefts = false;
template <Memory Kind> inline constexpr bool is_wefts<Kokkos::Impl::WeftMemorySpace<Kind>> = true;

/// An unmanaged View may call any memory of the host's pinned or shared.
template <class Space> bool is_for_host(const void* address, Device device) {
  return !std::is_same_v<Space, Kokkos::WeftSpace> &&
         (!is_wefts<Space> || !is_devices(address, device));
}

template <class To, class From>
void copy_bytes(const Stream& stream, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  const Device device = stream.device();
  const std::span target(static_cast<std::byte*>(to), bytes);
  const std::span source(static_cast<const std::byte*>(from), bytes);
  const auto view_of = [&]<class T>(std::span<T> all) {
    return Array<T>::borrow(all.data(), all.size(), device);
  };
  const bool to_host = is_for_host<To>(to, device);
  const bool from_host = is_for_host<From>(from, device);
  if (to_host && from_host) {
    stream.synchronize();
    std::memmove(to, from, bytes);
  } else if (to_host) {
    weft::copy(stream, view_of(source), target);
  } else if (from_host) {
    weft::copy(stream, source, view_of(target));
  } else {
    weft::copy(stream, view_of(source), view_of(target));
  }
}

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <class To, class From, class Space>
  requires(weft::detail::kokkos::is_wefts<To> || weft::detail::kokkos::is_wefts<From>)
struct DeepCopy<To, From, Space> {
  DeepCopy(void* to, const void* from, std::size_t bytes) {
    const Weft usual;
    weft::detail::kokkos::copy_bytes<To, From>(usual.stream(), to, from, bytes);
    usual.stream().synchronize();
  }

  DeepCopy(const Space& space, void* to, const void* from, std::size_t bytes) {
    if constexpr (std::is_same_v<Space, Weft>) {
      weft::detail::kokkos::copy_bytes<To, From>(space.stream(), to, from, bytes);
    } else {
      space.fence("Kokkos::Impl::DeepCopy: fence before a copy on Weft");
      static_cast<void>(DeepCopy(to, from, bytes));
    }
  }
};

template <> struct ZeroMemset<Weft> {
  ZeroMemset(const Weft& space, void* first, std::size_t bytes) {
    weft::fill(space.stream(),
               weft::Array<std::byte>::borrow(static_cast<std::byte*>(first), bytes,
                                              space.stream().device()),
               std::byte{});
  }
};

} // namespace Kokkos::Impl
