/// The steps that the algorithms are made of, on the default device. `OnHost` says what each does.
///
/// A step that a device cannot run throws before it has changed any of the program's memory.
#pragma once

#include <weft/algorithm/detail/reduce_heavy.hpp>
#include <weft/algorithm/scan.hpp>
#include <weft/algorithm/sort.hpp>
#include <weft/allocate.hpp>
#include <weft/error.hpp>
#include <weft/stdpar/iterators.hpp>

#include <optional>

namespace weft::detail::stdpar {

/// Stands for a user's function object, which may be costly to copy, or not `const`.
template <class F> struct Referring {
  F& function;

  template <class... A> decltype(auto) operator()(const A&... arguments) const {
    // The standard lets an operator take its operands by a reference that is not `const`.
    return [&](A... copies) -> auto { return function(copies...); }(arguments...);
  }
};

template <class F> struct Commuting : Commutative, Referring<F> {};

/// The standard's own operators stay as they are, for the algorithms to recognise.
template <class T, class F> auto for_kernels(F& function) {
  if constexpr (commutes<F, T> || is_one_of<F, T, std::less, std::greater>)
    return function;
  else
    return Referring<F>{function};
}

class OnDevice {
public:
  explicit OnDevice(const Stream& stream) : stream_(stream) {}

  template <class Body> void loop(Index count, const Body& body) const {
    weft::for_each(stream_, count, body);
  }

  template <class T, class Op, class Body>
  T reduce(Index count, const T& init, Op& op, const Body& body) const {
    if constexpr (!Plain<T>) {
      refuse_values();
    } else {
      const Running<T> start = detail::starting_at(init);
      const ReduceOptions<T> options;
      // A heavy body runs before the operator is tried, so that must be one that is never refused.
      if constexpr (Number<T> && commutes<Op, T>) {
        return detail::reduce_heavy("reduce", stream_, count, start, op, body, options).get();
      } else {
        const auto run = [&](const auto& combine) {
          return detail::reduce_box<KeepTotal>("reduce", &stream_, count, start, combine, body,
                                               options)
              .get();
        };
        if constexpr (std::semiregular<T>)
          return run(Commuting<Op>{{}, {op}});
        else
          return run(Referring<Op>{op});
      }
    }
  }

  template <Scanning Kind, class T, class Op, class Body, class Out>
  void scan(Index count, const std::optional<T>& init, Op& op, const Body& body, Out out) const {
    if constexpr (!Plain<T>) {
      refuse_values();
    } else {
      const Array<T> totals = view_or_room<T>(out, count);
      detail::run_scan<Kind>("scan", stream_, detail::sequence_of<T>(count, body), totals,
                             init ? detail::starting_at(*init) : Running<T>{},
                             stdpar::for_kernels<T>(op));
      if constexpr (!is_array_of<T, Out>)
        loop(count, [totals, out](Index i) { *stdpar::at(out, i) = totals[i]; });
    }
  }

  struct Counts {
    Array<Index> running;
    Index total;
  };
  template <class Holds> Counts count_up(Index count, const Holds& holds) const {
    // A scan may ask for a value twice, and the standard asks a predicate once.
    const auto answers = Array<std::uint8_t>::uninitialized(stream_, count);
    const auto running = Array<Index>::uninitialized(stream_, count);
    loop(count, [answers, holds](Index i) { answers[i] = holds(i) ? 1 : 0; });
    weft::inclusive_scan(stream_, answers, running);
    return {running, count > 0 ? running.get(count - 1) : 0};
  }

  template <class It, class PlaceOf>
  void permute(It first, Index count, const PlaceOf& place_of) const {
    if constexpr (!Plain<ValueOf<It>>) {
      refuse_values();
    } else {
      const auto before = Array<ValueOf<It>>::uninitialized(stream_, count);
      copy_in(first, before);
      loop(count, [first, before, place_of](Index i) {
        if (const Index place = place_of(i); place >= 0)
          *stdpar::at(first, place) = std::move(before[i]);
      });
    }
  }

  template <class It, class Less> void sort(It first, Index count, Less& less) const {
    using T = ValueOf<It>;
    if constexpr (!Plain<T>) {
      refuse_values();
    } else {
      const Array<T> keys = view_or_room<T>(first, count);
      if constexpr (!is_array_of<T, It>) copy_in(first, keys);
      weft::sort(stream_, keys, stdpar::for_kernels<T>(less));
      if constexpr (!is_array_of<T, It>)
        loop(count, [first, keys](Index i) { *stdpar::at(first, i) = std::move(keys[i]); });
    }
  }

private:
  template <class T, class It>
  static constexpr bool is_array_of = std::contiguous_iterator<It> && std::same_as<T, ValueOf<It>>;

  [[noreturn]] static void refuse_values() {
    throw UsageError("its values have a copy constructor or a destructor");
  }

  template <class T, class It> Array<T> view_or_room(It first, Index count) const {
    if constexpr (is_array_of<T, It>) {
      if (count == 0) return Array<T>::uninitialized(stream_, 0);
      if (!is_devices(std::to_address(first), stream_.device()))
        throw UsageError("it writes to memory that is not on the heap");
      return Array<T>::borrow(std::to_address(first), count, stream_.device());
    } else {
      return Array<T>::uninitialized(stream_, count);
    }
  }

  template <class It, class T> void copy_in(It first, const Array<T>& to) const {
    loop(to.size(), [first, to](Index i) { detail::store<T>(to[i], *stdpar::at(first, i)); });
  }

  const Stream& stream_;
};

} // namespace weft::detail::stdpar
