#include "support.hpp"

namespace on_kokkos {
namespace {

template <class Space> struct Squares {
  struct Tag {};
  Kokkos::View<int*, Space> out;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int i) const { out(i) = i * i; }
};

TEST(Range, LoopsOfEachRankAndDirection) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    const Squares<Space> squares{Kokkos::View<int*, Space>("squares", 900)};
    Kokkos::parallel_for("tagged squares",
                         Kokkos::RangePolicy<Space, typename Squares<Space>::Tag>(space, 3, 800),
                         squares);
    append(results, squares.out);

    const Kokkos::View<int***, Space> cube("cube", 5, 40, 7);
    const auto number = KOKKOS_LAMBDA(int i, int j, int k) {
      cube(i, j, k) += 1000 * i + 10 * j + k;
    };
    Kokkos::parallel_for(Kokkos::MDRangePolicy<Space, Kokkos::Rank<3>>({1, 0, 2}, {4, 39, 7}),
                         number);
    using Right = Kokkos::Rank<3, Kokkos::Iterate::Right, Kokkos::Iterate::Right>;
    Kokkos::parallel_for(Kokkos::MDRangePolicy<Space, Right>({0, 3, 0}, {5, 9, 6}, {2, 2, 2}),
                         number);
    Kokkos::parallel_for(
        Kokkos::MDRangePolicy<Space, Kokkos::Rank<5>, Kokkos::IndexType<int>>({0, -2, 0, 0, 1},
                                                                              {5, 2, 10, 7, 2}),
        KOKKOS_LAMBDA(int i, int a, int b, int k, int one) {
          cube(i, 10 * (a + 2) + b, k) += a * one;
        });
    append(results, cube);
    append(results, Kokkos::View<int**, Space>("zeros", 3, 2));
  });
}

TEST(Range, TheBuiltInReducers) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    for (const int n : {0, 1, 1500, 70'001}) {
      const Kokkos::RangePolicy<Space> range(space, 0, n);
      long sum = 5;
      Kokkos::parallel_reduce(range, KOKKOS_LAMBDA(int i, long& total) { total += noise(i); }, sum);

      using Both = Kokkos::MinMaxLoc<long, int>;
      typename Both::value_type both;
      Kokkos::parallel_reduce(
          range,
          KOKKOS_LAMBDA(int i, typename Both::value_type& best) {
            const long value = 100'000L * noise(i) + i;
            if (value < best.min_val) best.min_val = value, best.min_loc = i;
            if (value > best.max_val) best.max_val = value, best.max_loc = i;
          },
          Both(both));

      const Kokkos::View<int, Space> bits("bits");
      int least = 0;
      bool all = false;
      Kokkos::parallel_reduce(
          Kokkos::MDRangePolicy<Space, Kokkos::Rank<2>>({0, 0}, {n, 3}),
          KOKKOS_LAMBDA(int i, int j, int& any, int& low, bool& every) {
            any |= 1 << (i + j) % 9;
            low = Kokkos::min(low, noise(i) + j);
            every = every && i < 2000;
          },
          Kokkos::BOr<int, Space>(bits), Kokkos::Min<int>(least), Kokkos::LAnd<bool>(all));
      results.insert(results.end(), {sum, both.min_val, both.min_loc, both.max_loc, least, all});
      append(results, bits);
    }
  });
}

TEST(Range, AReductionWhoseBodyHasALoop) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    long sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::RangePolicy<Space>(space, 7, 3000),
        KOKKOS_LAMBDA(int row, long& total) {
          for (int k = 0; k < row % 50; ++k) total += noise(row + k);
        },
        sum);
    results.push_back(sum);
  });
}

/// The greatest in each bin, doubled at the end.
struct Peaks {
  using value_type = int[];
  unsigned value_count;

  KOKKOS_FUNCTION void operator()(int i, value_type peaks) const {
    peaks[i % value_count] = Kokkos::max(peaks[i % value_count], noise(i));
  }
  KOKKOS_FUNCTION void init(value_type peaks) const { std::fill_n(peaks, value_count, -5000); }
  KOKKOS_FUNCTION void join(value_type peaks, const value_type others) const {
    for (unsigned bin = 0; bin < value_count; ++bin)
      peaks[bin] = Kokkos::max(peaks[bin], others[bin]);
  }
  KOKKOS_FUNCTION void final(value_type peaks) const {
    for (unsigned bin = 0; bin < value_count; ++bin) peaks[bin] *= 2;
  }
};

struct Counts {
  int bins[60]{};

  KOKKOS_FUNCTION Counts& operator+=(const Counts& other) {
    for (int bin = 0; bin < 60; ++bin) bins[bin] += other.bins[bin];
    return *this;
  }
};

TEST(Range, ArraysAndLargeValues) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    for (const int n : {0, 5, 30'000}) {
      const Kokkos::RangePolicy<Space> range(space, 2, n + 2);
      int few[3];
      Kokkos::parallel_reduce(range, Peaks{3}, few);
      results.insert(results.end(), few, few + 3);
      const Kokkos::View<int*, Space> many("many", 700);
      Kokkos::parallel_reduce(range, Peaks{700}, many);
      append(results, many);

      Counts counts;
      Kokkos::parallel_reduce(
          range, KOKKOS_LAMBDA(int i, Counts& own) { ++own.bins[(noise(i) + 1001) % 60]; }, counts);
      results.insert(results.end(), counts.bins, counts.bins + 60);
    }
  });
}

/// Composes maps `x -> scale * x + shift`, which do not commute.
template <class Space> struct Recurrence {
  struct value_type { // NOLINT(readability-identifier-naming): Kokkos's name.
    unsigned scale, shift;
  };
  Kokkos::View<unsigned*, Space> out;

  KOKKOS_FUNCTION void init(value_type& map) const { map = {1, 0}; }
  KOKKOS_FUNCTION void join(value_type& map, const value_type& next) const {
    map = {map.scale * next.scale, map.shift * next.scale + next.shift};
  }
  KOKKOS_FUNCTION void operator()(int i, value_type& map, bool is_final) const {
    join(map, {2U * noise(i) + 1, static_cast<unsigned>(i)});
    if (is_final) out(i) = map.shift;
  }
};

TEST(Range, ScansInPlaceAndInOrder) {
  expect_as_on_host([]<class Space>(const Space& space, Results& results) {
    for (const int n : {1, 2, 50'000}) {
      const Kokkos::View<unsigned*, Space> values("values", n);
      const Kokkos::RangePolicy<Space> range(space, 1, n);
      Kokkos::parallel_scan(range, Recurrence<Space>{values});
      append(results, values);
      long total = -1;
      Kokkos::parallel_scan(
          range,
          KOKKOS_LAMBDA(int i, long& before, bool is_final) {
            const long own = values(i) % 100;
            if (is_final) values(i) = before;
            before += own;
          },
          total);
      append(results, values);
      results.push_back(total);
    }
  });
}

} // namespace
} // namespace on_kokkos
