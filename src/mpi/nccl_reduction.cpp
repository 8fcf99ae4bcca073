#include "mpi/nccl_work.hpp"
#include "mpi/ordered_keys.hpp"

namespace weft::mpi::detail {
namespace {

using nccl::Status;

/// NCCL's own minimum of reals may drop a NaN, so they travel as integers in the same order.
struct NcclReduction {
  nccl::Type type;
  nccl::Operator op;
  Index element_bytes;
  bool uses_keys = false;
};

NcclReduction reduction_for(Sum operation) {
  using enum nccl::Type;
  using nccl::Operator;
  const int number = static_cast<int>(operation);
  if (is_addition(operation)) {
    constexpr std::array types{float32, float64, uint32, uint64};
    const int place = number - static_cast<int>(Sum::of_floats);
    return {types[place], Operator::sum, place % 2 == 0 ? 4 : 8};
  }
  constexpr std::array types{uint32, uint64, uint32, uint64, int32, int64};
  const int place =
      (number - static_cast<int>(Sum::least_of_floats)) % static_cast<int>(types.size());
  return {types[place], operation < Sum::greatest_of_floats ? Operator::min : Operator::max,
          place % 2 == 0 ? 4 : 8, place < 2};
}

} // namespace

class NcclRoute::AllReduce final : public Work {
public:
  AllReduce(const NcclRoute& route, const Array<std::byte>& values, Sum operation)
      : Work(route, values.size()), values_(values.data()), reduction_(reduction_for(operation)),
        bytes_(values.size()) {
    const auto number = static_cast<Index>(operation);
    *extremes_ = {bytes_, -bytes_, number, -number, is_recorded_, -Index{is_recorded_}};
  }

private:
  std::vector<int> peers() const override { return {}; }

  std::shared_ptr<Operation> make_greeting() override {
    auto operation = make_operation(route_.group_, {route_.greetings_, Sequence::Kind::collective});
    operation->memory = extremes_;
    operation->collective = [values = extremes_.get()](MPI_Comm comm, MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, values->data(), static_cast<int>(values->size()),
                            MPI_INT64_T, MPI_MAX, comm, request);
    };
    return operation;
  }

  bool is_same_everywhere(std::size_t pair) const {
    return (*extremes_)[2 * pair] == -(*extremes_)[2 * pair + 1];
  }

  Status call(nccl::Handle handle, std::byte* scratch, void* stream) const override {
    if (!is_same_everywhere(0) || !is_same_everywhere(1) || !is_same_everywhere(2))
      return Status::success;
    void* values = scratch != nullptr ? scratch : values_;
    return route_.communicator_->api().all_reduce(values, values, bytes_ / reduction_.element_bytes,
                                                  reduction_.type, reduction_.op, handle, stream);
  }

  void check_greeting() const override {
    if (!is_same_everywhere(0))
      refuse("all_reduce was given ", -(*extremes_)[1], " bytes on one rank, and ", (*extremes_)[0],
             " on another. Check the arrays' sizes and types.");
    if (!is_same_everywhere(1))
      refuse("all_reduce was given different types or operators on different ranks.");
    if (!is_same_everywhere(2)) refuse_mixed_capture();
  }

  void* values_;
  NcclReduction reduction_;
  Index bytes_;
  /// Three numbers that must agree, each with its negation, so that one maximum finds both ends.
  std::shared_ptr<std::array<Index, 6>> extremes_ = std::make_shared<std::array<Index, 6>>();
};

NcclRoute::Finish NcclRoute::start_reduction(const Stream& stream, const Array<std::byte>& values,
                                             Sum operation, bool overlaps,
                                             const std::shared_ptr<const void>& owner) const {
  const bool is_foreign = stream.device() != communicator_->device();
  const Stream& lane = overlaps || is_foreign ? communicator_->lane() : stream;
  const Array<std::byte> near = is_foreign ? values.to(lane, lane.device()) : values;
  const auto [type, op, element_bytes, uses_keys] = reduction_for(operation);
  if (uses_keys) to_ordered_keys(lane, near, element_bytes, op == nccl::Operator::min);
  const auto work = std::make_shared<AllReduce>(*this, near, operation);
  work->enlist(owner);
  weft::detail::queue_external(lane, {}, writes(near, communicator_->turn()), work);
  if (uses_keys) from_ordered_keys(lane, near, element_bytes);
  if (is_foreign) weft::copy(lane, near, values);
  return finish_of(stream, lane, work, values);
}

} // namespace weft::mpi::detail
