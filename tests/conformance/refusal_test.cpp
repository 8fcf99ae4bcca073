/// Kernels that no device can run. Each is refused with its cause, and the program goes on.
#include "other_file.hpp"
#include "support.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <cstdlib>
#include <span>
#include <stdexcept>

namespace conformance {
namespace {

constexpr Index size = 16;
/// A launch would copy a shorter vector.
constexpr std::size_t too_long = 9000;

/// Whether launching `body` is refused, twice over, with nothing written and the device unharmed.
template <class Body>
testing::AssertionResult refused(const Body& body, const Array<int>& out, Words words) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      weft::for_each(size, body, {.name = "doomed"});
      return testing::AssertionFailure() << "the kernel was accepted";
    } catch (const weft::Error& error) {
      if (dynamic_cast<const weft::CompileError*>(&error) == nullptr &&
          dynamic_cast<const weft::UsageError*>(&error) == nullptr)
        throw;
      if (auto named = mentions(error.what(), {"doomed", "refusal_test.cpp:"}); !named)
        return named;
      if (auto explained = mentions(error.what(), words); !explained) return explained;
    }
  }
  if (auto untouched = holds_only(out, 0); !untouched) return untouched;
  return device_works();
}

/// For what Weft need not support: `action` leaves `value` in `out`, or throws with `words`.
testing::AssertionResult right_or_refused(const std::function<void()>& action,
                                          const Array<int>& out, int value, Words words) {
  try {
    action();
  } catch (const weft::CompileError& error) {
    return mentions(error.what(), words);
  } catch (const weft::UsageError& error) {
    return mentions(error.what(), words);
  }
  return holds_only(out, value);
}

TEST(Refusal, AHostPointerIsNamed) {
  const Array<int> out(size);
  std::vector<int> host(size, 1);
  const int* const readings = host.data();
  const std::span<int> window(host);
  EXPECT_TRUE(
      refused([=](Index i) { out[i] = readings[i]; }, out, {"host memory", "readings", "Array"}));
  EXPECT_TRUE(refused([=](Index i) { out[i] = window[i] = 2; }, out, {"host memory", "window"}));
  EXPECT_TRUE(same(host, std::vector<int>(size, 1)));
}

TEST(Refusal, AnArrayWithNoMemoryIsNamedUnlessItsUseIsGuarded) {
  const Array<int> out(size);
  const Array<int> forgotten;
  const int* nowhere = nullptr;
  EXPECT_TRUE(refused([=](Index i) { out[i] = forgotten[i]; }, out, {"forgotten", "empty"}));
  EXPECT_TRUE(refused([=](Index i) { out[i] = nowhere[i]; }, out, {"nowhere", "null"}));
  weft::for_each(0, [=](Index i) { out[i] = forgotten[i]; });
  weft::for_each(size, [=](Index i) { out[i] = forgotten.empty() ? 7 : forgotten[i]; });
  EXPECT_TRUE(holds_only(out, 7));
}

TEST(Refusal, IndicesThatTheBodysParameterCannotHoldAreRefused) {
  const Array<int> out(1);
  const auto note = [=](int i) { out[0] = i; };
  constexpr Index most = std::numeric_limits<int>::max();
  EXPECT_TRUE(
      throws<weft::UsageError>([&] { weft::for_each(most + 2, note); }, {"2147483648", "32-bit"}));
  EXPECT_TRUE(throws<weft::UsageError>(
      [] {
        weft::transform_reduce(Box<2>{{0, -1}, {1, 1}}, 0, std::plus<>{},
                               [](Index, unsigned) { return 1; });
      },
      {"from -1"}));
  weft::for_each(Box<1>{{most}, {most + 1}}, note);
  EXPECT_EQ(out.get(0), most);
}

TEST(Refusal, AVectorIsNamedWithItsTypeAndTheCure) {
  const Array<int> out(size);
  const std::vector<int> weights(too_long, 1);
  EXPECT_TRUE(refused([=](Index i) { out[i] = weights[i]; }, out,
                      {"host memory", "weights", "std::vector<int", "to_device"}));

  const struct {
    int scale = 1;
    std::vector<int> cells = std::vector<int>(too_long, 1);
  } mesh;
  EXPECT_TRUE(refused([=](Index i) { out[i] = mesh.cells[i]; }, out, {"mesh.cells"}));
}

TEST(Refusal, APointerIsCheckedAtEveryLaunch) {
  const Array<int> out(size);
  const auto copy_from = [&](const int* source) {
    return [out, source](Index i) { out[i] = source[i]; };
  };
  const Array<int> zeros(size);
  const std::vector<int> host(size, 1);
  weft::for_each(size, copy_from(zeros.data()));
  EXPECT_TRUE(refused(copy_from(host.data()), out, {"host memory", "source"}));
}

TEST(Refusal, AHostPointerInAReductionIsNamed) {
  const std::vector<int> weights(too_long, 1);
  EXPECT_TRUE(throws<weft::Error>(
      [&] { weft::transform_reduce(size, 0, std::plus<>{}, [=](Index i) { return weights[i]; }); },
      {"host memory", "weights", "refusal_test.cpp:"}));
}

constexpr int call_line = __LINE__ + 1;
int go_between(int value) { return getpid() + value; }

TEST(Refusal, AnUnknownFunctionIsNamedWithTheCallsThatReachIt) {
  const Array<int> out(size);
  EXPECT_TRUE(refused(
      [=](Index i) { out[i] = go_between(out[i]); }, out,
      {"getpid", "no device code", "go_between", "refusal_test.cpp:" + std::to_string(call_line)}));
}

TEST(Refusal, EveryCauseIsListedAtOnce) {
  const Array<int> out(size);
  const auto body = [=](Index i) { out[i] = getpid() + (std::getenv("HOME") != nullptr ? 1 : 0); };
  EXPECT_TRUE(
      throws<weft::CompileError>([&] { weft::for_each(size, body); }, {"getpid", "getenv"}));
}

TEST(Refusal, HostWorkInAnotherFileIsNamed) {
  const Array<int> out(size);
  EXPECT_TRUE(refused([=](Index i) { out[i] = always_allocates(out[i]); }, out,
                      {"always_allocates", "allocates heap memory"}));
  EXPECT_TRUE(refused([=](Index i) { out[i] = allocates_if_negative(out[i]); }, out,
                      {"allocates or frees", "allocates_if_negative() at other_file.cpp"}));
}

TEST(Refusal, Allocation) {
  const Array<int> out(size);
  const Array<void*> kept(size);
  const auto with_vector = [=](Index i) {
    std::vector<int> scratch;
    for (Index n = 0; n <= i; ++n) scratch.push_back(out[i] + 1);
    out[i] = scratch[i / 2];
  };
  EXPECT_TRUE(refused(with_vector, out, {"allocat"}));
  EXPECT_TRUE(refused([=](Index i) { kept[i] = std::malloc(i + 1); }, out, {"allocat"}));
}

int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

TEST(Refusal, Recursion) {
  const Array<int> out(size);
  EXPECT_TRUE(refused([=](Index i) { out[i] = fibonacci(static_cast<int>(i)); }, out,
                      {"recurs", "fibonacci"}));
}

TEST(Refusal, WhatACapturedPointerCallsIsChecked) {
  const Array<int> out(size);
  int (*const callback)(int) = out.empty() ? fibonacci : go_between;
  const std::function<int(int)> wrapped = callback;
  EXPECT_TRUE(refused([=](Index i) { out[i] = callback(5); }, out, {"getpid"}));
  EXPECT_TRUE(refused([=](Index i) { out[i] = wrapped(5); }, out, {"getpid"}));
}

thread_local int per_thread = 1;

TEST(Refusal, ThreadLocal) {
  const Array<int> out(size);
  per_thread = 2;
  EXPECT_TRUE(refused([=](Index i) { out[i] = per_thread; }, out, {"thread_local", "per_thread"}));
}

TEST(Refusal, Catch) {
  const Array<int> out(size);
  const auto body = [=](Index i) {
    try {
      if (out[i] == 0) throw std::runtime_error("zero");
    } catch (const std::exception&) {
      out[i] = 1;
    }
  };
  EXPECT_TRUE(refused(body, out, {"catch"}));
}

int tuning_knob = 1;
std::vector<int> global_weights(too_long, 1);

TEST(Refusal, WritingAGlobalOrAStatic) {
  const Array<int> out(size);
  EXPECT_TRUE(refused([=](Index i) { tuning_knob = out[i]; }, out, {"writes", "tuning_knob"}));
  const auto counted = [=](Index i) {
    static int calls_so_far = 0;
    out[i] = ++calls_so_far;
  };
  EXPECT_TRUE(refused(counted, out, {"calls_so_far"}));
}

TEST(Refusal, AVectorIsNamedHoweverItIsReached) {
  const Array<int> out(size);
  const std::vector<int> weights(too_long, 1);
  EXPECT_TRUE(refused([&](Index i) { out[i] = weights[i]; }, out,
                      {"indexes host memory", "`weights`", "to_device(weights)"}));
  EXPECT_TRUE(refused([&](Index i) { out[i] = weights[0]; }, out, {"`weights`"}));
  EXPECT_TRUE(refused([&](Index i) { out[i] = global_weights[i]; }, out,
                      {"global variable", "global_weights", "std::vector<int"}));
}

struct Point {
  int coordinates[3];
};

TEST(Refusal, APointerToManyObjectsIsNotTakenForOneToASingleObject) {
  const Array<int> out(size);
  const std::vector<Point> host(size);
  const Point* const points = host.data();
  const Words words{"indexes host memory", "points"};
  EXPECT_TRUE(refused([=](Index i) { out[i] = points[i].coordinates[i % 3]; }, out, words));
  EXPECT_TRUE(refused([=](Index i) { out[i] = points[1].coordinates[0]; }, out, words));
  EXPECT_TRUE(
      refused([=](Index i) { out[i] = reinterpret_cast<const int*>(points)[i]; }, out, words));
  const int& first = host[0].coordinates[0];
  EXPECT_TRUE(refused([&](Index i) { out[i] = (&first)[i]; }, out, {"host memory", "first"}));
}

TEST(Refusal, APointerToAnObjectThatIsNullOrUnreadable) {
  const Array<int> out(size);
  const auto read = [&](const Point* point) {
    return [=](Index i) { out[i] = point->coordinates[1]; };
  };
  EXPECT_TRUE(refused(read(nullptr), out, {"point", "null"}));
  // As memory from cudaMalloc is, to the host.
  void* closed = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_TRUE(refused(read(static_cast<Point*>(closed)), out, {"point", "Array::borrow"}));

  const auto read_if = [&](bool wanted) {
    return [=, point = static_cast<Point*>(closed)](Index i) {
      out[i] = wanted ? point->coordinates[1] : 0;
    };
  };
  mprotect(closed, 4096, PROT_READ);
  weft::for_each(size, read_if(true));
  mprotect(closed, 4096, PROT_NONE);
  EXPECT_TRUE(refused(read_if(false), out, {"point", "Make it null"}));
  munmap(closed, 4096);
}

TEST(Refusal, WhatACopyCannotStandInFor) {
  const Array<int> out(size);
  const struct Diamond : virtual Point {
    Diamond() : Point{} {}
  } diamond;
  const Diamond& unknown = diamond;
  EXPECT_TRUE(refused([&out, &it = unknown](Index i) { out[i] = it.coordinates[0]; }, out,
                      {"virtual base"}));
  const std::atomic<int> stop{0};
  EXPECT_TRUE(refused([&](Index i) { out[i] = stop.load(); }, out, {"atomic", "stop"}));
  static std::array<char, 2 << 20> table;
  EXPECT_TRUE(refused([=](Index i) { out[i] = table[i] + 1; }, out, {"table", "1 MiB", "Array"}));
}

TEST(Refusal, WritingThroughAReference) {
  const Array<int> out(size);
  Index tally = 0;
  EXPECT_TRUE(refused([&tally](Index i) { tally += i; }, out, {"tally"}));
  EXPECT_EQ(tally, 0);
}

TEST(Refusal, AMemberIsNamedIfItIsWrittenOrIsAVector) {
  struct Simulation {
    Array<int> field{size};
    int visits = 0;
    std::vector<int> levels = std::vector<int>(too_long, 1);

    auto counter() {
      return [this](Index i) { field[i] = ++visits; };
    }
    auto reader() {
      return [this](Index i) { field[i] = levels[i]; };
    }
  } simulation;
  EXPECT_TRUE(refused(simulation.counter(), simulation.field,
                      {"writes to host memory", "`visits`", "`this`", "Scalar"}));
  EXPECT_TRUE(refused(simulation.reader(), simulation.field, {"`levels`", "to_device(levels)"}));
}

TEST(RightOrRefused, LongDoubleAndInlineAssemblyNeverAbort) {
  const Array<int> out(size, 3);
  const auto extended = [=](Index i) { out[i] = static_cast<int>(out[i] * 2.5L); };
  EXPECT_TRUE(right_or_refused([&] { weft::for_each(size, extended); }, out, 7, {"long double"}));
  const auto assembly = [=](Index i) {
    asm volatile("nop");
    out[i] = 9;
  };
  EXPECT_TRUE(right_or_refused([&] { weft::for_each(size, assembly); }, out, 9, {"assembly"}));
}

TEST(Refusal, AdviceFitsCodeThatRebuildingCannotHelp) {
  const Array<int> out(size);
  const auto nested = [=](Index i) { weft::for_each(1, [=](Index) { out[i] = 1; }); };
  EXPECT_TRUE(refused(nested, out, {"launches a kernel", "plain loop"}));
  EXPECT_TRUE(refused([](Index) { weft::synchronize(); }, out, {"Only the host can wait"}));
  EXPECT_TRUE(refused([=](Index i) { out[i] = static_cast<int>(j0(out[i])); }, out,
                      {"`j0`", "the system's libm.so"}));
  EXPECT_TRUE(
      refused([=](Index i) { out[i] = getpid(); }, out, {"`getpid`", "the system's libc.so"}));
}

TEST(Refusal, MoreLocalMemoryThanTheDeviceHas) {
  const Array<int> out(size);
  const auto greedy = [=](weft::Item<1> it) {
    int* cells = it.local<int, Index{1} << 28>();
    cells[out[it.local_id()] + it.local_id()] = 1;
    it.barrier();
    out[it.local_id()] = cells[size - 1 - it.local_id()];
  };
  EXPECT_TRUE(
      throws<weft::Error>([&] { weft::launch(weft::Grid<1>{1, size}, greedy); }, {"local memory"}));
  EXPECT_TRUE(device_works());
}

} // namespace
} // namespace conformance
