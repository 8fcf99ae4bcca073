#include "support.hpp"

namespace on_kokkos {
namespace {

/// Calls `use(policy)` for teams of many shapes. The host's all have one thread.
template <class Space, class Use> void each_shape(const Space& space, int league, const Use& use) {
  use(Kokkos::TeamPolicy<Space>(space, league, Kokkos::AUTO));
  for (const auto& [threads, lanes] : {std::pair{5, 1}, {3, 4}, {2, 32}})
    use(std::is_same_v<Space, Host> ? Kokkos::TeamPolicy<Space>(space, league, 1)
                                    : Kokkos::TeamPolicy<Space>(space, league, threads, lanes));
}

template <class Space> using Member = typename Kokkos::TeamPolicy<Space>::member_type;

TEST(Team, NestedReductionsOfUnevenRows) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    each_shape(space, 37, [&](const auto& policy) {
      const Kokkos::View<int**, Space> rows("rows", 37, 24);
      long total = 0;
      Kokkos::parallel_reduce(
          policy,
          KOKKOS_LAMBDA(const Member<Space>& team, long& sum) {
            const int block = team.league_rank();
            int most = 0;
            Kokkos::parallel_reduce(
                Kokkos::TeamThreadRange(team, 1, 2 + block % 20),
                [&](int row, int& best) {
                  int dot = 0;
                  Kokkos::parallel_reduce(
                      Kokkos::ThreadVectorRange(team, 7 * row % 50),
                      [&](int k, int& part) { part += noise(block * row + k); }, dot);
                  Kokkos::single(Kokkos::PerThread(team), [&] { rows(block, row) += dot; });
                  best = Kokkos::max(best, dot);
                },
                Kokkos::Max<int>(most));
            float flat = 0;
            int square = 0;
            Kokkos::parallel_reduce(
                Kokkos::TeamVectorRange(team, 90),
                [&](int k, float& part) { part += static_cast<float>(noise(k + block)); }, flat);
            Kokkos::parallel_reduce(
                Kokkos::TeamVectorMDRange(team, 9, 6),
                [&](int i, int j, int& part) { part += i * j + block; }, square);
            Kokkos::single(Kokkos::PerTeam(team),
                           [&] { sum += most + 3 * static_cast<int>(flat) + 5 * square; });
          },
          total);
      append(results, rows);
      results.push_back(total);
    });
  });
}

TEST(Team, ScratchAtBothLevelsForTeamsAndThreads) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    using Scratch =
        Kokkos::View<int*, typename Space::scratch_memory_space, Kokkos::MemoryUnmanaged>;
    each_shape(space, 150, [&](auto policy) {
      const Kokkos::View<int**, Space> out("out", 150, 40);
      policy.set_scratch_size(0, Kokkos::PerTeam(Scratch::shmem_size(40)))
          .set_scratch_size(1, Kokkos::PerTeam(Scratch::shmem_size(3000)),
                            Kokkos::PerThread(Scratch::shmem_size(9)));
      Kokkos::parallel_for(
          policy, KOKKOS_LAMBDA(const Member<Space>& team) {
            const int block = team.league_rank();
            const Scratch near(team.team_scratch(0), 40);
            const Scratch far(team.team_scratch(1), 3000);
            const Scratch own(team.thread_scratch(1), 9);
            Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 40), [&](int i) {
              near(i) = noise(block + i);
              far(2999 - i) = block;
            });
            team.team_barrier();
            Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 40), [&](int i) {
              Kokkos::parallel_for(Kokkos::ThreadVectorRange(team, 9),
                                   [&](int k) { own(k) = i * k; });
              Kokkos::single(Kokkos::PerThread(team),
                             [&] { out(block, i) = near(39 - i) + far(2960 + i) + own(8); });
            });
          });
      append(results, out);
    });
  });
}

TEST(Team, ScansAndBroadcasts) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    each_shape(space, 4, [&](const auto& policy) {
      const Kokkos::View<int***, Space> out("out", 4, 13, 46);
      Kokkos::parallel_for(
          policy, KOKKOS_LAMBDA(const Member<Space>& team) {
            const int block = team.league_rank();
            int start = 0;
            Kokkos::single(Kokkos::PerTeam(team), [&](int& value) { value = 9 * block; }, start);
            int total = 0;
            Kokkos::parallel_scan(
                Kokkos::TeamThreadRange(team, 13),
                [&](int row, int& before, bool is_final) {
                  if (is_final)
                    Kokkos::single(Kokkos::PerThread(team),
                                   [&] { out(block, row, 45) = start + before; });
                  before += noise(row);
                },
                total);
            Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 13), [&](int row) {
              Kokkos::parallel_scan(Kokkos::ThreadVectorRange(team, 2, 9 + 3 * row),
                                    [&](int k, int& before, bool is_final) {
                                      before += noise(k + row);
                                      if (is_final) out(block, row, k) = before + total;
                                    });
            });
          });
      append(results, out);
    });
  });
}

template <class Space> struct Tally {
  using value_type = long[];
  unsigned value_count = 5;

  KOKKOS_FUNCTION void operator()(const Member<Space>& team, value_type bins) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 30),
                         [&](int i) { bins[(i + team.league_rank()) % 5] += noise(i); });
  }
};

TEST(Team, AnArrayReductionCountsEachThreadOnce) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    for (const int league : {0, 301})
      each_shape(space, league, [&](const auto& policy) {
        long bins[5];
        Kokkos::parallel_reduce(policy, Tally<Space>{}, bins);
        results.insert(results.end(), bins, bins + 5);
      });
  });
}

TEST(Team, TooMuchIsRefusedWithItsLimit) {
  const auto nothing = KOKKOS_LAMBDA(const Member<Kokkos::Weft>&){};
  Kokkos::TeamPolicy<> policy(1, Kokkos::AUTO);
  const int most = policy.team_size_max(nothing, Kokkos::ParallelForTag{});
  Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, most), nothing);
  EXPECT_THROW(Kokkos::parallel_for(Kokkos::TeamPolicy<>(1, most + 1), nothing), weft::UsageError);
  policy.set_scratch_size(0, Kokkos::PerTeam(Kokkos::TeamPolicy<>::scratch_size_max(0) + 1));
  EXPECT_THROW(Kokkos::parallel_for(policy, nothing), weft::UsageError);
}

TEST(Team, ScratchEndsWhereItWasAskedTo) {
  using Policy = Kokkos::TeamPolicy<>;
  int exact = 0;
  Kokkos::parallel_reduce(
      Policy(5, 1).set_scratch_size(1, Kokkos::PerTeam(72)),
      KOKKOS_LAMBDA(const Policy::member_type& team, int& count) {
        const auto& scratch = team.team_scratch(1);
        if (scratch.get_shmem(72) != nullptr && scratch.get_shmem(8) == nullptr) ++count;
      },
      exact);
  EXPECT_EQ(exact, 5);
}

} // namespace
} // namespace on_kokkos
