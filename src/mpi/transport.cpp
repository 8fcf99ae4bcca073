/// Whether a channel gets NCCL. The ranks decide each step together.
#include "mpi/channel.hpp"

#include "contract/rank_device.hpp"
#include "support/setting.hpp"

#include <cstring>

namespace weft::mpi::detail {
namespace {

using sparse::detail::check_together;
using sparse::detail::objection_of;
using weft::detail::setting;

/// Whether a solve in this process has NCCL. Two communicators' kernels could wait for each other
/// if ranks started them in different orders, and solves keep no order among themselves.
constinit std::atomic<bool> is_solving{false};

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
    sparse::detail::try_together(this, [&] {
      if (chosen == "mpi") refuse("WEFT_MPI_TRANSPORT is mpi.");
      if (size() == 1 && !is_demanded) refuse("there is no other rank.");
      // Without a thread that listens, nothing could free a rank from a kernel that waits.
      if (!works_in_background()) refuse("MPI was not started with MPI_THREAD_MULTIPLE.");
      device = local_device();
    });
    const auto for_sums = open_nccl(device.value());
    const auto for_halos = open_nccl(device.value());
    sums_.emplace(group_, for_sums, comm_);
    halos_.emplace(group_, for_halos, comm_);
  });
  if (!objection.empty() && is_demanded)
    refuse("WEFT_MPI_TRANSPORT is ", chosen, ", but ", objection.substr(std::strlen("weft: ")));
}

bool Channel::holds_everywhere(bool holds) {
  const auto all = std::make_shared<int>(holds ? 1 : 0);
  run(all, [=](MPI_Comm comm, MPI_Request* request) {
    return MPI_Iallreduce(MPI_IN_PLACE, all.get(), 1, MPI_INT, MPI_MIN, comm, request);
  });
  return *all == 1;
}

std::shared_ptr<nccl::Communicator> Channel::nccl_for_solver(Device device) {
  if (!sums_ || !holds_everywhere(device == sums_->communicator().device())) return nullptr;
  if (for_solvers_ == nullptr) objection_of([&] { for_solvers_ = open_nccl(device); });
  return for_solvers_;
}

std::shared_ptr<void> Channel::begin_solve() {
  if (for_solvers_ == nullptr) return nullptr;
  std::shared_ptr<void> turn;
  if (!is_solving.exchange(true))
    turn.reset(this, [](Channel* self) {
      self->sums_.reset();
      self->halos_.reset();
      is_solving = false;
    });
  if (!holds_everywhere(turn != nullptr)) return nullptr;
  // A solve's exchanges and sums have one order, so one communicator serves both.
  sums_ = halos_.emplace(group_, for_solvers_, MPI_COMM_NULL);
  return turn;
}

} // namespace weft::mpi::detail
