/// How Kokkos's reducers become Weft's reductions.
///
/// A small value goes through Weft's own. An array, or a large value, is accumulated in *slots*
/// in the device's memory, which further kernels join.
#pragma once

#include <weft/algorithm/detail/reduce_heavy.hpp>
#include <weft/kokkos/deep_copy.hpp>

#include <Kokkos_Parallel.hpp>

namespace weft::detail::kokkos {

template <class Tag, class Functor, class... Arguments>
void call_tagged(const Functor& functor, Arguments&&... arguments) {
  if constexpr (std::is_void_v<Tag>)
    functor(std::forward<Arguments>(arguments)...);
  else
    functor(Tag{}, std::forward<Arguments>(arguments)...);
}

/// Kokkos joins in place.
template <class Reducer> struct OrderedJoin {
  using T = typename Reducer::value_type;

  Bits<Reducer> reducer;

  T operator()(T total, const T& next) const {
    (*reducer).join(&total, &next);
    return total;
  }
};

/// As on Kokkos's other devices, a reduction's join must commute.
template <class Reducer> struct Join : Commutative, OrderedJoin<Reducer> {};

template <class Reducer>
inline constexpr bool is_plain_sum =
    std::is_arithmetic_v<typename Reducer::value_type> && !Reducer::has_join_member_function();

template <bool Commutes, class Reducer> auto operator_of(const Reducer& reducer) {
  if constexpr (is_plain_sum<Reducer>)
    return std::plus<>{};
  else if constexpr (Commutes)
    return Join<Reducer>{{}, {Bits<Reducer>(reducer)}};
  else
    return OrderedJoin<Reducer>{Bits<Reducer>(reducer)};
}

template <class Reducer> auto identity_of(const Reducer& reducer) {
  typename Reducer::value_type value;
  reducer.init(&value);
  return value;
}

template <class Reducer>
inline constexpr bool is_array = std::is_pointer_v<typename Reducer::reference_type>;

/// Above this, to make and join a whole value for each index would cost more than the body.
inline constexpr std::size_t largest_small_value = 128;

template <class Reducer>
inline constexpr bool needs_slots =
    is_array<Reducer> || sizeof(typename Reducer::value_type) > largest_small_value ||
    !std::is_trivially_destructible_v<typename Reducer::value_type>;

/// Room for some whole values of a reducer.
template <class Reducer> class Slots {
public:
  using T = typename Reducer::value_type;

  Slots(const Stream& stream, const Reducer& reducer, Index count)
      : cells_(
            Array<Bits<T>, 2>::uninitialized(stream, {count, greater(reducer.value_count(), 1)})) {}
  explicit Slots(const Scalar<T>& one)
      : cells_(View<Bits<T>, 2>{
            reinterpret_cast<Bits<T>*>(one.data()), one.view().owner, {1, 1}, {1, 1}}) {}

  /// The most that a reduction should take.
  static Index most(const Reducer& reducer) {
    constexpr Index bytes = Index{64} << 20;
    return greater(bytes / greater(reducer.value_size(), 1), 1);
  }

  Index count() const { return cells_.shape(0); }
  T* operator[](Index slot) const {
    return reinterpret_cast<T*>(cells_.data()) + slot * cells_.stride(0);
  }

  /// A body that gives them, if each is one small value.
  Elements<T, 1> elements() const {
    return {Array<T>(View<T, 1>{(*this)[0], cells_.view().owner, count(), 1})};
  }

  /// Leaves their total in the first.
  void join(const Stream& stream, const Reducer& reducer, std::string_view name) const {
    constexpr Index fan_in = 16;
    for (Index left = count(); left > 1; left = ceil_div(left, fan_in)) {
      const Index kept = ceil_div(left, fan_in);
      const auto gather = [slots = *this, by = Bits<Reducer>(reducer), kept, left](Index slot) {
        for (Index other = slot + kept; other < left; other += kept)
          (*by).join(slots[slot], slots[other]);
      };
      weft::for_each(stream, kept, gather, {.name = name});
    }
  }

private:
  Array<Bits<T>, 2> cells_;
};

/// Where a reduction's or a scan's total goes.
template <class Reducer> class Result {
public:
  using T = typename Reducer::value_type;

  template <class ResultView>
  explicit Result(const ResultView& view)
      : address_(view.data()),
        is_on_device_(Kokkos::SpaceAccessibility<Kokkos::Weft,
                                                 typename ResultView::memory_space>::accessible) {}
  Result() = default;

  /// Takes the first of `slots`, or the identity if `is_empty`, through the reducer's `final`.
  void finish(const Stream& stream, const Reducer& reducer, const Slots<Reducer>& slots,
              bool is_empty, std::string_view name) const {
    T* on_device = is_on_device_ ? address_ : nullptr;
    if (is_empty || on_device != nullptr || Reducer::has_final_member_function()) {
      const auto last_step = [slots, by = Bits<Reducer>(reducer), is_empty, on_device](Index) {
        if (is_empty) (*by).init(slots[0]);
        (*by).final(slots[0]);
        if (on_device != nullptr) (*by).copy(on_device, slots[0]);
      };
      weft::for_each(stream, 1, last_step, {.name = name});
    }
    if (!is_on_device_) copy_out(stream, slots[0], reducer.value_size());
  }

  void copy_out(const Stream& stream, const T* total, std::size_t bytes) const {
    if (address_ == nullptr) return;
    if (is_on_device_)
      kokkos::copy_bytes<Kokkos::WeftSpace, Kokkos::WeftSpace>(stream, address_, total, bytes);
    else
      kokkos::copy_bytes<Kokkos::HostSpace, Kokkos::WeftSpace>(stream, address_, total, bytes);
  }

  /// The whole of a reduction of `values` over `indices`, by Weft's own.
  template <class Indices, class Values>
  void reduce(const Stream& stream, const Reducer& reducer, const Indices& indices,
              const Values& values, std::string_view name) const {
    const bool is_empty = detail::to_box(indices).size() == 0;
    const auto total = Scalar<T>::uninitialized(stream);
    if (!is_empty)
      detail::reduce_heavy("parallel_reduce", stream, indices, Running<T>{},
                           kokkos::operator_of<true>(reducer), values,
                           ReduceOptions<T>{name, total});
    finish(stream, reducer, Slots<Reducer>(total), is_empty, name);
  }

private:
  T* address_ = nullptr;
  bool is_on_device_ = false;
};

} // namespace weft::detail::kokkos
