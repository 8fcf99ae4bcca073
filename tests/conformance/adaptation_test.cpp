/// Kernels that are launched often enough to be specialised and tuned.
#include "support.hpp"

#include <unistd.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <thread>

namespace conformance {
namespace {

/// A pattern for the log's line about a variant of the kernel that is called `name`.
std::string specialised(const std::string& name) {
  return "compiled kernel \"" + name + "\"[^\n]*, for its captures' values\n.*";
}

/// Likewise. A software device has no tunings to try.
std::string tuned(const std::string& name) {
  if (weft::default_device().info().kind == weft::DeviceKind::software) return specialised(name);
  return "compiled kernel \"" + name + "\"[^\n]*, to tune it\n.*";
}

/// Runs `scenario` with no cache, which would hold the variants and the winner of an earlier run,
/// and expects the log of its compilations to match `pattern`.
void expect_variants(const std::string& pattern, const std::function<void()>& scenario,
                     const char* adapt = "eager") {
  in_new_process(
      [&] {
        setenv("WEFT_CACHE_SIZE", "0", 1);
        setenv("WEFT_LOG", "jit", 1);
        setenv("WEFT_ADAPT", adapt, 1);
        scenario();
      },
      pattern.c_str());
}

TEST(Adaptation, EveryLaunchRunsOnceAndGivesTheSameBits) {
  expect_variants(tuned("blur"), [] {
    const Index side = is_real_gpu() ? 1500 : 70;
    const auto u = weft::to_device(tabulate<float>(side * side, [](Index i) {
                     return 0.001F * static_cast<float>(scramble(i) % 5000);
                   })).reshaped<2>({side, side});
    const Array<std::uint32_t, 2> first(u.shape()), changes(u.shape()), visits(u.shape());
    for (int launch = 0; launch < 90; ++launch) {
      const Array<float, 2> blurred = Array<float, 2>::uninitialized(u.shape());
      const Index reach = 1 + u.size() % 2;
      weft::for_each(u.box().shrunk(2),
                     [=](Index j, Index i) {
                       float total = 0;
                       for (Index k = -reach; k <= reach; ++k)
                         total +=
                             u(j + k, i) * std::exp(u(j, i + k)) / static_cast<float>(reach + 2);
                       blurred(j, i) = total;
                       ++visits(j, i);
                     },
                     {.name = "blur"});
      weft::for_each(u.box().shrunk(2), [=](Index j, Index i) {
        const auto bits = std::bit_cast<std::uint32_t>(blurred(j, i));
        if (launch == 0) first(j, i) = bits;
        changes(j, i) |= bits ^ first(j, i);
      });
    }
    EXPECT_TRUE(holds_only(changes, 0));
    EXPECT_TRUE(holds_only(visits.slice(Range{2, side - 2}, Range{2, side - 2}), 90));
  });
}

/// Launches `body` until every tuning has had its turn, and compares each launch with the host.
template <class Body>
void expect_every_tuning_right(const char* name, const weft::Box<2>& box, Body body) {
  const Array<std::uint64_t, 2> out({box.end[0], box.end[1] + 3});
  const auto expected = tabulate<std::uint64_t>(out.size(), [&](Index at) {
    const Index j = at / out.shape(1);
    const Index i = at % out.shape(1);
    return j < box.begin[0] || i < box.begin[1] || i >= box.end[1] ? 0 : 1 + body(j, i);
  });
  for (int launch = 0; launch < 30; ++launch) {
    weft::fill(out, 0);
    weft::for_each(box, [=](Index j, Index i) { out(j, i) += 1 + body(j, i); }, {.name = name});
    ASSERT_TRUE(same(out.to_host(), expected)) << "launch " << launch;
  }
}

TEST(Adaptation, InnerLoopsGiveEachIndexItsOwnResult) {
  expect_variants(tuned("uniform") + tuned("early-exit") + tuned("table"), [] {
    const weft::Box<2> box{{1, 5}, {12, 150}};
    expect_every_tuning_right("uniform", box, [](Index j, Index i) {
      std::uint64_t x = i;
      for (Index turn = 0; turn < 3 * j; ++turn) x = scramble(static_cast<Index>(x) + turn);
      return x;
    });
    expect_every_tuning_right("early-exit", box, [](Index j, Index i) {
      std::uint64_t x = j;
      for (Index turn = 0; turn < 20 + i / 50; ++turn) {
        x = scramble(static_cast<Index>(x) + i);
        if (x % 997 == 0) return x + turn;
      }
      return x;
    });
    expect_every_tuning_right("table", box, [](Index j, Index i) {
      std::uint64_t notes[8] = {};
      for (Index turn = 0; turn < 9 + j; ++turn) notes[scramble(i + turn) % 8] += turn;
      std::uint64_t x = notes[i % 8];
      for (Index turn = 0; turn < j; ++turn) x = 3 * x + (i % 3 == 0 ? turn : j);
      return x + notes[j % 8];
    });
  });
}

TEST(Adaptation, AResultLargerThanTheCachesIsWrittenWholeAndOnlyInItsBox) {
  if (weft::default_device().info().backend != "cpu")
    GTEST_SKIP() << "skipped: this device is not the CPU, which alone streams its stores";
  // The first two tunings are numbers of vectors, and the third streams.
  expect_variants(tuned("stream") + tuned("stream") + tuned("stream"), [] {
    const Index rows = static_cast<Index>(weft::default_device().info().cache_bytes / 4000) + 5000;
    const Array<std::uint8_t, 2> out({rows, 1024});
    for (std::uint8_t launch = 1; launch < 24; ++launch) {
      weft::for_each(weft::Box<2>{{0, 3}, {rows, 1021}},
                     [=](Index j, Index i) { out(j, i) = static_cast<std::uint8_t>(launch + i); },
                     {.name = "stream"});
      const auto wrong = [=](Index j, Index i) -> Index {
        return out(j, i) != static_cast<std::uint8_t>(i < 3 || i >= 1021 ? 0 : launch + i);
      };
      ASSERT_EQ(weft::transform_reduce(out.shape(), Index{0}, std::plus<>{}, wrong).get(), 0);
    }
  });
}

TEST(Adaptation, AValueThatChangesAtLastIsSeen) {
  expect_variants(specialised("add"), [] {
    const Array<Index> x(100);
    Index expected = 0;
    for (int launch = 0; launch < 400; ++launch) {
      const bool doubles = launch == 150 || launch > 390;
      const auto times = static_cast<std::int8_t>(launch < 300 ? -3 : 5);
      weft::for_each(x.size(), [=](Index i) { x[i] += doubles ? 2 * times * i : times * i; },
                     {.name = "add"});
      expected += doubles ? 2 * times : times;
    }
    EXPECT_TRUE(holds(x, [&](Index i) { return expected * i; }));
  });
}

TEST(Adaptation, ThreadsWithDifferentValuesEachGetTheirOwn) {
  expect_variants(specialised("divide"), [] {
    const auto divide = [](int thread) {
      const Array<Index> x(100);
      for (int launch = 0; launch < 300; ++launch)
        weft::for_each(x.size(), [=](Index i) { x[i] += i / (thread + 1); }, {.name = "divide"});
      EXPECT_TRUE(holds(x, [&](Index i) { return 300 * (i / (thread + 1)); }));
    };
    divide(2); // Among threads that take turns, no value need ever look steady.
    on_threads(4, divide);
  });
}

TEST(Adaptation, ALaunchWithANewLayoutReturnsBeforeItsCodeIsCompiled) {
  const auto scenario = [] {
    const Array<int> x = counting(1000), y(x.size());
    const auto add = [](const Array<int>& from, const Array<int>& to) {
      weft::for_each(to.size(), [=](Index i) { to[i] += from[i]; }, {.name = "add"});
    };
    add(x, y);
    weft::synchronize();
    // Meanwhile only this thread can log a compilation.
    flockfile(stderr);
    add(y, y);
    std::fputs("returned\n", stderr);
    funlockfile(stderr);
    EXPECT_TRUE(holds(y, [](Index i) { return 2 * i; }));
  };
  const bool compiles_at_once = weft::default_device().info().backend == "hip";
  expect_variants(compiles_at_once ? "ms\nreturned\n$"
                                   : "returned\nweft: compiled kernel \"add\".*",
                  scenario, "1");
}

TEST(Adaptation, AKernelThatRunsForLongEarnsAVariantInTheBackground) {
  const auto scenario = [] {
    const Array<Index> x(1 << 16);
    const auto step = [&] {
      weft::for_each(x.size(), [=, by = x.size() >> 12](Index i) { x[i] += i / by; },
                     {.name = "earner"});
      weft::synchronize();
    };
    step();
    const Index steps = 1 + repeat_until_logged(step);
    EXPECT_TRUE(holds(x, [&](Index i) { return steps * (i / 16); }));
  };
  expect_variants(specialised("earner"), scenario, "1");
}

TEST(Adaptation, LongLaunchesThatAreAllQueuedAtOnceStillEarnAVariant) {
  const auto scenario = [] {
    const weft::DeviceInfo& info = weft::default_device().info();
    const int per_unit = is_emulated()                        ? 1 << 7
                         : is_real_gpu()                      ? 1 << 17
                         : info.kind == weft::DeviceKind::cpu ? 1 << 15
                                                              : 1 << 12;
    const Array<std::uint32_t> x(Index{info.compute_units} * per_unit);
    const auto step = [&] {
      weft::for_each(x.size(),
                     [=, rounds = 400 + x.size() % 2](Index i) {
                       std::uint32_t value = x[i];
                       for (Index round = 0; round < rounds; ++round)
                         value = (value ^ value >> 7) * 3 + 1;
                       x[i] = value;
                     },
                     {.name = "ahead"});
    };
    step();
    weft::synchronize();
    const off_t logged = log_length();
    constexpr Index steps = 901;
    for (Index later = 1; later < steps; ++later) step();
    weft::synchronize();
    // No launch comes after this to ask for it.
    while (log_length() == logged) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::uint32_t expected = 0;
    for (Index round = 0; round < 400 * steps; ++round)
      expected = (expected ^ expected >> 7) * 3 + 1;
    EXPECT_TRUE(holds_only(x, expected));
  };
  expect_variants(specialised("ahead"), scenario, "1");
}

TEST(Adaptation, AGraphGoesOnWhileItsBetterCodeIsCompiled) {
  const auto scenario = [] {
    const weft::Stream stream;
    const Array<Index> x(100);
    const auto add = [&](int times) {
      for (int launch = 0; launch < times; ++launch)
        weft::for_each(stream, 100, [=, by = x.size() / 30](Index i) { x[i] += i / by; },
                       {.name = "repeated"});
    };
    add(70);
    stream.synchronize();
    const off_t logged = log_length();
    const weft::Graph graph = weft::capture(stream, [&] { add(2); });
    const Index steps = repeat_until_logged(
        [&] {
          graph.launch(stream);
          stream.synchronize();
        },
        logged);
    EXPECT_TRUE(holds(x, [&](Index i) { return (70 + 2 * steps) * (i / 3); }));
  };
  expect_variants("\"repeated\"[^\n]*, for (a graph|its captures' values)", scenario, "1");
}

TEST(Constant, IsItsValueInKernelsAndOnTheHost) {
  for (const double scale : {0.5, -0.0}) {
    const auto factor = weft::constant(scale);
    const auto shift = weft::constant(short{-3});
    EXPECT_TRUE(matches_host(
        [=](Index i) { return std::bit_cast<Index>(factor * static_cast<double>(i + shift)); }));
  }
}

} // namespace
} // namespace conformance
