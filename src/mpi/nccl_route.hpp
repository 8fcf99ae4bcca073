/// Exchanges and reductions through NCCL, in a stream's order.
///
/// NCCL checks nothing, and a kernel that waits for a rank can hold up the whole device. So before
/// a caller's own operation goes to NCCL, the ranks *greet* each other through MPI: each says that
/// it has come that far, and with what lengths. That waits for no device. A solver's operations
/// agree by construction, and a graph's greet only as they are recorded.
#pragma once

#include "mpi/engine.hpp"
#include "mpi/nccl_communicator.hpp"

namespace weft::mpi::detail {

/// What passes one way between two ranks.
struct Run {
  Index place = 0;
  Index bytes = 0;
  Index used_bytes = 0; ///< Without the gaps between its messages.
};

struct Link {
  int peer;
  Run sent{};
  Run received{};
};

class NcclRoute {
public:
  /// Lets later work on the stream see what was started.
  using Finish = sparse::detail::Team::Finish;

  /// It greets through `greetings`, unless that is null.
  NcclRoute(std::shared_ptr<Group> group, std::shared_ptr<nccl::Communicator> communicator,
            MPI_Comm greetings);

  const nccl::Communicator& communicator() const { return *communicator_; }

  /// A graph that records one of these keeps `owner`. Arrays on another device pass through NCCL's.
  Finish start_exchange(const Stream& stream, std::vector<Link> links,
                        const Array<const std::byte>& sent, const Array<std::byte>& received,
                        const std::shared_ptr<const void>& owner) const;
  /// In place. Unless it `overlaps`, it is queued on `stream` itself.
  Finish start_reduction(const Stream& stream, const Array<std::byte>& values, Sum operation,
                         bool overlaps, const std::shared_ptr<const void>& owner) const;
  /// Keeps this rank in step, and makes the peers that expect anything of it throw.
  void refuse_exchange(const std::vector<int>& peers) const;

private:
  class Work;
  class Exchange;
  class AllReduce;
  class Receipt;

  bool greets() const { return greetings_ != MPI_COMM_NULL; }
  Finish finish_of(const Stream& stream, const Stream& lane,
                   const std::shared_ptr<const Work>& work, const Array<std::byte>& result) const;

  std::shared_ptr<Group> group_;
  std::shared_ptr<nccl::Communicator> communicator_;
  MPI_Comm greetings_;
};

} // namespace weft::mpi::detail
