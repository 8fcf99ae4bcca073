/// Sends, receives and reductions that are ordered like kernels.
#pragma once

#include <weft/algorithm/reduce.hpp>
#include <weft/mpi/message.hpp>
#include <weft/mpi/request.hpp>

#if !__has_include(<mpi.h>)
#error                                                                                             \
    "Build this file with MPI's flags, as in: OMPI_CXX=weft-c++ mpicxx. In CMake, link weft::mpi."
#endif
#include <mpi.h>

#include <memory>
#include <string>
#include <string_view>

namespace weft::mpi {

inline constexpr int max_tag = 32'000;

namespace detail {
class Channel;
}

/// A cheap, copyable handle to a private copy of one of MPI's communicators.
///
/// Under `MPI_THREAD_MULTIPLE` no operation waits. Otherwise MPI is called only on the caller's
/// thread, so each operation, or its `finish()`, waits for what it needs.
class Comm {
public:
  /// Every rank calls it, after `MPI_Init`. It may outlive `MPI_Finalize`, which finishes its work.
  explicit Comm(MPI_Comm comm);
  /// The same for a rank that has chosen its own `local_device()`.
  Comm(MPI_Comm comm, Device device);

  int rank() const;
  int size() const;
  /// Among the ranks on this node.
  int local_rank() const;
  /// A node's ranks take the default device's back end's devices in turn, unless `WEFT_DEVICE`
  /// gives a number.
  Device local_device() const;
  bool works_in_background() const;
  /// What carries exchanges and built-in reductions: "nccl", "rccl" or "mpi".
  std::string_view transport() const;
  /// Whether messages go straight from `device`'s memory, rather than through the host's.
  bool passes_device_memory(Device device) const;

  /// Sends the elements as they are at this point in the stream. It never waits for the receiver.
  template <class T, int N>
  void send(const Stream& stream, const Array<T, N>& array, int to, int tag = 0) const {
    send(stream, {to, tag, detail::packed(array)});
  }
  template <class T, int N> void send(const Array<T, N>& array, int to, int tag = 0) const {
    send(default_stream(array.device()), array, to, tag);
  }

  /// The message must be as long as the array. Those with one sender and tag keep their order.
  template <class T, int N>
  Request start_receive(const Stream& stream, const Array<T, N>& array, int from,
                        int tag = 0) const {
    return start_receive(stream, {from, tag, detail::unpacked(array)});
  }
  template <class T, int N>
  Request start_receive(const Array<T, N>& array, int from, int tag = 0) const {
    return start_receive(default_stream(array.device()), array, from, tag);
  }
  template <class T, int N>
  void receive(const Stream& stream, const Array<T, N>& array, int from, int tag = 0) const {
    start_receive(stream, array, from, tag).finish();
  }
  template <class T, int N> void receive(const Array<T, N>& array, int from, int tag = 0) const {
    start_receive(array, from, tag).finish();
  }

  /// Combines each element over the ranks, in place. `op` is associative. Unless NCCL has it built
  /// in, it runs on the host.
  template <class T, int N, class Op>
  Request start_all_reduce(const Stream& stream, const Array<T, N>& array, const Op& op) const {
    return start_all_reduce(stream, detail::packed(array), detail::unpacked(array),
                            detail::reduction_of<T>(op));
  }
  template <class T, int N, class Op>
  Request start_all_reduce(const Array<T, N>& array, const Op& op) const {
    return start_all_reduce(default_stream(array.device()), array, op);
  }
  template <class T, int N, class Op>
  void all_reduce(const Stream& stream, const Array<T, N>& array, const Op& op) const {
    start_all_reduce(stream, array, op).finish();
  }
  template <class T, int N, class Op>
  void all_reduce(const Array<T, N>& array, const Op& op) const {
    start_all_reduce(array, op).finish();
  }

  /// The same for one value, into a new `Scalar`.
  template <class T, class Op>
  [[nodiscard]] Scalar<T> all_reduce(const Stream& stream, const Scalar<T>& value,
                                     const Op& op) const {
    if (value.empty()) weft::detail::refuse_empty_scalar("all_reduce");
    const auto total = Scalar<T>::uninitialized(stream);
    start_all_reduce(stream, detail::packed(weft::detail::as_array(value)),
                     detail::unpacked(weft::detail::as_array(total)), detail::reduction_of<T>(op))
        .finish();
    return total;
  }
  template <class T, class Op>
  [[nodiscard]] Scalar<T> all_reduce(const Scalar<T>& value, const Op& op) const {
    return all_reduce(default_stream(value.device()), value, op);
  }

  /// Has every rank's operations, those under way included, throw `RankFailed` with `why`.
  void fail(const std::string& why) const noexcept;

  const std::shared_ptr<detail::Channel>& channel() const { return channel_; }

private:
  void send(const Stream& stream, const detail::Message& message) const;
  Request start_receive(const Stream& stream, const detail::Message& message) const;
  Request start_all_reduce(const Stream& stream, const detail::Payload& from,
                           const detail::Payload& to, const detail::Reduction& reduction) const;

  std::shared_ptr<detail::Channel> channel_;
};

} // namespace weft::mpi
