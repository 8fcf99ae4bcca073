/// Launches that are fused, or replayed as graphs, with no change to what the program sees.
#include "support.hpp"

#include <weft/detail/fusion_pause.hpp>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstdlib>
#include <set>
#include <thread>

namespace conformance {
namespace {

using weft::detail::FusionPause;

/// Runs `scenario` where every chain is fused at once, and expects the log to match `pattern`.
void expect_log(const std::string& pattern, const std::function<void()>& scenario,
                const char* adapt = "each") {
  in_new_process(
      [&] {
        setenv("WEFT_CACHE_SIZE", "0", 1);
        setenv("WEFT_LOG", "fusion", 1);
        setenv("WEFT_ADAPT", adapt, 1);
        setenv("WEFT_EXCLUSIVE", "1", 1);
        scenario();
      },
      pattern.c_str());
}

/// A pattern for the log's line about these kernels, and how it ends.
std::string fused(Words names, const std::string& ending = "") {
  std::string pattern;
  for (const std::string_view name : names)
    pattern += (pattern.empty() ? "weft: fused kernel \"" : " \\+ kernel \"") + std::string(name) +
               "\"[^+\n]*";
  return pattern + " on [^,\n]*" + ending + "\n";
}

std::string refused(const std::string& why) { return "weft: did not fuse [^\n]*" + why; }

/// The first time compiles the parts. A slow machine may let the deadline cut a chain.
void repeat(const std::function<void()>& step) {
  for (int time = 0; time < 4; ++time) {
    step();
    weft::synchronize();
  }
}

Array<float> reals(Index n) {
  return weft::to_device(tabulate<float>(
      n, [](Index i) { return 1 + 1e-3F * static_cast<float>(scramble(i) % 9973); }));
}

template <int N> std::vector<std::uint32_t> bits_of(const Array<float, N>& array) {
  const std::vector<float> values = array.to_host();
  return tabulate<std::uint32_t>(array.size(),
                                 [&](Index i) { return std::bit_cast<std::uint32_t>(values[i]); });
}

/// Expects `compute` to give the same bits as it does apart, each time.
template <class Compute> void expect_same_bits(const Compute& compute) {
  const auto wanted = [&] {
    const FusionPause pause;
    return bits_of(compute());
  }();
  repeat([&] {
    const auto result = compute();
    EXPECT_TRUE(same(bits_of(result), wanted));
  });
}

TEST(Fusion, AProductAndASumAreNotContracted) {
  expect_log(fused({"times", "plus"}), [] {
    const Array<float> x = reals(1003), t(x.size()), y(x.size());
    expect_same_bits([&] {
      weft::for_each(x.size(), [=](Index i) { t[i] = x[i] * x[i]; }, {.name = "times"});
      weft::for_each(x.size(), [=](Index i) { y[i] = t[i] - x[i]; }, {.name = "plus"});
      return y;
    });
    const std::vector<float> given = x.to_host();
    EXPECT_TRUE(holds(t, [&](Index i) { return given[i] * given[i]; }));
  });
}

TEST(Fusion, ATemporaryIsNotStored) {
  expect_log(fused({"make", "use"}, ", without storing 1 array"), [] {
    const Array<int> x = counting(1000), y(x.size());
    repeat([&] {
      const auto t = Array<int>::uninitialized(x.size());
      weft::for_each(x.size(), [=](Index i) { t[i] = 3 * x[i]; }, {.name = "make"});
      weft::for_each(x.size(), [=](Index i) { y[i] = t[i] + 1; }, {.name = "use"});
    });
    EXPECT_TRUE(holds(y, [](Index i) { return 3 * i + 1; }));
  });
}

TEST(Fusion, ATemporaryThatAnotherStreamReadsIsStored) {
  expect_log("", [] {
    const Array<int> x = counting(1000), y(x.size()), z(x.size());
    const weft::Stream other;
    int round = 0;
    repeat([&] {
      Gate gate(other);
      {
        const auto t = Array<int>::uninitialized(x.size());
        weft::for_each(x.size(), [=, add = ++round](Index i) { t[i] = x[i] + add; });
        weft::for_each(x.size(), [=](Index i) { y[i] = t[i] + 1; });
        weft::for_each(other, x.size(), [=](Index i) { z[i] = t[i]; });
      }
      gate.open();
      EXPECT_TRUE(holds(z, [&](Index i) { return i + round; }));
    });
  });
}

TEST(Fusion, FillCopyAndTransformTakePart) {
  expect_log(fused({"fill", "add", "transform", "copy"}), [] {
    const Array<float, 2> x = counting<float, 2>({17, 40}), t(x.shape()), u(x.shape()),
                          y(x.shape());
    repeat([&] {
      weft::fill(t, 2);
      weft::for_each(x.shape(), [=](Index j, Index i) { t(j, i) += x(j, i); }, {.name = "add"});
      weft::transform(t, u, [](float value) { return -value; });
      weft::copy(u, y);
    });
    EXPECT_TRUE(holds(y, [](Index i) { return -2 - i; }));
  });
}

TEST(Fusion, OnePartMayReadAsIntegersWhatAnotherWroteAsReals) {
  expect_log(fused({"reals", "words"}), [] {
    const Array<float> t(500);
    const Array<std::uint32_t> y(t.size());
    repeat([&] {
      weft::fill(t, 0);
      weft::synchronize();
      weft::for_each(t.size(), [=](Index i) { t[i] += static_cast<float>(i); }, {.name = "reals"});
      weft::for_each(
          t.size(),
          [y, words = reinterpret_cast<std::uint32_t*>(t.data())](Index i) { y[i] = words[i]; },
          {.name = "words"});
    });
    EXPECT_TRUE(
        holds(y, [](Index i) { return std::bit_cast<std::uint32_t>(static_cast<float>(i)); }));
  });
}

TEST(Fusion, RangesThatDifferByARimAreGuarded) {
  expect_log(fused({"all", "inside"}, ", under a guard"), [] {
    const Array<int, 2> t({30, 50}), y(t.shape(), -1);
    repeat([&] {
      weft::for_each(t.shape(), [=](Index j, Index i) { t(j, i) = static_cast<int>(50 * j + i); },
                     {.name = "all"});
      weft::for_each(t.box().shrunk(1), [=](Index j, Index i) { y(j, i) = t(j, i); },
                     {.name = "inside"});
    });
    EXPECT_TRUE(holds(y, [](Index i) { return i < 50 || i >= 1450 || (i + 1) % 50 < 2 ? -1 : i; }));
  });
}

TEST(Fusion, ShortNeighboursNeedShareNothing) {
  expect_log(fused({"left", "right"}, ", under a guard"), [] {
    const Array<int> x(100), y(7);
    repeat([&] {
      weft::for_each(x.size(), [=](Index i) { x[i] += 1; }, {.name = "left"});
      weft::for_each(y.size(), [=](Index i) { y[i] += 2; }, {.name = "right"});
    });
    EXPECT_TRUE(holds_only(x, 4));
    EXPECT_TRUE(holds_only(y, 8));
  });
}

TEST(Fusion, AReductionKeepsItsTree) {
  expect_log("fused kernel \"scale\"[^\n]*kernel \"dot\"", [] {
    for (const Index n : {100, is_emulated() ? 9001 : 300'001}) {
      const Array<float> x = reals(n), y(n);
      expect_same_bits([&] {
        weft::for_each(n, [=](Index i) { y[i] = 0.3F * x[i]; }, {.name = "scale"});
        return weft::detail::as_array(weft::dot(x, y));
      });
    }
  });
}

TEST(Fusion, ATemporaryThatIsOnlySummedIsNotStored) {
  expect_log(fused({"square", "sum"}, ", without storing 1 array"), [] {
    const Array<int> x = counting(20'000);
    repeat([&] {
      const auto total = [&] {
        const auto t = Array<int>::uninitialized(x.size());
        weft::for_each(x.size(), [=](Index i) { t[i] = x[i] % 7; }, {.name = "square"});
        return weft::sum(t);
      }();
      EXPECT_EQ(total.get(), 20'000 / 7 * 21);
    });
  });
}

TEST(Fusion, ARowsReductionIsFusedWithTheLoopsThatUseIt) {
  expect_log(fused({"maximum", "raise", "sum", "divide"}, ", by rows"), [] {
    for (const Shape<2> shape : {Shape<2>{70, 100}, {300, 5}, {3, 2500}}) {
      const Array<float, 2> x = reals(shape.count()).reshaped(shape), y(shape);
      expect_same_bits([&] {
        const Array<float> most = weft::maximum(x, weft::Axis(1));
        weft::for_each(shape, [=](Index j, Index i) { y(j, i) = std::exp(x(j, i) - most[j]); },
                       {.name = "raise"});
        const Array<float> total = weft::sum(y, weft::Axis(1));
        weft::for_each(shape, [=](Index j, Index i) { y(j, i) /= total[j]; }, {.name = "divide"});
        return y;
      });
    }
  });
}

TEST(Fusion, AReductionOfRowsWhoseOperatorReadsOtherRowsIsNotFused) {
  expect_log(refused("not just at its own index"), [] {
    const Array<int, 2> x({64, 100});
    int round = 0;
    repeat([&] {
      weft::for_each(x.shape(), [=, value = ++round](Index j, Index i) { x(j, i) = value; });
      const auto add = [=](int a, int b) { return a + b + x(63, 99); };
      EXPECT_TRUE(holds_only(weft::reduce(x, weft::Axis(1), 0, add), 200 * round));
    });
  });
}

TEST(Fusion, LargeTemporariesGoBackToThePoolInMidChain) {
  if (weft::default_device().info().kind != weft::DeviceKind::cpu)
    GTEST_SKIP() << "skipped: only the CPU can exhaust its memory with no error";
  expect_log("", [] {
    const auto n = static_cast<Index>(weft::default_device().info().memory_bytes / 250);
    Array<std::uint8_t> x(n);
    std::set<const void*> blocks;
    for (int step = 0; step < 24; ++step) {
      const auto y = Array<std::uint8_t>::uninitialized(n);
      weft::for_each(1000, [=](Index i) { y[i] = x[i] + 1; });
      blocks.insert((x = y).data());
    }
    EXPECT_LE(blocks.size(), 3U);
    EXPECT_TRUE(holds_only(x.slice(Range{0, 1000}), 24));
  });
}

TEST(Fusion, ALoopOverEachRowIsFusedToo) {
  expect_log(fused({"add", "share"}, ", by rows"), [] {
    const Array<float, 2> x = reals(2100).reshaped<2>({30, 70}), y(x.shape());
    const Array<float> total(30);
    expect_same_bits([&] {
      const auto add = [=](Index j) {
        total[j] = 0;
        for (Index i = 0; i < x.shape(1); ++i) total[j] += x(j, i);
      };
      weft::for_each(total.size(), add, {.name = "add"});
      weft::for_each(x.shape(), [=](Index j, Index i) { y(j, i) = x(j, i) / total[j]; },
                     {.name = "share"});
      return y;
    });
  });
}

TEST(Fusion, AShiftedViewIsNotFused) {
  expect_log(refused("one writes what the other uses at another index"), [] {
    const Array<int> t(3001), y(3000);
    int round = 0;
    repeat([&] {
      weft::for_each(y.size(), [=, add = ++round](Index i) { t[i] = static_cast<int>(i) + add; });
      weft::for_each(y.size(), [y, next = t.slice(Range{1, 3001})](Index i) { y[i] = next[i]; });
    });
    EXPECT_TRUE(holds(y, [&](Index i) { return i == 2999 ? 0 : i + 1 + round; }));
  });
}

TEST(Fusion, TinyStencilsShareOneGroupOfAGpu) {
  const bool has_groups = weft::default_device().info().prefers_groups &&
                          weft::default_device().info().max_group_size >= 512;
  expect_log(
      has_groups ? fused({"write", "shift", "turn"}, ", in one group") : refused("another index"),
      [] {
        const Array<int, 3> t({5, 9, 30}), u(t.shape()), y(t.shape());
        int round = 0;
        repeat([&] {
          weft::for_each(t.shape(),
                         [=, add = ++round](Index k, Index j, Index i) {
                           t(k, j, i) = static_cast<int>(270 * k + 30 * j + i) + add;
                         },
                         {.name = "write"});
          weft::for_each(Box<3>{{0, 0, 1}, u.shape()},
                         [=](Index k, Index j, Index i) { u(k, j, i) = t(k, j, i - 1); },
                         {.name = "shift"});
          weft::for_each(y.shape(), [=](Index k, Index j, Index i) { y(k, j, i) = u(4 - k, j, i); },
                         {.name = "turn"});
        });
        EXPECT_TRUE(holds(y, [&](Index i) {
          return i % 30 == 0 ? 0 : (4 - i / 270) * 270 + i % 270 - 1 + round;
        }));
      });
}

TEST(Fusion, ARepeatOfOneLaunchKeepsItsOwnTime) {
  expect_log(refused("repeats a launch on the same arrays"), [] {
    const Array<int> x(100);
    repeat([&] {
      for (int time = 0; time < 3; ++time) weft::for_each(x.size(), [=](Index i) { ++x[i]; });
    });
    EXPECT_TRUE(holds_only(x, 12));
  });
}

TEST(Fusion, AFailureNamesItsOwnKernel) {
  expect_log(refused("can fail or print"), [] {
    const Array<int> t(100), y(100);
    for (int round = 0; round < 3; ++round) {
      weft::for_each(t.size(), [=](Index i) { t[i] = round; });
      weft::for_each(t.size(),
                     [=](Index i) {
                       assert(t[i] < 2);
                       y[i] = 1;
                     },
                     {.name = "checked"});
      if (round < 2) weft::synchronize();
    }
    EXPECT_TRUE(
        throws<weft::KernelError>([&] { y.to_host(); }, {"kernel \"checked\"", "fusion_test.cpp"}));
  });
}

TEST(Fusion, AGraphFusesItsKernelsAndDropsItsTemporaries) {
  expect_log(fused({"make", "use"}, ", without storing 1 array"), [] {
    const Array<int> x = counting(1000), y(x.size());
    const int* stale = nullptr;
    const weft::Graph graph = weft::capture(weft::default_stream(), [&] {
      const auto t = Array<int>::uninitialized(x.size());
      stale = t.data() + 1;
      weft::for_each(x.size(), [=](Index i) { t[i] = 3 * x[i]; }, {.name = "make"});
      weft::for_each(x.size(), [=](Index i) { y[i] += t[i]; }, {.name = "use"});
    });
    repeat([&] { graph.launch(); });
    EXPECT_TRUE(holds(y, [](Index i) { return 12 * i; }));
    EXPECT_TRUE(
        throws<weft::UsageError>([&] { weft::for_each(9, [=](Index i) { y[i] = stale[i]; }); },
                                 {"only while its Array lives"}));
  });
}

TEST(Fusion, AGraphKeepsWhatItCarriesFromLaunchToLaunch) {
  expect_log(fused({"read", "write"}), [] {
    const Array<int> y(100);
    const weft::Graph graph = [&] {
      Array<int> state(y.size());
      return weft::capture(weft::default_stream(), [&] {
        weft::for_each(y.size(), [=](Index i) { y[i] = state[i] + 1; }, {.name = "read"});
        weft::for_each(y.size(), [=](Index i) { state[i] = y[i]; }, {.name = "write"});
        state = {};
      });
    }();
    repeat([&] { graph.launch(); });
    EXPECT_TRUE(holds_only(y, 4));
  });
}

TEST(Fusion, HeldWorkRunsWhileTheHostMakesNoCall) {
  if (weft::default_device().info().kind != weft::DeviceKind::cpu)
    GTEST_SKIP() << "skipped: only the CPU lets the host watch held work's memory";
  expect_log("", [] {
    int flag = 0;
    const Array<int> shared = Array<int>::borrow(&flag, 1);
    for (int round = 1; round < 3; ++round) {
      weft::for_each(1, [=](Index i) { shared[i] = round; });
      const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(60);
      while (std::atomic_ref(flag).load() != round && std::chrono::steady_clock::now() < end)
        std::this_thread::yield();
      EXPECT_EQ(std::atomic_ref(flag).load(), round);
      weft::synchronize();
    }
  });
}

TEST(Fusion, AForksChildHasTheWorkThatWasHeld) {
  if (weft::default_device().info().kind != weft::DeviceKind::cpu)
    GTEST_SKIP() << "skipped: only the CPU works in the child of a fork";
  expect_log(fused({"first", "second"}), [] {
    const Array<int> x(100), y(100);
    const auto step = [&] {
      weft::for_each(x.size(), [=](Index i) { x[i] += 1; }, {.name = "first"});
      weft::for_each(x.size(), [=](Index i) { y[i] += x[i]; }, {.name = "second"});
    };
    repeat(step);
    step();
    const pid_t child = fork();
    step();
    if (child == 0) _exit(holds_only(y, 21) ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(holds_only(y, 21));
  });
}

TEST(Fusion, AnEventEndsAChain) {
  expect_log("^$", [] {
    const auto x = counting(100), y = counting(100);
    repeat([&] {
      weft::for_each(x.size(), [=](Index i) { x[i] += 1; });
      const weft::Event between = weft::default_stream().record();
      weft::for_each(x.size(), [=](Index i) { y[i] = x[i]; });
      between.synchronize();
    });
    EXPECT_TRUE(holds(y, [](Index i) { return i + 4; }));
  });
}

TEST(Fusion, AChainEarnsItsCodeInTheBackground) {
  expect_log(
      fused({"make", "use"}),
      [] {
        const Array<int> t(is_emulated() ? 64 : 1 << 16), y(t.size());
        int steps = 0;
        const auto step = [&] {
          weft::for_each(t.size(), [=, now = ++steps](Index i) { t[i] = now; }, {.name = "make"});
          weft::for_each(t.size(), [=](Index i) { y[i] += t[i] % 2; }, {.name = "use"});
          weft::synchronize();
        };
        repeat_until_logged(step);
        EXPECT_TRUE(holds_only(y, (steps + 1) / 2));
      },
      "1");
}

TEST(Fusion, CanBeTurnedOff) {
  expect_log("^$", [] {
    setenv("WEFT_FUSE", "0", 1);
    const Array<int> x(100), y(100);
    repeat([&] {
      weft::for_each(x.size(), [=](Index i) { x[i] += 1; });
      weft::for_each(x.size(), [=](Index i) { y[i] += x[i]; });
    });
    EXPECT_TRUE(holds_only(y, 10));
  });
  in_new_process([] {
    setenv("WEFT_FUSE", "no", 1);
    EXPECT_TRUE(throws<weft::UsageError>([] { weft::for_each(1, [](Index /*i*/) {}); },
                                         {"WEFT_FUSE", "0 or 1"}));
  });
}

TEST(Fusion, ATimeLoopIsReplayedWithItsCounterAndItsSwap) {
  const bool has_graphs = weft::default_device().info().backend == "cuda";
  expect_log(
      has_graphs ? "weft: replays [0-9]+ launches from" : "",
      [] {
        constexpr Index n = 2000;
        Array<std::uint32_t> u = counting<std::uint32_t>(n), next = counting<std::uint32_t>(n);
        std::vector<std::uint32_t> host = u.to_host(), host_next = host;
        for (std::uint32_t step = 0; step < (is_real_gpu() ? 3000 : 200); ++step) {
          // The range changes too, now and then.
          const Index end = step % 37 == 0 ? 1700 : n - 1;
          const auto relax = [step](const auto& from, Index i) {
            return 3 * from[i - 1] + from[i + 1] + step;
          };
          weft::for_each(Box<1>{{1}, {end}}, [=](Index i) { next[i] = relax(u, i); });
          for (Index i = 1; i < end; ++i) host_next[i] = relax(host, i);
          std::swap(u, next);
          std::swap(host, host_next);
          if (step % 500 == 0) EXPECT_TRUE(holds(u, host));
        }
        EXPECT_TRUE(holds(u, host));
      },
      "eager");
}

} // namespace
} // namespace conformance
