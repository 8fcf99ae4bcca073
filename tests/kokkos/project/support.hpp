/// Each program here is written once, for any space, and must give the same on Weft as on the host.
#pragma once

#include <Kokkos_Core.hpp>
#include <gtest/gtest.h>

#include <iostream>
#include <vector>

namespace on_kokkos {

using Host = Kokkos::DefaultHostExecutionSpace;
using Results = std::vector<long>;

static_assert(std::is_same_v<Kokkos::DefaultExecutionSpace, Kokkos::Weft>);

KOKKOS_INLINE_FUNCTION int noise(long i) {
  return static_cast<int>((static_cast<unsigned long>(i + 77) * 0x9e3779b97f4a7c15U >> 40U) %
                          2003) -
         1001;
}

/// Adds a View's elements, in row-major order whatever its layout.
template <class View> void append(Results& results, const View& view) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
  for (std::size_t i = 0; i < host.extent(0); ++i)
    for (std::size_t j = 0; j < host.extent(1); ++j)
      for (std::size_t k = 0; k < host.extent(2); ++k)
        results.push_back(static_cast<long>(host.access(i, j, k)));
}

/// `program(space, results)`.
template <class Program> void expect_as_on_host(const Program& program) {
  Results on_host;
  Results on_weft;
  program(Host(), on_host);
  program(Kokkos::Weft(), on_weft);
  ASSERT_FALSE(on_host.empty());
  ASSERT_EQ(on_weft.size(), on_host.size());
  for (std::size_t i = 0; i < on_host.size(); ++i)
    ASSERT_EQ(on_weft[i], on_host[i]) << "result " << i;
}

inline const weft::DeviceInfo& device_info() { return Kokkos::Weft().stream().device().info(); }

} // namespace on_kokkos
