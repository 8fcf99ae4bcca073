/// `parallel_for` and `parallel_reduce` over a `TeamPolicy`.
#pragma once

#include <weft/kokkos/team_policy.hpp>

namespace weft::detail::kokkos {

/// How a league is laid on a grid. Each group plays a run of teams, one after another, where the
/// groups must be few: to bound the scratch memory of level 1, or a reduction's slots.
class League {
public:
  template <class Policy, class Functor>
  League(const Policy& policy, const Functor& functor, Index most_items)
      : teams_(policy.league_size()) {
    const TeamRequest& request = policy.impl_request();
    const int threads = request.team_size >= 1
                            ? request.team_size
                            : policy.team_size_recommended(functor, Kokkos::ParallelForTag{});
    local_bytes_ = request.scratch(0, threads) +
                   Kokkos::Impl::FunctorTeamShmemSize<Functor>::value(functor, threads);
    check(request, threads);
    size_ = {threads, request.lanes()};

    Index most_groups = greater(most_items / size_.count(), 1);
    const auto asked = static_cast<Index>(request.scratch(1, threads));
    const Index global_bytes = ceil_div(asked, 128) * 128; // Cache lines of its own for each group.
    if (global_bytes > 0) {
      const auto room = static_cast<Index>(request.device().memory_bytes / 8);
      most_groups = clamped(lesser(room / global_bytes, Index{request.device().compute_units} * 16),
                            1, most_groups);
    }
    run_ = greater(ceil_div(teams_, most_groups), 1);
    if (global_bytes > 0)
      scratch_ = Array<char, 2>::uninitialized(request.space.stream(), {groups(), global_bytes})
                     .slice(all, Range{0, asked});
  }

  Index groups() const { return ceil_div(teams_, run_); }
  Index items() const { return groups() * size_.count(); }
  Grid<2> grid() const { return {{1, groups()}, size_, local_bytes_}; }

  /// Calls `play(member)` for each of this group's teams.
  template <class Play> void each_team(Item<2> item, const Play& play) const {
    const Index group = item.group_id(1);
    const auto first = static_cast<int>(group * run_);
    const auto last = static_cast<int>(lesser(first + run_, teams_));
    const auto global_bytes = static_cast<std::size_t>(scratch_.shape(1));
    for (int rank = first; rank < last; ++rank) {
      const Member member(
          rank, static_cast<int>(teams_),
          {item.dynamic_local<char>(), local_bytes_,
           global_bytes > 0 ? scratch_.data() + group * scratch_.stride(0) : nullptr,
           global_bytes});
      play(member);
      if (rank + 1 < last && local_bytes_ + global_bytes > 0) member.team_barrier();
    }
  }

private:
  using Member = Kokkos::Impl::WeftTeamMember;

  void check(const TeamRequest& request, int threads) const {
    const DeviceInfo& device = request.device();
    const auto refuse = [&](const std::string& what, std::size_t asked, std::size_t most) {
      if (asked > most)
        throw UsageError("weft: a Kokkos::TeamPolicy asks for " + std::to_string(asked) + what +
                         ", but a team on " + request.space.stream().device().id() + " can have " +
                         std::to_string(most) + ".");
    };
    refuse(" threads", threads, device.max_group_size);
    refuse(" bytes of scratch memory at level 0", local_bytes_,
           TeamRequest::most_scratch(device, 0));
    refuse(" bytes of scratch memory at level 1", request.scratch(1, threads),
           TeamRequest::most_scratch(device, 1));
  }

  Index teams_;
  Index run_ = 1;
  Shape<2> size_;
  std::size_t local_bytes_;
  Array<char, 2> scratch_;
};

template <class Tag, class Functor> struct TeamBody {
  Bits<Functor> functor;
  League league;

  template <class... Total> void operator()(Item<2> item, Total&&... total) const {
    league.each_team(
        item, [&](const auto& member) { kokkos::call_tagged<Tag>(*functor, member, total...); });
  }
};

/// Leaves a total for each group, or for each item if the reducer `needs_slots`. A thread's lanes
/// all accumulate the same, so only the first counts.
template <class Body, class Reducer> struct TeamFold {
  Body body;
  Bits<Reducer> reducer;
  Slots<Reducer> slots;

  void operator()(Item<2> item) const {
    if constexpr (needs_slots<Reducer>) {
      auto* total = slots[item.group_id(1) * item.group_size() + item.local_id()];
      body(item, (*reducer).init(total));
      if (item.local_id(1) != 0) (*reducer).init(total);
    } else {
      auto total = kokkos::identity_of(*reducer);
      body(item, total);
      Kokkos::Impl::WeftTeamMember(0, 0, {}).impl_join_threads(*reducer, total);
      if (item.local_id() == 0) store(*slots[item.group_id(1)], total);
    }
  }
};

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <class Functor, class... Traits> class ParallelFor<Functor, TeamPolicy<Traits...>, Weft> {
public:
  using Policy = TeamPolicy<Traits...>;

  ParallelFor(const Functor& functor, const Policy& policy) : functor_(functor), policy_(policy) {}

  const Policy& get_policy() const { return policy_; }

  void execute() const {
    using namespace weft::detail::kokkos;
    const Label label;
    const League league(policy_, functor_, std::numeric_limits<weft::Index>::max());
    weft::launch(
        policy_.space().stream(), league.grid(),
        TeamBody<typename Policy::work_tag, Functor>{weft::detail::Bits<Functor>(functor_), league},
        {.name = label});
  }

private:
  Functor functor_;
  Policy policy_;
};

template <class Both, class... Traits> class ParallelReduce<Both, TeamPolicy<Traits...>, Weft> {
  using Functor = typename Both::functor_type;
  using Reducer = typename Both::reducer_type;

public:
  using Policy = TeamPolicy<Traits...>;

  template <class ResultView>
  ParallelReduce(const Both& both, const Policy& policy, const ResultView& result)
      : both_(both), policy_(policy), result_(result) {}

  const Policy& get_policy() const { return policy_; }

  void execute() const {
    using namespace weft::detail::kokkos;
    using weft::detail::Bits;
    using Body = TeamBody<typename Policy::work_tag, Functor>;
    const Label label;
    const weft::Stream& stream = policy_.space().stream();
    const Reducer& reducer = both_.get_reducer();
    // Enough to even out the work, and few enough to join at once.
    const weft::Index ample = weft::Index{8} * saturation_of(stream.device().info());
    const League league(policy_, both_.get_functor(),
                        needs_slots<Reducer> ? std::min(ample / 8, Slots<Reducer>::most(reducer))
                                             : ample);
    const weft::Index count = needs_slots<Reducer> ? league.items() : league.groups();
    const Slots<Reducer> slots(stream, reducer, std::max<weft::Index>(count, 1));
    weft::launch(stream, league.grid(),
                 TeamFold<Body, Reducer>{
                     {Bits<Functor>(both_.get_functor()), league}, Bits<Reducer>(reducer), slots},
                 {.name = label});
    if constexpr (needs_slots<Reducer>) {
      slots.join(stream, reducer, label);
      result_.finish(stream, reducer, slots, count == 0, label);
    } else {
      result_.reduce(stream, reducer, count, slots.elements(), label);
    }
  }

private:
  Both both_;
  Policy policy_;
  weft::detail::kokkos::Result<Reducer> result_;
};

} // namespace Kokkos::Impl
