/// Calls whose targets are fixed before the launch: virtual, through pointers, and `std::function`.
#include "other_file.hpp"
#include "support.hpp"

#include <unistd.h>

namespace conformance {
namespace {

constexpr Index size = 40;

struct Law {
  Law() = default;
  Law(const Law&) = delete;
  Law& operator=(const Law&) = delete;
  virtual ~Law() = default;
  virtual int apply(int value) const = 0;
  virtual int bias() const { return 0; }
  int biased(int value) const { return apply(value) + bias(); }
};

struct Negating : Law {
  int apply(int value) const override { return -value; }
};

struct Scaling : Law {
  explicit Scaling(int by) : factor(by) {}
  int apply(int value) const override { return factor * value; }
  int bias() const override { return 100; }
  int factor;
};

struct Tabulated : Law {
  int apply(int value) const override { return table[value]; }
  Array<int> table{size, 7};
};

struct Composed : Law {
  Composed(const Law& first, const Law& second) : inner(&first), outer(&second) {}
  int apply(int value) const override { return outer->apply(inner->apply(value)); }
  const Law* inner;
  const Law* outer;
};

struct Named {
  virtual ~Named() = default;
  virtual int letters() const { return 3; }
  int padding = 11;
};

/// Its `Law` is not its first base, so calls come through a thunk.
struct Shifting : Named, Law {
  int apply(int value) const override { return value + padding + shift; }
  int shift = 5;
};

Array<int> applied(const Law& law) {
  const Array<int> out = counting(size);
  weft::for_each(size, [&](Index i) { out[i] = law.biased(out[i]); });
  return out;
}

TEST(VirtualCall, EachLaunchCallsItsOwnObjectsFunctions) {
  Scaling scaling(3);
  for (int round = 0; round < 12; ++round) {
    scaling.factor = round;
    EXPECT_TRUE(holds(applied(scaling), [&](Index i) { return round * i + 100; }));
    EXPECT_TRUE(holds(applied(Negating()), [](Index i) { return -i; }));
    EXPECT_TRUE(holds(applied(Shifting()), [](Index i) { return i + 16; }));
  }
}

TEST(VirtualCall, ArraysOfTheDerivedClassAreOrdered) {
  const Tabulated law;
  const weft::Stream other;
  Gate gate(other);
  weft::fill(other, law.table, 9);
  const Array<int> out = applied(law);
  gate.open();
  EXPECT_TRUE(holds_only(out, 9));
}

TEST(VirtualCall, ObjectsMayHoldOthers) {
  const Scaling twice(2);
  const Scaling thrice(3);
  const Negating minus;
  Composed both(twice, minus);
  EXPECT_TRUE(holds(applied(both), [](Index i) { return -2 * i; }));
  both.outer = &thrice;
  EXPECT_TRUE(holds(applied(both), [](Index i) { return 6 * i; }));
  EXPECT_TRUE(holds(applied(Composed(both, both)), [](Index i) { return 36 * i; }));
}

TEST(VirtualCall, AnotherTypeAtTheSameAddressIsNoticed) {
  alignas(Scaling) std::byte room[sizeof(Scaling)];
  for (int round = 0; round < 40; ++round) {
    const bool scales = round % 20 < 15;
    const Law* law = scales ? static_cast<Law*>(new (room) Scaling(2)) : new (room) Negating;
    EXPECT_TRUE(holds(applied(*law), [&](Index i) { return scales ? 2 * i + 100 : -i; }));
  }
}

TEST(VirtualCall, AnObjectThatNoItemUsesMayBeNull) {
  const Array<int> out(size);
  const auto run = [&](const Law* law) {
    weft::for_each(size, [=](Index i) { out[i] = law != nullptr ? law->apply(4) : 1; });
  };
  run(nullptr);
  EXPECT_TRUE(holds_only(out, 1));
  const Negating minus;
  run(&minus);
  EXPECT_TRUE(holds_only(out, -4));
}

TEST(VirtualCall, ATargetThatDiffersBetweenItemsIsRefused) {
  const Negating minus;
  const auto laws = weft::to_device(std::vector<const Law*>(size, &minus));
  const Array<int> out(size);
  EXPECT_TRUE(throws<weft::CompileError>(
      [&] { weft::for_each(size, [=](Index i) { out[i] = laws[i]->apply(1); }); },
      {"indirect call", "the same for every item"}));
}

int doubled(int value) { return 2 * value; }
int squared(int value) { return value * value; }
int from_the_system(int value) { return getpid() + value; }

Array<int> called(int (*function)(int)) {
  const Array<int> out = counting(size);
  weft::for_each(size, [=](Index i) { out[i] = function(out[i]); });
  return out;
}

TEST(FunctionPointer, ToThisFileAnotherFileOrALambda) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(holds(called(doubled), [](Index i) { return 2 * i; }));
    EXPECT_TRUE(holds(called(squared), [](Index i) { return i * i; }));
    EXPECT_TRUE(holds(called(defined_elsewhere), [](Index i) { return 2 * i; }));
    EXPECT_TRUE(holds(called([](int value) { return value + 1; }), [](Index i) { return i + 1; }));
  }
}

TEST(FunctionPointer, ATargetThatNoDeviceCanRunIsNamed) {
  EXPECT_TRUE(throws<weft::CompileError>([] { called(from_the_system); }, {"getpid"}));
  EXPECT_TRUE(throws<weft::CompileError>([] { called(dup); }, {"no device code"}));
  EXPECT_TRUE(throws<weft::KernelError>([] { called(nullptr).get(0); }, {"null pointer"}));
  EXPECT_TRUE(holds(called(doubled), [](Index i) { return 2 * i; }));
}

int called_and_compared(int (*function)(int)) {
  const Array<int> out(1);
  weft::for_each(1, [=](Index) { out[0] = function(3) + (function == squared ? 100 : 0); });
  return out.get(0);
}

TEST(FunctionPointer, AComparisonWithAFunctionIsRefused) {
  EXPECT_TRUE(throws<weft::CompileError>([] { called_and_compared(squared); },
                                         {"keeps a pointer to the function", "squared"}));
}

int (*chosen)(int) = doubled;

TEST(FunctionPointer, InAGlobalVariable) {
  const Array<int> out(size);
  for (const auto function : {doubled, squared}) {
    chosen = function;
    weft::for_each(size, [=](Index i) { out[i] += chosen(5); });
  }
  EXPECT_TRUE(holds_only(out, 35));
}

TEST(MemberPointer, ToPlainAndVirtualFunctionsAndToData) {
  struct Fields {
    Array<int> a{size, 1};
    Array<int> b{size, 20};
    int& first(Index i) const { return a[i]; }
    int& second(Index i) const { return b[i]; }
  } const fields;
  const Array<int> out(size);
  for (const auto field : {&Fields::first, &Fields::second})
    weft::for_each(size, [&](Index i) { out[i] += (fields.*field)(i); });
  EXPECT_TRUE(holds_only(out, 21));

  const Scaling thrice(3);
  const Law& law = thrice;
  for (const auto function : {&Law::apply, &Law::biased})
    weft::for_each(size, [=, &law](Index i) { out[i] += (law.*function)(2); });
  EXPECT_TRUE(holds_only(out, 21 + 6 + 106));

  for (const auto member : {&Fields::a, &Fields::b})
    weft::for_each(size, [&](Index i) { out[i] -= (fields.*member)[i]; });
  EXPECT_TRUE(holds_only(out, 112));
}

Array<int> wrapped(const std::function<int(int)>& function) {
  const Array<int> out = counting(size);
  weft::for_each(size, [=](Index i) { out[i] = function(out[i]); });
  return out;
}

TEST(StdFunction, HoldsAPointerASmallLambdaOrALargeOne) {
  const Array<int> table(size, 9);
  for (int step = 1; step < 4; ++step) {
    EXPECT_TRUE(holds(wrapped(squared), [](Index i) { return i * i; }));
    EXPECT_TRUE(
        holds(wrapped([step](int x) { return x + step; }), [&](Index i) { return i + step; }));
    EXPECT_TRUE(holds_only(wrapped([table, step](int x) { return table[x] * step; }), 9 * step));
    EXPECT_TRUE(holds_only(wrapped([&](int x) { return table[x] - step; }), 9 - step));
  }
}

TEST(StdFunction, LambdasAreToldApartWhateverOrderTheyAreUsedIn) {
  const Array<int> fives(size, 5);
  const Array<int> nines(size, 9);
  const auto first = [fives, one = 1](int x) { return fives[x] + one; };
  const auto second = [two = 2, three = Index{3}, nines](int x) { return nines[x] + two + three; };
  EXPECT_TRUE(holds_only(wrapped(second), 14));
  EXPECT_TRUE(holds_only(wrapped(first), 6));
}

TEST(StdFunction, AnEmptyOneFailsAsItWouldOnTheHost) {
  EXPECT_TRUE(throws<weft::KernelError>([] { wrapped(nullptr).get(0); }));
  EXPECT_TRUE(device_works());
}

TEST(StdFunction, InAReductionAndAGraph) {
  const std::function<int(Index)> term = [scale = 3](Index i) { return scale * int(i); };
  EXPECT_EQ(weft::transform_reduce(5, 0, std::plus<>{}, term).get(), 30);

  const Array<int> out(size);
  const weft::Graph graph = weft::capture(
      weft::default_stream(), [&] { weft::for_each(size, [&](Index i) { out[i] += term(i); }); });
  graph.launch();
  graph.launch();
  EXPECT_TRUE(holds(out, [](Index i) { return 6 * i; }));
}

} // namespace
} // namespace conformance
