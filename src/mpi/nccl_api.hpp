/// The part of NCCL that Weft calls. AMD's RCCL has the same names and types.
#pragma once

#include <weft/device.hpp>

#include <cstddef>
#include <string_view>

namespace weft::mpi::detail::nccl {

using Handle = struct OpaqueCommunicator*;

struct UniqueId {
  char bytes[128];
};

enum class Status : int { success = 0, in_progress = 7 };
enum class Type : int { uint8 = 1, int32, uint32, int64, uint64, float32 = 7, float64 };
enum class Operator : int { sum = 0, max = 2, min = 3 };

struct Api {
  std::string_view name; ///< "nccl" or "rccl".

  Status (*get_version)(int*);
  Status (*get_unique_id)(UniqueId*);
  Status (*init_rank)(Handle*, int ranks, UniqueId, int rank);
  Status (*abort)(Handle);
  Status (*get_async_error)(Handle, Status*);
  const char* (*get_error_string)(Status);
  Status (*group_start)();
  Status (*group_end)();
  Status (*send)(const void*, std::size_t, Type, int peer, Handle, void* stream);
  Status (*receive)(void*, std::size_t, Type, int peer, Handle, void* stream);
  Status (*all_reduce)(const void*, void*, std::size_t, Type, Operator, Handle, void* stream);
};

/// Opens the library for `device`'s back end, for good. Throws `UsageError` with why it cannot.
const Api& api_for(Device device);

} // namespace weft::mpi::detail::nccl
