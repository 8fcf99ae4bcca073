/// `parallel_scan`: Weft scans the contributions, and then a loop makes the final calls.
#pragma once

#include <weft/algorithm/scan.hpp>
#include <weft/kokkos/reducing.hpp>

namespace weft::detail::kokkos {

template <class Functor, class Policy, class Value> class RangeScan {
  using Reducer =
      typename Kokkos::Impl::FunctorAnalysis<Kokkos::Impl::FunctorPatternInterface::SCAN, Policy,
                                             Functor, Value>::Reducer;
  using T = typename Reducer::value_type;
  static_assert(!is_array<Reducer>, "Kokkos::Weft scans single values: put several in a struct");

  /// Goes on from `value` through one index.
  struct Step {
    Bits<Reducer> reducer;
    Index begin;

    void operator()(Index place, T& value, bool is_final) const {
      kokkos::call_tagged<typename Policy::work_tag>(
          (*reducer).get_functor(), static_cast<typename Policy::index_type>(begin + place), value,
          is_final);
    }
  };

public:
  RangeScan(const Functor& functor, const Policy& policy) : reducer_(functor), policy_(policy) {}
  template <class ResultView>
  RangeScan(const Functor& functor, const Policy& policy, const ResultView& result)
      : reducer_(functor), policy_(policy), result_(result) {}

  void execute() const {
    const Label label;
    const Stream& stream = policy_.space().stream();
    const auto count = static_cast<Index>(policy_.end() - policy_.begin());
    const Step step{Bits<Reducer>(reducer_), static_cast<Index>(policy_.begin())};
    const auto totals = Array<T>::uninitialized(stream, greater(count, 1));
    if (count <= 0) {
      weft::for_each(stream, 1, [step, totals](Index) { (*step.reducer).init(&totals[0]); });
    } else {
      const auto contribution = [step](Index place) {
        T value = kokkos::identity_of(*step.reducer);
        step(place, value, false);
        return value;
      };
      detail::run_scan<Scanning::inclusive>("parallel_scan", stream,
                                            detail::sequence_of<T>(count, contribution), totals,
                                            Running<T>{}, kokkos::operator_of<false>(reducer_));
      const auto final_call = [step, totals](Index place) {
        T before = place > 0 ? totals[place - 1] : kokkos::identity_of(*step.reducer);
        step(place, before, true);
      };
      weft::for_each(stream, count, final_call, {.name = label});
    }
    result_.copy_out(stream, totals.data() + totals.size() - 1, sizeof(T));
  }

private:
  Reducer reducer_;
  Policy policy_;
  Result<Reducer> result_;
};

} // namespace weft::detail::kokkos

namespace Kokkos::Impl {

template <class Functor, class... Traits>
class ParallelScan<Functor, RangePolicy<Traits...>, Weft>
    : public weft::detail::kokkos::RangeScan<Functor, RangePolicy<Traits...>, void> {
  using weft::detail::kokkos::RangeScan<Functor, RangePolicy<Traits...>, void>::RangeScan;
};

template <class Functor, class Value, class... Traits>
class ParallelScanWithTotal<Functor, RangePolicy<Traits...>, Value, Weft>
    : public weft::detail::kokkos::RangeScan<Functor, RangePolicy<Traits...>, Value> {
  using weft::detail::kokkos::RangeScan<Functor, RangePolicy<Traits...>, Value>::RangeScan;
};

} // namespace Kokkos::Impl
