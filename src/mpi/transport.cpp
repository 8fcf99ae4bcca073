/// Whether a channel gets NCCL. The ranks decide each step together.
#include "mpi/channel.hpp"

#include "contract/rank_device.hpp"
#include "support/setting.hpp"

#include <bit>

namespace weft::mpi::detail {
namespace {

using sparse::detail::check_together;
using sparse::detail::objection_of;
using weft::detail::setting;

/// Solvers beyond these use MPI, since each communicator takes memory on the GPU.
constexpr std::size_t most_lent = 8;

} // namespace

Device Channel::local_device() const {
  if (device_) return *device_;
  const Device best = default_device();
  const bool is_numbered = setting("WEFT_DEVICE").find(':') != std::string::npos;
  if (is_numbered || group_->local_rank == 0 || best.info().kind != DeviceKind::gpu) return best;
  return weft::detail::contract::device_of_rank(devices(), best, group_->local_rank);
}

std::string_view Channel::transport() const {
  return sums_ ? sums_->communicator().api().name : "mpi";
}

std::shared_ptr<nccl::Communicator> Channel::open_nccl(Device device) {
  auto communicator = nccl::Communicator::open(*this, device);
  Engine::started().note(device);
  Engine::started().update(*group_,
                           [&](Group& group) { group.nccl_communicators.push_back(communicator); });
  return communicator;
}

void Channel::choose_transport() {
  const std::string_view chosen = setting("WEFT_MPI_TRANSPORT");
  const bool is_demanded = chosen == "nccl" || chosen == "rccl";
  check_together(this, [&] {
    if (!chosen.empty() && chosen != "mpi" && !is_demanded)
      refuse("WEFT_MPI_TRANSPORT is \"", chosen, "\", but takes mpi, nccl or rccl.");
  });
  const std::string objection = objection_of([&] {
    std::optional<Device> device;
    check_together(this, [&] {
      if (chosen == "mpi") refuse("WEFT_MPI_TRANSPORT is mpi.");
      if (size() == 1 && !is_demanded) refuse("there is no other rank.");
      // Without a thread that listens, nothing could free a rank from a kernel that waits.
      if (!works_in_background()) refuse("MPI was not started with MPI_THREAD_MULTIPLE.");
      try {
        device = local_device();
      } catch (const Error& error) {
        throw UsageError(error.what());
      }
    });
    const auto for_sums = open_nccl(device.value());
    const auto for_halos = open_nccl(device.value());
    sums_.emplace(group_, for_sums, comm_);
    halos_.emplace(group_, for_halos, comm_);
  });
  if (!objection.empty() && is_demanded)
    refuse("WEFT_MPI_TRANSPORT is ", chosen, ", but ", objection.substr(std::strlen("weft: ")));
}

std::shared_ptr<nccl::Communicator> Channel::lend_nccl(Device device, std::shared_ptr<void>& loan) {
  if (!sums_) return nullptr;
  // A bit for each that is free here, or not yet open. There are none for another device.
  const auto free = std::make_shared<unsigned>(0);
  for (std::size_t number = 0; number < most_lent; ++number)
    if (device == sums_->communicator().device() &&
        (number >= lent_.size() || lent_[number].loan.expired()))
      *free |= 1U << number;
  run(free, [=](MPI_Comm comm, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, free.get(), 1, MPI_UNSIGNED, MPI_BAND, comm, request);
  });
  if (*free == 0) return nullptr;
  const std::size_t number = std::countr_zero(*free);
  if (number == lent_.size() &&
      !objection_of([&] { lent_.push_back({open_nccl(device), {}}); }).empty())
    return nullptr;
  lent_[number].loan = loan = std::make_shared<int>();
  return lent_[number].communicator;
}

} // namespace weft::mpi::detail
