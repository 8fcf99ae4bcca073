/// The loops, reductions and scans within a team.
#pragma once

#include <weft/kokkos/team_member.hpp>

namespace weft::detail::kokkos {

using Member = Kokkos::Impl::WeftTeamMember;

/// Who shares a loop: a team's threads, a thread's lanes, or all the lanes of a team.
enum class Among : std::uint8_t { threads, lanes, items };

template <Among Who, class I> struct SharedRange {
  using index_type = I;

  SharedRange(const Member& team, I count) : SharedRange(team, I{0}, count) {}
  SharedRange(const Member& team, I first, I last) : member(team), start(first), end(last) {}

  const Member& member;
  I start;
  I end;

  I place() const {
    if (Who == Among::items) return static_cast<I>(Item<2>().local_id());
    return static_cast<I>(Who == Among::threads ? member.team_rank() : member.impl_lane());
  }
  I sharers() const {
    return static_cast<I>((Who != Among::lanes ? member.team_size() : 1) *
                          (Who != Among::threads ? member.impl_lanes() : 1));
  }

  template <class Body, class... Total> void loop(const Body& body, Total&... total) const {
    for (I i = start + place(); i < end; i += sharers()) body(i, total...);
  }

  /// A team of one, as on a CPU, keeps a total for each lane of a vector. Kokkos fixes no order.
  template <class Body, class Reducer, class T>
  void fold_reals(const Body& body, const Reducer& reducer, T& total) const {
    constexpr I lanes = 8;
    SharedRange rest = *this;
    if (Item<2>().group_size() == 1 && start < end && end - start >= lanes) {
      T parts[lanes];
      for (T& part : parts) part = total;
      for (; end - rest.start >= lanes; rest.start += lanes)
        for (I lane = 0; lane < lanes; ++lane) {
          I i = rest.start + lane;
          body(i, parts[lane]);
        }
      for (const T& part : parts) reducer.join(&total, &part);
    }
    rest.loop(body, total);
  }

  template <class Body, class Reducer> auto reduce(const Body& body, const Reducer& reducer) const {
    auto total = kokkos::identity_of(reducer);
    if constexpr (std::is_floating_point_v<decltype(total)>)
      fold_reals(body, reducer, total);
    else
      loop(body, total);
    if constexpr (Who == Among::threads) member.impl_join_threads(reducer, total);
    if constexpr (Who == Among::lanes) member.impl_join_lanes(reducer, total);
    if constexpr (Who == Among::items) member.impl_join_items(reducer, total);
    reducer.final(&total);
    return total;
  }

  /// All take part in each round, even those with no index left.
  template <class Body, class Reducer> auto scan(const Body& body, const Reducer& reducer) const {
    auto carried = kokkos::identity_of(reducer);
    if (sharers() == 1) {
      for (I i = start; i < end; ++i) body(i, carried, true);
      return carried;
    }
    for (I first = start; first < end; first += sharers()) {
      const I i = first + place();
      auto own = kokkos::identity_of(reducer);
      if (i < end) body(i, own, false);
      auto total = own;
      if constexpr (Who == Among::threads)
        own = member.impl_scan_threads(own, total);
      else
        own = member.impl_scan_lanes(reducer, own, total);
      auto before = carried;
      reducer.join(&before, &own);
      if (i < end) body(i, before, true);
      reducer.join(&carried, &total);
    }
    return carried;
  }
};

/// A nested scan's sum. Its `join` is the value's own `+=`.
template <class T> struct Adding {
  using value_type = T;
  void init(T* value) const { *value = T{}; }
  void join(T* total, const T* next) const { *total += *next; }
};

template <class Body>
using ScannedBy =
    typename Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::SCAN, void, Body,
                                           void>::value_type;

} // namespace weft::detail::kokkos

namespace Kokkos {

#define WEFT_NESTED_RANGE(Name, who)                                                               \
  template <class I>                                                                               \
  struct Impl::Name##BoundariesStruct<I, Impl::WeftTeamMember>                                     \
      : weft::detail::kokkos::SharedRange<weft::detail::kokkos::Among::who, I> {                   \
    using weft::detail::kokkos::SharedRange<weft::detail::kokkos::Among::who, I>::SharedRange;     \
  };                                                                                               \
  template <class I> auto Name(const Impl::WeftTeamMember& team, const I& count) {                 \
    return Impl::Name##BoundariesStruct<I, Impl::WeftTeamMember>(team, count);                     \
  }                                                                                                \
  template <class First, class Last>                                                               \
  auto Name(const Impl::WeftTeamMember& team, const First& first, const Last& last) {              \
    using I = std::common_type_t<First, Last>;                                                     \
    return Impl::Name##BoundariesStruct<I, Impl::WeftTeamMember>(team, I(first), I(last));         \
  }
WEFT_NESTED_RANGE(TeamThreadRange, threads)
WEFT_NESTED_RANGE(ThreadVectorRange, lanes)
WEFT_NESTED_RANGE(TeamVectorRange, items)
#undef WEFT_NESTED_RANGE

template <weft::detail::kokkos::Among Who, class I, class Body>
void parallel_for(const weft::detail::kokkos::SharedRange<Who, I>& range, const Body& body) {
  range.loop(body);
  if (Who == weft::detail::kokkos::Among::lanes) weft_row_barrier();
}

template <weft::detail::kokkos::Among Who, class I, class Body, class Result>
void parallel_reduce(const weft::detail::kokkos::SharedRange<Who, I>& range, const Body& body,
                     Result&& result) {
  using R = std::remove_cvref_t<Result>;
  if constexpr (is_reducer_v<R>)
    result.reference() =
        range.reduce(body, Impl::WeftTeamMember::impl_wrap<typename R::value_type>(result));
  else
    result = range.reduce(body, Impl::WeftTeamMember::impl_wrap<R>(body));
}

template <weft::detail::kokkos::Among Who, class I, class Body, class Result>
  requires(Who != weft::detail::kokkos::Among::items)
void parallel_scan(const weft::detail::kokkos::SharedRange<Who, I>& range, const Body& body,
                   Result&& result) {
  using R = std::remove_cvref_t<Result>;
  if constexpr (is_reducer_v<R>) {
    static_assert(Who == weft::detail::kokkos::Among::lanes, "a team's threads scan only sums");
    result.reference() =
        range.scan(body, Impl::WeftTeamMember::impl_wrap<typename R::value_type>(result));
  } else {
    result = range.scan(body, weft::detail::kokkos::Adding<R>{});
  }
}

template <weft::detail::kokkos::Among Who, class I, class Body>
void parallel_scan(const weft::detail::kokkos::SharedRange<Who, I>& range, const Body& body) {
  weft::detail::kokkos::ScannedBy<Body> total;
  Kokkos::parallel_scan(range, body, total);
}

// Kokkos's own versions of these two join the lanes only on the devices that it knows.
template <class Rank, class Body, class T>
void parallel_reduce(const ThreadVectorMDRange<Rank, Impl::WeftTeamMember>& range, const Body& body,
                     T& total) {
  total = T{};
  Impl::md_parallel_impl<Rank>(range, body, total);
  range.team.vector_reduce(Sum<T, Weft>(total));
}

template <class Rank, class Body, class T>
void parallel_reduce(const TeamVectorMDRange<Rank, Impl::WeftTeamMember>& range, const Body& body,
                     T& total) {
  total = T{};
  Impl::md_parallel_impl<Rank>(range, body, total);
  range.team.impl_join_items(Impl::WeftTeamMember::impl_wrap<T>(Sum<T, Weft>(total)), total);
}

inline Impl::ThreadSingleStruct<Impl::WeftTeamMember> PerTeam(const Impl::WeftTeamMember& team) {
  return {team};
}
inline Impl::VectorSingleStruct<Impl::WeftTeamMember> PerThread(const Impl::WeftTeamMember& team) {
  return {team};
}

template <class Body, class... Value>
void single(const Impl::VectorSingleStruct<Impl::WeftTeamMember>& thread, const Body& body,
            Value&... value) {
  if (thread.team_member.impl_lane() == 0) body(value...);
  weft_row_barrier();
  ((value = thread.team_member.impl_from_lane(value, 0)), ...);
}

template <class Body, class... Value>
void single(const Impl::ThreadSingleStruct<Impl::WeftTeamMember>& team, const Body& body,
            Value&... value) {
  if (team.team_member.team_rank() == 0 && team.team_member.impl_lane() == 0) body(value...);
  weft_row_barrier();
  (team.team_member.team_broadcast(value, 0), ...);
}

} // namespace Kokkos
