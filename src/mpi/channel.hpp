/// Ties MPI's operations to streams.
#pragma once

#include "mpi/engine.hpp"
#include "mpi/staging.hpp"
#include "sparse/team.hpp"

namespace weft::mpi::detail {

/// One of a group's communicators: a `Comm`'s own, or a solver's.
class Channel final : public sparse::detail::Team, public std::enable_shared_from_this<Channel> {
public:
  explicit Channel(std::shared_ptr<Group> group);
  Channel(std::shared_ptr<Channel> parent, MPI_Comm comm);
  ~Channel() override;

  const Group& group() const { return *group_; }

  /// A send needs no `finish`.
  Request start(const Stream& stream, Sequence::Kind kind, const std::vector<Message>& sends,
                const std::vector<Message>& receives);
  Request start_reduction(const Stream& stream, const Payload& from, const Payload& to,
                          const Reduction& reduction);
  /// Keeps this rank in step, with empty messages that make its neighbours throw.
  void refuse_exchange(const std::vector<Message>& sends, const std::vector<Message>& receives);
  /// Waits for the collective that `post` starts, on the host's memory, which is `memory`.
  void run(std::shared_ptr<void> memory, std::function<int(MPI_Comm, MPI_Request*)> post);

  int rank() const override { return group_->rank; }
  int size() const override { return group_->size; }
  bool works_in_background() const override { return Engine::started().has_thread(); }
  std::shared_ptr<Team> split() override;
  std::vector<Bytes> all_to_all(const std::vector<Bytes>& messages) override;
  void agree(const std::string& objection) override;
  void fail(const std::string& why) noexcept override;
  Finish start_sum(const Stream& stream, const Array<float>& values) override;
  Finish start_sum(const Stream& stream, const Array<double>& values) override;
  Finish start_exchange(const Stream& stream, std::span<const sparse::detail::Neighbour> neighbours,
                        const Array<const std::byte, 2>& sent,
                        const Array<std::byte, 2>& received) override;

private:
  /// A payload, and its part of the buffer.
  using Parts = std::vector<std::pair<Payload, Array<std::byte>>>;

  /// A solver's calls come from a thread that is there to wait.
  bool waits_on_host() const { return parent_ != nullptr || !works_in_background(); }
  std::shared_ptr<Operation> make_operation(Sequence::Kind kind, int peer = 0, int tag = 0) const;
  Request queue(const Stream& stream, const std::shared_ptr<Operation>& operation,
                const std::shared_ptr<Buffer>& buffer, const Parts& packed, Parts unpacked);

  std::shared_ptr<Group> group_;
  std::shared_ptr<Channel> parent_;
  MPI_Comm comm_;
  std::shared_ptr<Staging> staging_ = std::make_shared<Staging>();
};

} // namespace weft::mpi::detail
