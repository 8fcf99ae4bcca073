/// Arrays and operators without their types, as libweft-mpi takes them.
#pragma once

#include <weft/copy.hpp>
#include <weft/operators.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

namespace weft::mpi::detail {

/// An array's way into or out of a dense buffer.
struct Payload {
  Index bytes = 0;
  Device device = weft::device("cpu");
  std::function<void(const Stream&, const Array<std::byte>& buffer)> move{};
};

struct Message {
  int peer;
  int tag;
  Payload payload;
};

template <class T, int N> Payload packed(const Array<T, N>& array) {
  const auto bytes = array.template reinterpreted<const std::byte>();
  return {bytes.size(), array.device(), [bytes](const Stream& stream, const Array<std::byte>& to) {
            weft::copy(stream, bytes, to.reshaped<N + 1>(bytes.shape()));
          }};
}

template <class T, int N> Payload unpacked(const Array<T, N>& array) {
  static_assert(!std::is_const_v<T>, "an array that receives cannot have const elements");
  const auto bytes = array.template reinterpreted<std::byte>();
  return {bytes.size(), array.device(),
          [bytes](const Stream& stream, const Array<std::byte>& from) {
            weft::copy(stream, from.reshaped<N + 1>(bytes.shape()), bytes);
          }};
}

/// The sums that NCCL has built in, minima and maxima among them. MPI has the additions. Programs
/// hold these numbers.
enum class Sum {
  none,
  of_floats,
  of_doubles,
  of_words,
  of_long_words,
  /// Each of these two is followed by those of `double`, of unsigned words and long words, and of
  /// signed ones.
  least_of_floats,
  greatest_of_floats = least_of_floats + 6
};

constexpr bool is_addition(Sum operation) {
  return operation != Sum::none && operation < Sum::least_of_floats;
}

struct Reduction {
  Index element_bytes;
  Sum sum;
  /// Sets each of `right` to `op(left, right)`.
  std::function<void(const std::byte* left, std::byte* right, Index count)> combine;
};

template <class T, class Op> constexpr Sum sum_for() {
  constexpr bool adds = std::is_same_v<Op, std::plus<>> || std::is_same_v<Op, std::plus<T>>;
  if (!std::is_arithmetic_v<T> || (sizeof(T) != 4 && sizeof(T) != 8) ||
      (!adds && !std::is_same_v<Op, Min> && !std::is_same_v<Op, Max>))
    return Sum::none;
  const Sum first = adds                      ? Sum::of_floats
                    : std::is_same_v<Op, Min> ? Sum::least_of_floats
                                              : Sum::greatest_of_floats;
  const int kind = std::is_floating_point_v<T> ? 0 : adds || std::is_unsigned_v<T> ? 1 : 2;
  return static_cast<Sum>(static_cast<int>(first) + 2 * kind + (sizeof(T) == 8 ? 1 : 0));
}

template <class T, class Op> Reduction reduction_of(const Op& op) {
  const auto combine = [op](const std::byte* left, std::byte* right, Index count) {
    for (Index i = 0; i < count; ++i, left += sizeof(T), right += sizeof(T)) {
      weft::detail::Bits<T> a, b; // MPI's own buffers need not be aligned.
      std::memcpy(static_cast<void*>(&a), left, sizeof(T));
      std::memcpy(static_cast<void*>(&b), right, sizeof(T));
      const auto total = static_cast<T>(op(*a, *b));
      std::memcpy(right, static_cast<const void*>(std::addressof(total)), sizeof(T));
    }
  };
  return {sizeof(T), sum_for<T, Op>(), combine};
}

} // namespace weft::mpi::detail
