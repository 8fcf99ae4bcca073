#pragma once

#include <weft/algorithm/scan.hpp>
#include <weft/scalar.hpp>

#include <cstdint>

namespace weft {

/// Moves the elements for which `predicate` holds before the others, and keeps the order within
/// each kind. It calls `predicate` once for each, and returns where the others begin.
template <class T, class Predicate>
Scalar<Index> partition(const Stream& stream, const Array<T>& array, const Predicate& predicate) {
  static_assert(!std::is_const_v<T>, "partition works in place");
  constexpr const char* operation = "partition";
  detail::check_device(operation, stream, {{"the array", array}});
  detail::check_distinct(operation, {"the array", array});
  const auto boundary = Scalar<Index>::uninitialized(stream);
  const Index size = array.size();
  if (size == 0) {
    boundary.set(stream, 0);
    return boundary;
  }

  const auto before = Array<T>::uninitialized(stream, size);
  const auto holds = Array<std::uint8_t>::uninitialized(stream, size);
  const auto counts = Array<Index>::uninitialized(stream, size);
  const auto test = [array, before, holds, asks = detail::Bits<Predicate>(predicate)](Index i) {
    detail::store(before[i], array[i]);
    holds[i] = (*asks)(std::as_const(array[i])) ? 1 : 0;
  };
  weft::for_each(stream, size, test, {.name = operation});
  detail::scan_array<detail::Scanning::inclusive>(operation, stream, holds, counts,
                                                  detail::Running<Index>{}, std::plus<>{});
  const auto move = [array, before, holds, counts, boundary](Index i) {
    const Index total = counts[counts.size() - 1];
    detail::store(array[holds[i] != 0 ? counts[i] - 1 : total + i - counts[i]], before[i]);
    if (i == 0) *boundary = total;
  };
  weft::for_each(stream, size, move, {.name = operation});
  return boundary;
}

template <class T, class Predicate>
Scalar<Index> partition(const Array<T>& array, const Predicate& predicate) {
  return weft::partition(default_stream(array.device()), array, predicate);
}

} // namespace weft
