/// A team is a group. Each of its threads is a row of that group, whose items are the vector lanes.
#pragma once

#include <weft/kokkos/reducing.hpp>

#include <Kokkos_Atomic.hpp>

namespace Kokkos::Impl {

class WeftTeamMember {
public:
  using execution_space = Weft;
  using scratch_memory_space = Weft::scratch_memory_space;
  using team_handle = WeftTeamMember;

  WeftTeamMember(int league_rank, int league_size, const scratch_memory_space& scratch)
      : scratch_(scratch), league_rank_(league_rank), league_size_(league_size) {}

  int league_rank() const { return league_rank_; }
  int league_size() const { return league_size_; }
  int team_rank() const { return static_cast<int>(item().local_id(0)); }
  int team_size() const { return static_cast<int>(item().group_size(0)); }
  int impl_lane() const { return static_cast<int>(item().local_id(1)); }
  int impl_lanes() const { return static_cast<int>(item().group_size(1)); }

  const scratch_memory_space& team_shmem() const { return team_scratch(0); }
  const scratch_memory_space& team_scratch(int level) const {
    return scratch_.set_team_thread_mode(level, 1, 0);
  }
  const scratch_memory_space& thread_scratch(int level) const {
    return scratch_.set_team_thread_mode(level, team_size(), team_rank());
  }

  void team_barrier() const {
    if (!is_alone()) item().barrier();
  }

  template <class T> void team_broadcast(T& value, int source) const {
    if (!is_alone()) value = item().group_broadcast(value, weft::Index{source} * impl_lanes());
  }
  template <class F, class T> void team_broadcast(const F& f, T& value, int source) const {
    f(value);
    team_broadcast(value, source);
  }

  template <class R>
    requires is_reducer_v<R>
  void team_reduce(const R& reducer) const {
    team_reduce(reducer, reducer.reference());
  }
  template <class R>
    requires is_reducer_v<R>
  void team_reduce(const R& reducer, typename R::value_type& value) const {
    impl_join_threads(impl_wrap<typename R::value_type>(reducer), value);
    reducer.reference() = value;
  }

  template <class R>
    requires is_reducer_v<R>
  void vector_reduce(const R& reducer) const {
    vector_reduce(reducer, reducer.reference());
  }
  template <class R>
    requires is_reducer_v<R>
  void vector_reduce(const R& reducer, typename R::value_type& value) const {
    impl_join_lanes(impl_wrap<typename R::value_type>(reducer), value);
    reducer.reference() = value;
  }

  /// The sum over the earlier threads, plus what `league_total` held when this team added to it.
  template <class T> T team_scan(const T& value, T* league_total = nullptr) const {
    T total;
    T before = impl_scan_threads(value, total);
    if (league_total != nullptr) {
      T start{};
      if (item().local_id() == 0) start = Kokkos::atomic_fetch_add(league_total, total);
      team_broadcast(start, 0);
      before += start;
    }
    return before;
  }

  /// Gives a reducer, or a functor that may have `init` and `join`, one interface.
  template <class T, class F> static auto impl_wrap(const F& f) {
    return
        typename FunctorAnalysis<FunctorPatternInterface::REDUCE, TeamPolicy<Weft>, F, T>::Reducer(
            f);
  }

  // Each of these three leaves the total with all that took part.
  template <class Reducer, class T> void impl_join_items(const Reducer& reducer, T& value) const {
    if (!is_alone())
      value = item().group_reduce(value, weft::detail::kokkos::operator_of<false>(reducer));
  }
  template <class Reducer, class T> void impl_join_threads(const Reducer& reducer, T& value) const {
    if (impl_lane() != 0) reducer.init(&value);
    impl_join_items(reducer, value);
  }
  template <class Reducer, class T> void impl_join_lanes(const Reducer& reducer, T& value) const {
    for (int distance = impl_lanes() / 2; distance > 0; distance /= 2) {
      const T other = impl_from_lane(value, impl_lane() ^ distance);
      reducer.join(&value, &other);
    }
    // Rounding, or a tie, could differ from lane to lane.
    value = impl_from_lane(value, 0);
  }

  /// An exclusive sum.
  template <class T> T impl_scan_threads(const T& value, T& total) const {
    if (is_alone()) {
      total = value;
      return T{};
    }
    const auto add = [](T sum, const T& next) { return T(sum += next); };
    return item().group_exclusive_scan(impl_lane() == impl_lanes() - 1 ? value : T{}, T{}, add,
                                       total);
  }

  /// Likewise, by a reducer.
  template <class Reducer, class T>
  T impl_scan_lanes(const Reducer& reducer, T value, T& total) const {
    for (int distance = 1; distance < impl_lanes(); distance *= 2) {
      T earlier = impl_from_lane(value, impl_lane() - distance);
      if (impl_lane() < distance) continue;
      reducer.join(&earlier, &value);
      value = earlier;
    }
    total = impl_from_lane(value, impl_lanes() - 1);
    T before = impl_from_lane(value, impl_lane() - 1);
    if (impl_lane() == 0) reducer.init(&before);
    return before;
  }

  /// `lane` wraps round.
  template <class T> T impl_from_lane(const T& value, int lane) const {
    if (impl_lanes() == 1) return value;
    const int source = item().subgroup().lane() - impl_lane() + (lane & (impl_lanes() - 1));
    return weft::detail::word_by_word(
        value, [source](std::uint32_t word) { return weft_row_shuffle(word, source); });
  }

private:
  static weft::Item<2> item() { return {}; }
  /// It is a constant once the kernel is compiled, which leaves a CPU plain loops.
  static bool is_alone() { return item().group_size() == 1; }

  scratch_memory_space scratch_;
  int league_rank_;
  int league_size_;
};

} // namespace Kokkos::Impl
