/// What kernels report: failed asserts, throws and `printf`.
#include "support.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace conformance {
namespace {

using weft::Grid;
using weft::Item;
using weft::KernelError;

constexpr int assert_line = __LINE__ + 2;
int checked(int value) {
  assert(value != 13 && "unlucky");
  return value;
}

/// Queues a kernel that fails in one iteration, and returns the array that it writes.
Array<int> fail_on(const weft::Stream& stream) {
  const Array<int> x = counting(10'000);
  weft::for_each(stream, x.size(), [=](Index i) { x[i] = -checked(x[i]); }, {.name = "lottery"});
  return x;
}

void wait_for_device() { weft::default_device().synchronize(); }

TEST(KernelError, NamesTheKernelTheAssertAndItsPlace) {
  fail_on(weft::default_stream());
  const std::string place = "report_test.cpp:" + std::to_string(assert_line);
  EXPECT_TRUE(throws<KernelError>(wait_for_device, {"lottery", "value != 13", "unlucky", place}));
}

TEST(KernelError, CountsTheLaterLaunchesThatMayHaveFailedToo) {
  const weft::Stream stream;
  const Array<int> x = counting(100);
  for (int launch = 0; launch < 3; ++launch)
    weft::for_each(stream, x.size(), [=](Index i) { x[i] = checked(x[i]); });
  weft::for_each(stream, 1, [=](Index i) {
    if (x[i] < 0) std::printf("negative\n");
  });
  EXPECT_TRUE(throws<KernelError>([&] { stream.synchronize(); }, {"3 later launches"}));
}

TEST(KernelError, OfAKernelThatAlwaysFailsReachesWhoeverReadsItsResult) {
  const Array<int> out(4);
  weft::for_each(4, [=](Index i) { out[i] = checked(13); });
  EXPECT_TRUE(throws<KernelError>([&] { out.get(0); }, {"unlucky"}));
  weft::for_each(4, [=](Index i) {
    if (i == 2) out[i] = checked(13);
  });
  EXPECT_TRUE(throws<KernelError>([&] { out.get(0); }, {"unlucky"}));
}

TEST(KernelError, IsRaisedOnceByWhicheverWaitComesFirst) {
  const weft::Stream stream;
  Array<int> x;
  const std::vector<std::function<void()>> waits{[&] { stream.synchronize(); },
                                                 [&] { stream.record().synchronize(); },
                                                 wait_for_device,
                                                 [&] { x.to_host(); },
                                                 [&] { x.get(0); },
                                                 [&] { const auto mapping = x.map(); }};
  for (std::size_t first = 0; first < waits.size(); ++first) {
    x = fail_on(stream);
    EXPECT_TRUE(throws<KernelError>(waits[first], {"lottery"})) << "wait " << first;
    for (const auto& wait : waits) EXPECT_NO_THROW(wait()) << "after wait " << first;
    EXPECT_TRUE(device_works());
  }
}

TEST(KernelError, StaysOutOfOtherStreams) {
  const weft::Stream failing;
  fail_on(failing);
  EXPECT_TRUE(device_works());
  weft::default_stream().synchronize();
  EXPECT_TRUE(throws<KernelError>([&] { failing.synchronize(); }));
}

TEST(KernelError, IsNotLostWithItsStream) {
  fail_on(weft::Stream());
  EXPECT_TRUE(throws<KernelError>(wait_for_device, {"lottery"}));
}

TEST(KernelError, EveryIterationMayFailAndTheSameKernelMayThenSucceed) {
  const auto run = [](const Array<int>& x) {
    weft::for_each(x.size(), [=](Index i) { x[i] = checked(x[i]) + 1; });
    return x;
  };
  EXPECT_TRUE(throws<KernelError>([&] { run(Array<int>(1'000'000, 13)).get(0); }));
  EXPECT_TRUE(holds_only(run(Array<int>(1'000'000, 1)), 2));
}

TEST(KernelError, TheFailedIterationGoesNoFurther) {
  const Array<int> x = counting(64);
  const Array<int> out(64, -1);
  weft::for_each(64, [=](Index i) { out[i] = 1000 / (checked(x[i]) - 13); });
  EXPECT_TRUE(throws<KernelError>(wait_for_device));
  EXPECT_EQ(out.get(13), -1);
}

TEST(KernelError, ComesFromAThrow) {
  const Array<int> x = counting(100);
  weft::for_each(100, [=](Index i) {
    if (x[i] == 50) throw std::domain_error("negative density");
  });
  EXPECT_TRUE(throws<KernelError>(wait_for_device, {"domain_error", "report_test.cpp"}));
}

TEST(KernelError, ComesFromTheStandardLibrarysChecksAndFromAbort) {
  const Array<int> x(1);
  for (int cause = 0; cause < 4; ++cause) {
    weft::for_each(1, [=](Index i) {
      const std::array<int, 3> table{1, 2, 3};
      const auto maybe = cause == 1 ? std::nullopt : std::optional(1);
      if (cause == 2) std::abort();
      x[i] =
          table.at(cause == 0 ? 3 : 0) + maybe.value() + x.slice(Range{0, cause == 3 ? 2 : 1})[0];
    });
    EXPECT_TRUE(throws<KernelError>(wait_for_device)) << cause;
  }
  EXPECT_EQ(x.get(0), 0);
}

TEST(KernelError, ComesFromAReductionsBody) {
  const auto total = [](Index first) {
    return weft::transform_reduce(100'000, Index{0}, std::plus<>{},
                                  [=](Index i) { return checked(static_cast<int>(first + i)); });
  };
  EXPECT_TRUE(throws<KernelError>([&] { total(0).get(); }, {"unlucky"}));
  EXPECT_EQ(total(14).get(), Index{100'000} * 99'999 / 2 + 1'400'000);
}

TEST(KernelError, OneItemFailingBeforeBarriersHangsNothing) {
  const Array<int> out(Index{4} * 128);
  const auto run = [&](int first) {
    weft::launch(Grid<1>{.groups = 4, .group_size = 128}, [=](Item<1> it) {
      int* cells = it.local<int, 128>();
      cells[it.local_id()] = checked(first + static_cast<int>(it.global_id())) > 0 ? 1 : 0;
      it.barrier();
      int value = cells[127 - it.local_id()];
      for (int round = 0; round < 2; ++round) value = it.group_reduce(value, std::plus<>{});
      out[it.global_id()] = value;
    });
  };
  run(0);
  EXPECT_TRUE(throws<KernelError>(wait_for_device, {"unlucky"}));
  run(14);
  EXPECT_TRUE(holds_only(out, 128 * 128));
}

TEST(KernelError, AGroupThatWaitsForAFailedOneGivesUp) {
  if (!weft::default_device().info().groups_make_progress)
    GTEST_SKIP() << "skipped: groups on this device may not wait for each other";
  in_new_process([] {
    const Array<int> state(2);
    weft::launch(Grid<1>{.groups = 8, .group_size = 1}, [=](Item<1>) {
      const int ticket = weft::atomic_add(state[0], 1);
      const std::atomic_ref turn(state[1]);
      while (turn.load() != ticket) continue;
      turn.store(checked(ticket + 11) - 10);
    });
    EXPECT_TRUE(throws<KernelError>(wait_for_device, {"unlucky"}));
    EXPECT_TRUE(device_works());
  });
}

TEST(Printf, FormatsAsTheHostDoes) {
  const auto print = [](Index i) {
    const auto n = static_cast<int>(i);
    const char letters[] = {'a', static_cast<char>('b' + i), '\0'};
    std::printf("%d %5u|%-4x|%lld %zu %hhd %c %%\n", n - 7, n + 8U, n + 255U,
                static_cast<long long>(i) - (1LL << 40), sizeof i, static_cast<signed char>(n - 1),
                'x' + n);
    std::printf("%.3f %g %e %*.*f\n", n + 1.5F, n + 1e-9, n - 2.5, 8, 2, n + 3.14159);
    std::printf("%s %s %.2s\n", i == 0 ? "zero" : "other", letters, "cut short");
    std::printf("no arguments\n");
    std::puts("puts");
    std::putchar('!');
  };
  const std::string printed = output_of([&] {
    weft::for_each(1, print);
    wait_for_device();
  });
  EXPECT_EQ(printed, output_of([&] { print(0); }));
}

TEST(Printf, GoesToTheStandardStreamThatItNames) {
  in_new_process(
      [] {
        const std::string printed = output_of([] {
          weft::for_each(1, [](Index i) {
            std::fprintf(stderr, "bad cell %d", static_cast<int>(i) + 4);
            std::fputs(", stopping", stderr);
            std::fputc('!', stderr);
            std::fprintf(stdout, "fine %d", static_cast<int>(i));
          });
          wait_for_device();
        });
        EXPECT_EQ(printed, "fine 0");
      },
      "bad cell 4, stopping!");
}

TEST(Printf, EveryLineArrivesWholeOnceAndInTheOrderOfKernels) {
  std::istringstream printed(output_of([] {
    for (int kernel = 0; kernel < 3; ++kernel)
      weft::for_each(
          500, [=](Index i) { std::printf("%d says %d\n", kernel, static_cast<int>(i) + 100); });
    weft::default_stream().synchronize();
  }));
  std::vector<std::string> lines;
  for (std::string line; std::getline(printed, line);) lines.push_back(line);
  EXPECT_TRUE(std::ranges::is_sorted(lines, {}, [](const std::string& line) { return line[0]; }));
  std::ranges::sort(lines);
  EXPECT_TRUE(same(lines, tabulate<std::string>(1500, [](Index n) {
                     return std::to_string(n / 500) + " says " + std::to_string(n % 500 + 100);
                   })));
}

TEST(Printf, ComesOutInOrderAmongKernelsThatCanOnlyFail) {
  const Array<int> x(1);
  Dice dice(3);
  std::string expected;
  const std::string printed = output_of([&] {
    for (int step = 0, count = 0; step < 300; ++step) {
      switch (dice.one_of({0, 0, 0, 1, 1, 1, 2})) {
      case 0:
        weft::for_each(1, [=](Index i) { x[i] = -checked(-x[i] - 1); });
        ++count;
        break;
      case 1:
        weft::for_each(1, [=](Index i) { std::printf("%d ", x[i]); });
        expected += std::to_string(count) + " ";
        break;
      default: wait_for_device();
      }
    }
    wait_for_device();
  });
  EXPECT_EQ(printed, expected);
}

long resident_mebibytes() {
  long size = 0;
  long pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages / 256;
}

TEST(Reports, TakeLittleMemoryOnceTheirStreamsAreDropped) {
  in_new_process([] {
    const weft::Device cpu = weft::device("cpu");
    const Array<int> x(8, cpu);
    const auto run_on_streams = [&](int count) {
      for (const weft::Stream& stream : weft::default_stream(cpu).fork(count)) {
        weft::for_each(stream, x.size(), [=](Index i) { checked(x[i]); });
        weft::for_each(stream, x.size(), [=](Index i) {
          if (x[i] != 0) std::printf("not zero\n");
        });
      }
      cpu.synchronize();
    };
    run_on_streams(1);
    const long before = resident_mebibytes();
    run_on_streams(100); // Room for prints is 2 MiB on each.
    EXPECT_LT(resident_mebibytes() - before, 60);
  });
}

TEST(Printf, WhatCameBeforeAFailureIsPrinted) {
  const std::string printed = output_of([] {
    weft::for_each(Box<1>{13, 14}, [](Index i) {
      std::printf("before\n");
      std::printf("after %d\n", checked(static_cast<int>(i)));
    });
    EXPECT_TRUE(throws<KernelError>(wait_for_device));
  });
  EXPECT_EQ(printed, "before\n");
}

} // namespace
} // namespace conformance
