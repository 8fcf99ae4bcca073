/// Atomics, containers and algorithms.
#include "support.hpp"

#include <Kokkos_DualView.hpp>
#include <Kokkos_Random.hpp>
#include <Kokkos_SIMD.hpp>
#include <Kokkos_ScatterView.hpp>
#include <Kokkos_Sort.hpp>

#include <numeric>
#include <set>

namespace on_kokkos {
namespace {

constexpr int n = 20'000;

TEST(Library, AtomicsAndScatterView) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    const Kokkos::View<long*, Space> cells("cells", 3);
    const Kokkos::View<Kokkos::complex<double>, Space> z("z");
    Kokkos::View<double*, Space> bins("bins", 11);
    const Kokkos::Experimental::ScatterView<double*, typename Space::array_layout, Space> scatter(
        bins);
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Space>(space, 0, n), KOKKOS_LAMBDA(int i) {
          Kokkos::atomic_add(&cells(0), noise(i));
          Kokkos::atomic_max(&cells(1), noise(i));
          Kokkos::atomic_xor(&cells(2), noise(i));
          Kokkos::atomic_add(&z(), Kokkos::complex<double>(1, noise(i)));
          scatter.access()(i % 11) += noise(i);
        });
    Kokkos::Experimental::contribute(bins, scatter);
    Kokkos::complex<double> sum;
    Kokkos::deep_copy(sum, z);
    append(results, cells);
    append(results, bins);
    results.insert(results.end(), {static_cast<long>(sum.real()), static_cast<long>(sum.imag())});
  });
}

TEST(Library, ManyItemsAddRealsToOneCell) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    const Kokkos::View<double*, Space> cells("cells", 2);
    const Kokkos::View<float*, Space> single("single", 1);
    for (int round = 0; round < 8; ++round)
      Kokkos::parallel_for(
          "real tally", Kokkos::RangePolicy<Space>(space, 0, 10 * n), KOKKOS_LAMBDA(int i) {
            Kokkos::atomic_add(&cells(0), noise(i));
            Kokkos::atomic_sub(&single(0), 1.0F);
          });
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Space>(space, 0, 1), KOKKOS_LAMBDA(int /*i*/) {
          cells(1) =
              Kokkos::atomic_add_fetch(&cells(0), 2.0) + Kokkos::atomic_sub_fetch(&single(0), 3.0F);
        });
    append(results, cells);
    append(results, single);
  });
}

TEST(Library, SortsAndDualView) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    Kokkos::DualView<int*, Space> keys("keys", n);
    for (int i = 0; i < n; ++i) keys.view_host()(i) = noise(i) * n + i;
    keys.modify_host();
    keys.sync_device();
    const Kokkos::View<int*, Space> places("places", n);
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Space>(space, 0, n), KOKKOS_LAMBDA(int i) { places(i) = i; });
    Kokkos::Experimental::sort_by_key(space, keys.view_device(), places);
    keys.modify_device();
    keys.sync_host();
    append(results, keys.view_host());
    append(results, places);
    Kokkos::sort(
        space, Kokkos::subview(places, std::pair{10, 900}),
        KOKKOS_LAMBDA(int a, int b) { return a > b; });
    Kokkos::sort(Kokkos::subview(places, std::pair{900, n}));
    append(results, places);
  });
}

TEST(Library, ATokenIsHeldByOneItemAtATime) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    const Kokkos::Experimental::UniqueToken<Space> tokens;
    const Kokkos::View<long*, Space> totals("totals", tokens.size());
    Kokkos::parallel_for(
        Kokkos::RangePolicy<Space>(space, 0, 30 * n), KOKKOS_LAMBDA(int i) {
          const Kokkos::Experimental::AcquireUniqueToken<Space> token(tokens);
          totals(token.value()) += noise(i);
        });
    long sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::RangePolicy<Space>(space, 0, tokens.size()),
        KOKKOS_LAMBDA(int i, long& part) { part += totals(i); }, sum);
    results.push_back(sum);
  });
}

TEST(Library, EachThreadOfTheLargestTeamsHoldsATokenAcrossABarrier) {
  using Policy = Kokkos::TeamPolicy<>;
  const Kokkos::Experimental::UniqueToken<Kokkos::Weft> tokens;
  const Kokkos::View<long*> turns("turns", tokens.size());
  const auto take_turn = KOKKOS_LAMBDA(const Policy::member_type& team) {
    const int token = tokens.acquire();
    const long before = turns(token);
    team.team_barrier();
    turns(token) = before + 1;
    tokens.release(token);
  };
  const int size = Policy(1, 1).team_size_max(take_turn, Kokkos::ParallelForTag{});
  Kokkos::parallel_for(Policy(9, size), take_turn);
  Results all;
  append(all, turns);
  EXPECT_EQ(std::accumulate(all.begin(), all.end(), 0L), 9 * size);
}

/// Items that shared a state would draw the same numbers.
template <class Pool> void expect_distinct_draws() {
  const Pool pool(7);
  const Kokkos::View<long*> draws("draws", 10 * n);
  Kokkos::parallel_for(
      draws.size(), KOKKOS_LAMBDA(int i) {
        auto generator = pool.get_state();
        draws(i) = generator.rand64();
        pool.free_state(generator);
      });
  Results all;
  append(all, draws);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
}

TEST(Library, RandomPoolsRepeatNoNumber) {
  expect_distinct_draws<Kokkos::Random_XorShift64_Pool<>>();
  expect_distinct_draws<Kokkos::Random_XorShift1024_Pool<>>();
}

} // namespace
} // namespace on_kokkos
