#include "mpi/nccl_route.hpp"

#include "mpi/nccl_work.hpp"

namespace weft::mpi::detail {

class NcclRoute::Receipt final : public weft::detail::ExternalWork {
public:
  explicit Receipt(std::shared_ptr<const Work> work)
      : ExternalWork(
            {.alarm = work->traits.alarm, .answers_to_alarm = true, .may_hold_caller = true}),
        work_(std::move(work)) {}

  void prepare(const std::exception_ptr& /*upstream*/) override { work_->check(); }
  void queue(void* /*stream*/) override {}

private:
  std::shared_ptr<const Work> work_;
};

NcclRoute::NcclRoute(std::shared_ptr<Group> group, std::shared_ptr<nccl::Communicator> communicator,
                     MPI_Comm greetings)
    : group_(std::move(group)), communicator_(std::move(communicator)), greetings_(greetings) {}

NcclRoute::Finish NcclRoute::finish_of(const Stream& stream, const Stream& lane,
                                       const std::shared_ptr<const Work>& work,
                                       const Array<std::byte>& result) const {
  const auto receipt = greets() ? std::make_shared<Receipt>(work) : nullptr;
  return [=, end = lane == stream ? Event() : lane.record()] {
    stream.wait(end);
    try {
      if (receipt != nullptr) weft::detail::queue_external(stream, {}, writes(result), receipt);
    } catch (const Error&) {
      // It goes to the next wait, however soon it is known.
      stream.enqueue(writes(result),
                     [error = std::current_exception()] { std::rethrow_exception(error); });
    }
  };
}

} // namespace weft::mpi::detail
