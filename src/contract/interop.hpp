/// What other software knows a back end by. Each back end states its own.
#pragma once

#include <weft/device.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace weft::detail {
namespace contract {

/// DLPack's numbers for kinds of memory.
enum class DlpackDevice : std::uint8_t {
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  opencl = 4,
  vulkan = 7,
  rocm = 10,
  rocm_host = 11,
  other = 12,
  cuda_managed = 13
};

/// The extension by which an MPI says that it can read a GPU's memory.
enum class MpiExtension : std::uint8_t { none, cuda, rocm };

/// Places of an array that are not needed stay null or empty.
struct Interop {
  /// A maker of GPUs, and the variables by which a batch system hides them from a process.
  struct Visibility {
    std::string_view pci_vendor{};
    std::array<const char*, 4> brands{};
    std::array<const char*, 2> variables{};
  };
  /// A library with NCCL's interface.
  struct Collectives {
    std::string_view name{};
    const char* file = nullptr;
  };

  /// A library that multiplies matrices: with CBLAS's interface on the CPU, and else with cuBLAS's.
  struct Blas {
    std::array<const char*, 4> files{};
    std::string_view prefix{};
    std::string_view suffix{};    ///< Of the functions that make a handle and set its stream.
    int as_stored = 0;            ///< Its number for a matrix that is not transposed.
    bool has_mixed_types = false; ///< As in cuBLAS 11.
  };

  std::string_view backend{};
  Visibility visibility{}; ///< Its driver obeys those variables.
  Collectives collectives{};
  MpiExtension mpi_extension = MpiExtension::none;

  DlpackDevice dlpack = DlpackDevice::other;
  /// Other kinds of memory that its devices can use as their own.
  std::array<std::optional<DlpackDevice>, 2> also_reaches{};
  /// Whether other libraries can take its streams and its memory. The rest needs that.
  bool shares_streams = false;
  /// The number that stands for its default stream in DLPack.
  std::intptr_t default_stream = 0;
  bool has_cuda_interface = false;
  /// The names that the vendor's library may have been loaded by.
  std::array<const char*, 4> libraries{};
  /// Its function that waits for every stream of the current context.
  const char* synchronize = nullptr;
  Blas blas{};
};

} // namespace contract

/// One for each back end, best first. The runtime exports it.
std::span<const contract::Interop* const> interops();

inline const contract::Interop& interop_of(Device device) {
  static constexpr contract::Interop unknown;
  for (const contract::Interop* interop : interops())
    if (interop->backend == device.info().backend) return *interop;
  return unknown;
}

} // namespace weft::detail
