/// Loops that Weft interchanges, tiles, blocks or privatises give what the plain loop gives.
#include "support.hpp"

#include <cassert>
#include <cmath>
#include <cstdlib>

namespace conformance {
namespace {

/// Runs `check` often enough to meet every variant, and expects one to have `transformation`.
void with_every_variant(const std::string& transformation, const std::function<void()>& check) {
  const std::string pattern = transformation.empty() ? "" : " has [^\n]*" + transformation;
  in_new_process(
      [&] {
        setenv("WEFT_LOG", "loops", 1);
        setenv("WEFT_ADAPT", "each", 1);
        for (int launch = 0; launch < 16 && !testing::Test::HasFailure(); ++launch) check();
      },
      pattern.c_str());
}

/// For what PoCL, which makes loops of a group's items, does not get.
std::string unless_in_loops(const std::string& transformation) {
  const weft::DeviceInfo& info = weft::default_device().info();
  return info.kind == weft::DeviceKind::software && info.subgroup_size == 1 ? "" : transformation;
}

bool is_cpu() { return weft::default_device().info().kind == weft::DeviceKind::cpu; }

TEST(LoopOrder, EachIndexOfAColumnMajorBoxRunsOnce) {
  with_every_variant("loop interchange", [] {
    const auto a = Array<int, 3>({5, 37, 70}).transposed();
    const Box<3> box{{-3, 1, 0}, {60, 37, 4}};
    weft::for_each(box, [=](Index i, Index j, Index k) {
      a(i + 3, j, k) += static_cast<int>(10'000 * i + 10 * j + k) + 1;
    });
    EXPECT_TRUE(holds(a, [](Index at) {
      const Index i = at / (37 * 5) - 3, j = at / 5 % 37, k = at % 5;
      return i < 60 && j >= 1 && k < 4 ? 10'000 * i + 10 * j + k + 1 : 0;
    }));
  });
}

TEST(LoopOrder, AnInterchangedLoopMayNeedSeveralGrids) {
  // A GPU's second axis has at most 65,535 groups.
  const Index columns = is_real_gpu() ? 9'000'001 : 3001;
  const auto a = Array<int, 2>({columns, 65}).transposed();
  weft::for_each(a.shape(), [=](Index i, Index j) { a(i, j) += static_cast<int>(i + j); });
  const auto is_wrong = [=](Index j, Index i) { return a(i, j) != i + j; };
  EXPECT_EQ(weft::transform_reduce(Shape<2>{columns, 65}, Index{0}, std::plus<>{}, is_wrong).get(),
            0);
}

TEST(LoopOrder, AnyOfFiveDimensionsMayBeTheContiguousOne) {
  with_every_variant("permuted dimensions", [] {
    const Box<5> box{{-2, 0, 3, 0, 1}, {9, 1, 12, 7, 9}};
    const Shape<5> shape = box.shape();
    // With `first` contiguous, and the others in turn after it.
    for (const int first : {0, 2, 3}) {
      std::array<Index, 5> strides{};
      for (Index stride = 1, turn = 0; turn < 5; stride *= shape[(first + turn++) % 5])
        strides.at((first + turn) % 5) = stride;
      const auto from = counting<int>(shape.count());
      const Array<int> to(shape.count());
      const auto places = [=](const Shape<5>& at) {
        std::pair<Index, Index> both;
        for (int dim = 0; dim < 5; ++dim) {
          both.first += (at[dim] - box.begin[dim]) * strides[dim];
          both.second = both.second * shape[dim] + at[dim] - box.begin[dim];
        }
        return both;
      };
      weft::for_each(box, [=](auto... at) {
        const auto [permuted, plain] = places({at...});
        to[permuted] += from[plain] + 1;
      });
      std::vector<int> wanted(shape.count());
      for (Index number = 0; number < shape.count(); ++number)
        wanted[places(weft::detail::position_at<5>(box.begin, shape, number)).first] =
            static_cast<int>(number) + 1;
      EXPECT_TRUE(holds(to, wanted)) << first;
    }
  });
}

TEST(LoopOrder, FourIndicesOfIntFollowAColumnMajorView) {
  with_every_variant("permuted dimensions", [] {
    const auto a = Array<int, 4>({3, 5, 7, 45}).transposed();
    weft::for_each(a.shape(), [=](int i, int j, int k, int l) {
      a(i, j, k, l) += ((i * 7 + j) * 5 + k) * 3 + l;
    });
    EXPECT_TRUE(holds(a, std::identity{}));
  });
}

TEST(LoopOrder, ATransposeIsTiledUpToItsEdges) {
  with_every_variant(unless_in_loops("tiling"), [] {
    for (const Index rows : {is_real_gpu() ? 1204 : 140, 131}) {
      const Index columns = rows + 128;
      const auto from = counting<float, 2>({rows, columns});
      const Array<float, 2> to({columns, rows}, -1.0F);
      weft::for_each(Box<2>{{1, 2}, {columns, rows}},
                     [=](Index i, Index j) { to(i, j) = from(j, i); });
      EXPECT_TRUE(holds(to, [&](Index at) {
        return at / rows >= 1 && at % rows >= 2 ? at % rows * columns + at / rows : -1;
      }));
    }
  });
}

constexpr Index samples = 40'003;

TEST(Tallies, RealAndWholeCellsGetEveryUpdateWhereverTheyLie) {
  with_every_variant(unless_in_loops("private tallies"), [] {
    // The last ones lie beyond any private copy.
    for (const Index bins : {7, 1000, 2'000'000}) {
      const Array<float> weights(bins, 0.25F);
      const Array<std::int64_t> least(bins, 5);
      const auto bin = [bins](Index i) { return static_cast<Index>(scramble(i % 999) % bins); };
      weft::for_each(samples, [=](Index i) {
        weft::atomic_add(weights[bin(i)], static_cast<float>(i % 5));
        if (i % 3 == 0) weft::atomic_sub(weights[0], 0.5F);
        weft::atomic_min(least[bin(i)], i - 300);
      });
      std::vector<float> sums(bins, 0.25F);
      std::vector<std::int64_t> minima(bins, 5);
      for (Index i = 0; i < samples; ++i) {
        sums[bin(i)] += static_cast<float>(i % 5);
        if (i % 3 == 0) sums[0] -= 0.5F;
        minima[bin(i)] = std::min(minima[bin(i)], i - 300);
      }
      EXPECT_TRUE(holds(weights, sums));
      EXPECT_TRUE(holds(least, minima));
    }
  });
}

TEST(Tallies, EachBranchMayEndInAnUpdateOfItsOwnArray) {
  with_every_variant(unless_in_loops("private tallies"), [] {
    const Array<float> odd(3);
    const Array<float> even(3);
    weft::for_each(samples, [=](Index i) {
      if (i % 2 == 1)
        weft::atomic_max(odd[i % 6 / 2], static_cast<float>(i % 6));
      else
        weft::atomic_max(even[i % 12 / 4], static_cast<float>(i % 12));
    });
    EXPECT_TRUE(holds(odd, {1.0F, 3.0F, 5.0F}));
    EXPECT_TRUE(holds(even, {2.0F, 6.0F, 10.0F}));
  });
}

TEST(Tallies, BusyCellsOfALargeArrayShareATableAndGetEveryUpdate) {
  with_every_variant(unless_in_loops("aggregated atomics"), [] {
    constexpr Index cells = 1'200'000;
    const Index count =
        weft::default_device().info().kind == weft::DeviceKind::software ? samples : 270'001;
    // Most go to a few cells, several lanes at once, and the others are too many for any table.
    const auto cell = [](Index i) {
      return static_cast<Index>(scramble(i % 4 == 0 ? i : i % (1 + i / 64 % 50)) % cells);
    };
    const Array<float> weights(cells, 0.25F);
    const Array<std::uint64_t> bits(cells);
    const auto backwards = bits.slice(Range{cells - 1, -1, -1});
    weft::for_each(count, [=](Index i) {
      weft::atomic_add(weights[cell(i)], static_cast<float>(i % 5));
      if (i % 7 != 0) weft::atomic_xor(backwards[cell(i)], scramble(i));
    });
    std::vector<float> sums(cells, 0.25F);
    std::vector<std::uint64_t> mixed(cells);
    for (Index i = 0; i < count; ++i) {
      sums[cell(i)] += static_cast<float>(i % 5);
      if (i % 7 != 0) mixed[cells - 1 - cell(i)] ^= scramble(i);
    }
    EXPECT_TRUE(weights.to_host() == sums);
    EXPECT_TRUE(bits.to_host() == mixed);
  });
}

TEST(Tallies, CellsThatAreNotUpdatedKeepTheirBits) {
  const Array<float> zeros(40, -0.0F), greatest(40, NAN);
  // What lies between the cells of these is other arrays'.
  const auto even = zeros.slice(Range{0, 40, 2});
  weft::for_each(samples, [=](Index i) {
    weft::atomic_add(even[i % 3], i % 3 == 0 ? -0.0F : 0.0F);
    weft::atomic_max(greatest[i % 2], i % 2 == 0 ? NAN : -static_cast<float>(i));
  });
  const std::vector<float> sums = zeros.to_host(), maxima = greatest.to_host();
  for (std::size_t at = 0; at < 40; ++at) {
    EXPECT_EQ(std::signbit(sums[at]), at != 2 && at != 4) << at;
    EXPECT_TRUE(at == 1 ? maxima[at] == -1 : std::isnan(maxima[at])) << at;
  }
}

TEST(Tallies, OneThatIsReadThroughAnotherViewStaysInMemory) {
  with_every_variant("", [] {
    const Array<int> count(1);
    const Array<int> seen(samples);
    weft::for_each(samples, [=, same = count](Index i) {
      weft::atomic_add(count[0], 1);
      seen[i] = weft::atomic_load(same[0]);
    });
    EXPECT_GE(weft::minimum(seen).get(), 1);
    EXPECT_EQ(count.get(0), samples);
  });
}

TEST(Tallies, OneThatAFenceOrdersStaysInMemory) {
  const Array<int> sum(1), tickets(1), seen(1);
  weft::for_each(samples, [=](Index) {
    weft::atomic_add(sum[0], 2);
    weft::fence();
    if (weft::atomic_add(tickets[0], 1) != samples - 1) return;
    weft::fence();
    seen[0] = weft::atomic_load(sum[0]);
  });
  EXPECT_EQ(seen.get(0), 2 * samples);
}

TEST(Tallies, AnIndexThatFailsHoldsUpNoOther) {
  const Array<int> counts(4);
  weft::for_each(samples, [=](Index i) {
    assert(i != 777);
    weft::atomic_add(counts[i % 4], 1);
  });
  EXPECT_TRUE(throws<weft::KernelError>([&] { counts.get(0); }, {"i != 777"}));
  EXPECT_TRUE(device_works());
}

float awkward(Index i) { return 1 + 1e-3F * static_cast<float>(scramble(i) % 9973); }

TEST(InnerLoops, ABlockedProductKeepsTheOrderOfEachSum) {
  with_every_variant(is_cpu() ? "" : unless_in_loops("register blocking"), [] {
    const Index n = 76, inner = 44;
    const auto a = weft::to_device(tabulate<float>(n * inner, awkward)).reshaped<2>({n, inner});
    const auto b = a.reshaped<2>({inner, n});
    const Array<float, 2> c({n, n}, 1.0F);
    weft::for_each(Box<2>{{0, 1}, {n - 1, n}}, [=](Index i, Index j) {
      for (Index k = 0; k < a.shape(1); ++k) c(i, j) += std::max(a(i, k), b(k, j));
    });
    EXPECT_TRUE(holds(c, [&](Index at) {
      float total = 1;
      for (Index k = 0; k < inner && at / n < n - 1 && at % n > 0; ++k)
        total += std::max(awkward(at / n * inner + k), awkward(k * n + at % n));
      return total;
    }));
  });
}

void sum_rows(const Array<float, 2>& a, const Array<float>& sums, bool reassociate) {
  const auto row = [=](Index i) {
    for (Index k = 0; k < a.shape(1); ++k) sums[i] += a(i, k);
  };
  weft::for_each(sums.size(), row, {.reassociate = reassociate});
}

TEST(InnerLoops, ARowKeepsItsOrderAfterTheSameKernelWasAllowedNotTo) {
  with_every_variant(is_cpu() ? "" : unless_in_loops("whole lines"), [] {
    const auto a = weft::to_device(tabulate<float>(37 * 300, awkward)).reshaped<2>({37, 300});
    const Array<float> sums(37), others(37);
    sum_rows(a, others, true);
    sum_rows(a, sums, false);
    EXPECT_TRUE(holds(sums, [](Index i) {
      float total = 0;
      for (Index k = 0; k < 300; ++k) total += awkward(i * 300 + k);
      return total;
    }));
  });
}

TEST(InnerLoops, StagedRowsKeepTheirOrderWhateverTheirLengthsAndStarts) {
  const weft::DeviceInfo& info = weft::default_device().info();
  with_every_variant(info.backend == "cuda" && info.has_matrix_instructions ? "staged" : "", [] {
    constexpr Index rows = 200, width = 708;
    const auto a = weft::to_device(tabulate<float>(rows * width, awkward));
    const auto b = weft::to_device(tabulate<double>(rows * width, awkward));
    // Of the warps, one has ragged rows, one has a row that is not aligned, and the last is not
    // full.
    const auto length = [](Index i) {
      return std::array<Index, 7>{700, 64, 130, i * 3, 320, 5, 700}[i / 32];
    };
    const auto start = [](Index i) { return i * width + (i == 140 ? 1 : 0); };
    const auto bounds = weft::to_device(
        tabulate<Range>(rows, [&](Index i) { return Range{start(i), start(i) + length(i)}; }));
    const Array<float> sums(rows);
    const auto fold = [](Range row, const auto& one, const auto& other) {
      float total = 0;
      for (Index k = row.begin; k < row.end; ++k) total += std::min(one(k), one(k - row.begin));
      for (Index k = row.begin; k < row.end; ++k)
        total += std::max(one(k), static_cast<float>(other(k) - 1));
      return total;
    };
    weft::for_each(rows, [=](Index i) { sums[i] = fold(bounds[i], a, b); });
    EXPECT_TRUE(holds(sums, [&](Index i) {
      return fold({start(i), start(i) + length(i)}, awkward,
                  [](Index k) { return double{awkward(k)}; });
    }));
  });
}

TEST(InnerLoops, ReorderedRowsOfAnyLengthCountEachTermAndTheirStartOnce) {
  with_every_variant(is_cpu() ? "reordered sums" : unless_in_loops("shared by lanes"), [] {
    for (const Index length : {333, 64, 33, 1, 0}) {
      const Array<float> sums(37, 0.5F);
      sum_rows(counting<float, 2>({37, 333}).slice(weft::all, Range{0, length}), sums, true);
      EXPECT_TRUE(holds(sums, [&](Index i) {
        const Index total = i * 333 * length + length * (length - 1) / 2;
        return 0.5F + static_cast<float>(total);
      }));
    }
  });
}

TEST(InnerLoops, ARunningMaximumThatTheLoopLooksAtIsNoReduction) {
  const auto value = [](Index at) { return static_cast<int>(scramble(at) % 1000); };
  with_every_variant("", [&] {
    const auto a = weft::to_device(tabulate<int>(Index{20} * 300, value)).reshaped<2>({20, 300});
    const Array<int> records(20);
    const auto count_records = [](const auto& at, Index length) {
      int best = -1, count = 0;
      for (Index k = 0; k < length; ++k) {
        const int next = at(k);
        count += next > best ? 1 : 0;
        best = std::max(best, next);
      }
      return count;
    };
    weft::for_each(20, [=](Index i) {
      records[i] = count_records([&](Index k) { return a(i, k); }, a.shape(1));
    });
    EXPECT_TRUE(holds(records, [&](Index i) {
      return count_records([&](Index k) { return value(i * 300 + k); }, 300);
    }));
  });
}

TEST(InnerLoops, ACompensatedSumIsNotReordered) {
  const Array<float, 2> a({3, 1000}, 1e-4F);
  const Array<float> sums(3);
  const auto kahan = [](const float* terms, Index count) {
    float sum = 1e4F, lost = 0;
    for (Index k = 0; k < count; ++k) {
      const float term = terms[k] - lost;
      const float next = sum + term;
      lost = next - sum - term;
      sum = next;
    }
    return sum;
  };
  weft::for_each(3, [=](Index i) { sums[i] = kahan(&a(i, 0), a.shape(1)); }, {.reassociate = true});
  EXPECT_TRUE(holds_only(sums, kahan(a.to_host().data(), 1000)));
}

TEST(Stencils, BlocksShareLoadsUpToEveryEdge) {
  with_every_variant(is_cpu() ? "cache blocking" : unless_in_loops("register blocking"), [] {
    // Where a GPU has a thread for each index, it starts with no tile.
    const Shape<3> shape{is_real_gpu() ? 211 : 23, 37, 44};
    const auto u =
        weft::to_device(tabulate<std::uint32_t>(shape.count(), scramble)).reshaped(shape);
    const Array<std::uint32_t, 3> v(shape);
    weft::for_each(u.box().shrunk(2), [=](Index z, Index y, Index x) {
      v(z, y, x) =
          u(z - 2, y, x) + 3 * u(z - 1, y, x) + 5 * u(z + 1, y + 1, x) + 7 * u(z, y, x - 1);
    });
    EXPECT_TRUE(holds(v, [&](Index at) -> std::uint64_t {
      const Shape<3> place{at / (37 * 44), at / 44 % 37, at % 44};
      for (int dim = 0; dim < 3; ++dim)
        if (place[dim] < 2 || place[dim] >= shape[dim] - 2) return 0;
      constexpr Index plane = Index{37} * 44;
      return scramble(at - 2 * plane) + 3 * scramble(at - plane) + 5 * scramble(at + plane + 44) +
             7 * scramble(at - 1);
    }));
  });
}

} // namespace
} // namespace conformance
