#include "mpi/nccl_api.hpp"

#include "contract/interop.hpp"
#include "mpi/group.hpp"

#include <dlfcn.h>

#include <map>
#include <mutex>

namespace weft::mpi::detail::nccl {
namespace {

using Vendor = weft::detail::contract::Interop::Collectives;

/// 2.12. Messages came with 2.7, and could be recorded in a graph from 2.9.
constexpr int oldest_version = 21'200;

Api open(const Vendor& vendor) {
  void* library = dlopen(vendor.file, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse(dlerror(), ".");
  Api api{.name = vendor.name};
  const auto look_up = [&]<class Function>(Function*& entry, const char* symbol) {
    entry = reinterpret_cast<Function*>(dlsym(library, symbol));
    if (entry == nullptr) refuse(vendor.file, " lacks ", symbol, ".");
  };
  look_up(api.get_version, "ncclGetVersion");
  int version = 0;
  if (api.get_version(&version) != Status::success || version < oldest_version)
    refuse(vendor.file, " is older than 2.12.");
  look_up(api.get_unique_id, "ncclGetUniqueId");
  look_up(api.init_rank, "ncclCommInitRank");
  look_up(api.abort, "ncclCommAbort");
  look_up(api.get_async_error, "ncclCommGetAsyncError");
  look_up(api.get_error_string, "ncclGetErrorString");
  look_up(api.group_start, "ncclGroupStart");
  look_up(api.group_end, "ncclGroupEnd");
  look_up(api.send, "ncclSend");
  look_up(api.receive, "ncclRecv");
  look_up(api.all_reduce, "ncclAllReduce");
  return api;
}

} // namespace

const Api& api_for(Device device) {
  const Vendor* vendor = &weft::detail::interop_of(device).collectives;
  if (vendor->file == nullptr) refuse(device.id(), " has neither NCCL nor RCCL.");
  static std::mutex mutex;
  static auto& opened = *new std::map<const Vendor*, Api>;
  const std::scoped_lock lock(mutex);
  if (!opened.contains(vendor)) opened.emplace(vendor, open(*vendor));
  return opened.at(vendor);
}

} // namespace weft::mpi::detail::nccl
