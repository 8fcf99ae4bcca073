/// `parallel_for` and `parallel_reduce` over a `RangePolicy` or an `MDRangePolicy`.
#pragma once

#include <weft/kokkos/reducing.hpp>
#include <weft/kokkos/traits.hpp>

namespace weft::detail::kokkos {

template <class Policy> inline constexpr int rank_of_policy = 1;
template <class... Traits>
inline constexpr int rank_of_policy<Kokkos::MDRangePolicy<Traits...>> =
    Kokkos::MDRangePolicy<Traits...>::rank;

/// The dimension of Weft's box, whose last is the innermost, for one of the policy's.
template <class Policy> constexpr int place_in_box(int dim) {
  if constexpr (rank_of_policy<Policy> > 1)
    if (Policy::inner_direction == Kokkos::Iterate::Left) return rank_of_policy<Policy> - 1 - dim;
  return dim;
}

template <class... Traits> Box<1> box_of(const Kokkos::RangePolicy<Traits...>& policy) {
  return {policy.begin(), policy.end()};
}

template <class... Traits> auto box_of(const Kokkos::MDRangePolicy<Traits...>& policy) {
  using Policy = Kokkos::MDRangePolicy<Traits...>;
  Box<Policy::rank> box;
  for (int dim = 0; dim < Policy::rank; ++dim) {
    box.begin[place_in_box<Policy>(dim)] = policy.m_lower[dim];
    box.end[place_in_box<Policy>(dim)] = policy.m_upper[dim];
  }
  return box;
}

/// Calls a functor for a position in that box.
template <class Policy, class Functor> struct RangeBody {
  static constexpr int rank = rank_of_policy<Policy>;

  Bits<Functor> functor;

  template <class... Total> void at(const Shape<rank>& where, Total&&... total) const {
    [&]<int... Dim>(std::integer_sequence<int, Dim...>) {
      kokkos::call_tagged<typename Policy::work_tag>(
          *functor,
          static_cast<typename Policy::index_type>(
              where[std::integral_constant<int, place_in_box<Policy>(Dim)>::value])...,
          total...);
    }(Dims<rank>{});
  }

  template <class... I>
    requires(sizeof...(I) == rank)
  void operator()(I... indices) const {
    at(Shape<rank>{indices...});
  }
};

/// Gives each index's own contribution.
template <class Body, class Reducer> struct Contribution {
  Body body;
  Bits<Reducer> reducer;

  template <class... I> typename Reducer::value_type operator()(I... indices) const {
    auto value = kokkos::identity_of(*reducer);
    body.at(Shape<Body::rank>{indices...}, value);
    return value;
  }
};

/// Accumulates some of the indices in each slot: a stretch on a CPU, and every so many on a GPU.
template <class Body, class Reducer> struct SlotFold {
  Body body;
  Bits<Reducer> reducer;
  Slots<Reducer> slots;
  Box<Body::rank> box;
  Index between_slots;
  Index between_steps;

  void operator()(Index slot) const {
    const auto fold = [&](auto&& total) {
      const Index count = box.size();
      Index next = slot * between_slots;
      const Index last = between_steps == 1 ? lesser(count, next + between_slots) : count;
      for (; next < last; next += between_steps)
        body.at(position_at<Body::rank>(box.begin, box.shape(), next), total);
    };
    fold((*reducer).init(slots[slot]));
  }
};

template <class Functor, class Policy> class RangeFor {
public:
  RangeFor(const Functor& functor, const Policy& policy) : functor_(functor), policy_(policy) {}

  const Policy& get_policy() const { return policy_; }
  template <class P, class F>
  static int max_tile_size_product(const P& /*policy*/, const F& /*f*/) {
    return 1024;
  }

  void execute() const {
    const Label label;
    weft::for_each(policy_.space().stream(), kokkos::box_of(policy_),
                   RangeBody<Policy, Functor>{Bits<Functor>(functor_)}, {.name = label});
  }

private:
  Functor functor_;
  Policy policy_;
};

template <class Both, class Policy> class RangeReduce {
  using Functor = typename Both::functor_type;
  using Reducer = typename Both::reducer_type;
  using Body = RangeBody<Policy, Functor>;

public:
  template <class ResultView>
  RangeReduce(const Both& both, const Policy& policy, const ResultView& result)
      : both_(both), policy_(policy), result_(result) {}

  const Policy& get_policy() const { return policy_; }
  template <class P, class F>
  static int max_tile_size_product(const P& /*policy*/, const F& /*f*/) {
    return 1024;
  }

  void execute() const {
    const Label label;
    const Stream& stream = policy_.space().stream();
    const Reducer& reducer = both_.get_reducer();
    const Body body{Bits<Functor>(both_.get_functor())};
    const auto box = kokkos::box_of(policy_);
    if constexpr (needs_slots<Reducer>) {
      const bool is_gpu = uses_groups(stream);
      const Index wanted = Index{stream.device().info().compute_units} * (is_gpu ? 512 : 4);
      const Index count = clamped(box.size(), 1, lesser(wanted, Slots<Reducer>::most(reducer)));
      const Slots<Reducer> slots(stream, reducer, count);
      const bool strides = is_gpu && count > 1;
      weft::for_each(stream, count,
                     SlotFold<Body, Reducer>{body, Bits<Reducer>(reducer), slots, box,
                                             strides ? 1 : ceil_div(box.size(), count),
                                             strides ? count : 1},
                     {.name = label});
      slots.join(stream, reducer, label);
      result_.finish(stream, reducer, slots, false, label);
    } else {
      const Contribution<Body, Reducer> values{body, Bits<Reducer>(reducer)};
      // Loads are widened only if the kernel is known to start from 0.
      if constexpr (Body::rank == 1)
        if (box.begin[0] == 0) return result_.reduce(stream, reducer, box.size(), values, label);
      result_.reduce(stream, reducer, box, values, label);
    }
  }

private:
  Both both_;
  Policy policy_;
  Result<Reducer> result_;
};

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

#define WEFT_RANGE_PATTERNS(Kind)                                                                  \
  template <class Functor, class... Traits>                                                        \
  class ParallelFor<Functor, Kind<Traits...>, Weft>                                                \
      : public weft::detail::kokkos::RangeFor<Functor, Kind<Traits...>> {                          \
  public:                                                                                          \
    using Policy = Kind<Traits...>;                                                                \
    using weft::detail::kokkos::RangeFor<Functor, Policy>::RangeFor;                               \
  };                                                                                               \
  template <class Both, class... Traits>                                                           \
  class ParallelReduce<Both, Kind<Traits...>, Weft>                                                \
      : public weft::detail::kokkos::RangeReduce<Both, Kind<Traits...>> {                          \
  public:                                                                                          \
    using Policy = Kind<Traits...>;                                                                \
    using weft::detail::kokkos::RangeReduce<Both, Policy>::RangeReduce;                            \
  };
WEFT_RANGE_PATTERNS(RangePolicy)
WEFT_RANGE_PATTERNS(MDRangePolicy)
#undef WEFT_RANGE_PATTERNS

} // namespace Kokkos::Impl
