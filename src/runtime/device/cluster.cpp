#include "runtime/device/cluster.hpp"

#include "contract/interop.hpp"
#include "support/setting.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>

namespace weft::detail {
namespace {

bool is_from(const contract::Interop::Visibility& vendor, const std::string& name,
             const DeviceInfo& info) {
  std::string id;
  std::ifstream("/sys/bus/pci/devices/" + info.pci_address + "/vendor") >> id;
  if (!id.empty()) return id == vendor.pci_vendor;
  return std::ranges::any_of(vendor.brands, [&](const char* brand) {
    return brand != nullptr && name.find(brand) != name.npos;
  });
}

} // namespace

std::size_t local_rank() {
  // Under mpirun in a SLURM job, SLURM's number is that of the launcher's daemon, so it comes last.
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
        "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"}) {
    const std::string_view text = setting(name);
    std::size_t rank = 0;
    if (std::from_chars(text.begin(), text.end(), rank).ec == std::errc{}) return rank;
  }
  return 0;
}

const char* variable_hiding(const std::string& name, const DeviceInfo& info,
                            const AddressesIn& addresses_in) {
  if (info.kind != DeviceKind::gpu) return nullptr;
  for (const contract::Interop* obeying : interops())
    for (const char* variable : obeying->visibility.variables)
      if (variable != nullptr && std::getenv(variable) != nullptr &&
          info.backend != obeying->backend && is_from(obeying->visibility, name, info) &&
          (info.pci_address.empty() ||
           std::ranges::count(addresses_in(obeying->backend), info.pci_address) == 0))
        return variable;
  return nullptr;
}

} // namespace weft::detail
