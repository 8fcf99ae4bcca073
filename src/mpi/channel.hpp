/// Ties the ranks' operations to streams, and chooses their way: MPI, NCCL, or none for one rank.
#pragma once

#include "mpi/nccl_route.hpp"
#include "mpi/packing.hpp"
#include "mpi/staging.hpp"

namespace weft::mpi::detail {

/// One of a group's communicators: a `Comm`'s own, or a solver's.
class Channel final : public sparse::detail::Team, public std::enable_shared_from_this<Channel> {
public:
  Channel(std::shared_ptr<Group> group, std::optional<Device> device);
  Channel(std::shared_ptr<Channel> parent, MPI_Comm comm);
  ~Channel() override;

  const Group& group() const { return *group_; }
  /// The one that its `Comm` was given, or else this rank's turn among its node's.
  Device local_device() const;
  /// Every rank calls it, once. Unless `WEFT_MPI_TRANSPORT` demands NCCL, MPI is the fallback.
  void choose_transport();
  std::string_view transport() const;

  /// A send needs no `finish`.
  Request start(const Stream& stream, Sequence::Kind kind, Packing packing);
  Request start_reduction(const Stream& stream, const Payload& from, const Payload& to,
                          const Reduction& reduction);
  /// Keeps this rank in step, with empty messages that make its neighbours throw.
  void refuse_exchange(const Packing& packing);
  /// Waits for the collective that `post` starts, on the host's memory, which is `memory`.
  void run(std::shared_ptr<void> memory, std::function<int(MPI_Comm, MPI_Request*)> post);

  int rank() const override { return group_->rank; }
  int size() const override { return group_->size; }
  bool is_alone() const override { return size() == 1 && !sums_; }
  bool works_in_background() const override { return Engine::started().has_thread(); }
  std::shared_ptr<Team> split(Device device) override;
  std::shared_ptr<void> begin_solve() override;
  std::vector<Bytes> all_to_all(const std::vector<Bytes>& messages) override;
  void agree(const std::string& objection) override;
  void fail(const std::string& why) noexcept override;
  Finish start_sum(const Stream& stream, const Array<float>& values, bool overlaps) override;
  Finish start_sum(const Stream& stream, const Array<double>& values, bool overlaps) override;
  Finish start_exchange(const Stream& stream, std::span<const sparse::detail::Neighbour> neighbours,
                        const Array<const std::byte, 2>& sent,
                        const Array<std::byte, 2>& received) override;

private:
  /// A solver's calls come from a thread that is there to wait.
  bool waits_on_host() const { return parent_ != nullptr || !works_in_background(); }
  /// Throws unless operations can be started.
  void check_usable() const;
  Request queue(const Stream& stream, const std::shared_ptr<Operation>& operation,
                const std::shared_ptr<Buffer>& buffer, const Move& pack, Move unpack);
  /// `start` is given a buffer on the stream's device, once that is packed.
  Request queue_for_nccl(const Stream& stream, Index bytes, const Move& pack, Move unpack,
                         const std::function<Finish(const Array<std::byte>&)>& start);
  template <class T>
  Finish start_sum_of(const Stream& stream, const Array<T>& values, bool overlaps);

  bool holds_everywhere(bool holds);
  std::shared_ptr<nccl::Communicator> open_nccl(Device device);
  /// The solvers' one, or null. Every rank calls it.
  std::shared_ptr<nccl::Communicator> nccl_for_solver(Device device);

  std::shared_ptr<Group> group_;
  std::shared_ptr<Channel> parent_;
  MPI_Comm comm_;
  std::optional<Device> device_;
  std::shared_ptr<Staging> staging_ = std::make_shared<Staging>();

  /// Both or neither. Exchanges and reductions each have an order of their own.
  std::optional<NcclRoute> sums_;
  std::optional<NcclRoute> halos_;
  /// All solvers share it. A solver's channel has routes only while a solve has its turn.
  std::shared_ptr<nccl::Communicator> for_solvers_;
};

} // namespace weft::mpi::detail
