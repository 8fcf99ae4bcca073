/// What a kernel takes with it.
#include "support.hpp"

#include <array>
#include <map>
#include <tuple>
#include <variant>

namespace conformance {
namespace {

TEST(Captures, AreSeenAsTheyWereAtTheLaunch) {
  struct Store {
    Array<int> out;
    int value;
    void operator()(Index i) const { out[i] = value; }
  };
  const weft::Stream held;
  const Array<int> x(4);
  Store store{};
  Gate gate(held);
  for (int n = 0; n < 4; ++n) {
    store = {x.slice(Range{n, n + 1}), 10 * n};
    weft::for_each(held, 1, store);
  }
  store = {};
  gate.open();
  EXPECT_TRUE(holds(x, {0, 10, 20, 30}));
}

TEST(Captures, SmallPackedAndOverAlignedMembersKeepTheirValues) {
  struct alignas(256) Wide {
    char tag;
    double value;
  };
  struct [[gnu::packed]] Packed {
    char tag;
    std::int64_t value;
    unsigned low : 3;
    int high : 9;
  };
  for (const bool flag : {false, true}) {
    const char letter = flag ? 'x' : -5;
    const Wide wide{letter, 2.5};
    const short small = flag ? -300 : 7;
    const Packed packed{'p', -(Index{1} << 40), 5, small / 2};
    EXPECT_TRUE(matches_host([=](Index i) {
      const auto misalignment = static_cast<Index>(reinterpret_cast<std::uintptr_t>(&wide) % 64);
      return std::array<Index, 8>{flag ? i : -i,         letter,       wide.tag,
                                  Index(wide.value * 2), misalignment, packed.value,
                                  small + packed.low,    packed.high};
    }));
  }
}

TEST(Captures, AVariableMayHoldPointersToThemBesideAnArrayThatItIndexes) {
  const Array<int> out(50);
  weft::for_each(out.size(), [=, step = 3](Index i) {
    struct {
      const int* step;
      int* cell;
      const int* sources[4];
    } work{&step, &out[i], {}};
    for (Index k = 0; k <= i % 4; ++k) work.sources[k] = work.step;
    *work.cell = *work.sources[i % 4];
  });
  EXPECT_TRUE(holds_only(out, 3));
}

template <std::size_t Count> void check_captured_table() {
  for (const Index seed : {0, 1'000'000}) {
    std::array<std::uint64_t, Count> table{};
    for (std::size_t n = 0; n < Count; ++n) table[n] = scramble(seed + static_cast<Index>(n));
    EXPECT_TRUE(matches_host([=](Index i) { return table[i * 7 % Count] + table.back(); }, Count));
  }
}

TEST(Captures, ClosuresOfAnySizeWork) {
  check_captured_table<5>();
  check_captured_table<600>();    // Over 4 KB.
  check_captured_table<10'000>(); // Over any GPU's limit on arguments.
}

TEST(Captures, QueuedLargeClosuresEachKeepTheirOwnValues) {
  const Array<int, 2> out({50, 9000});
  std::array<int, 9000> table{};
  for (int row = 0; row < 50; ++row) {
    table.fill(row);
    weft::for_each(9000, [=](Index i) { out(row, i) = table[i]; });
  }
  EXPECT_TRUE(holds(out, [](Index i) { return i / 9000; }));
}

struct Field {
  std::string label = "a label that is too long to be stored in place";
  Array<int> values;
  int scale = 1;
};

class Model {
public:
  explicit Model(Index size)
      : in_{.values = counting(size), .scale = 3}, out_{.values = Array<int>(size)} {}

  void step() const {
    weft::for_each(out_.values.size(), [*this](Index i) { out_.values[i] += scaled(i); });
  }
  const Array<int>& result() const { return out_.values; }

private:
  int scaled(Index i) const { return in_.values[i] * in_.scale; }

  std::map<int, int> never_touched_{{1, 2}};
  Field in_;
  Field out_;
};

TEST(Captures, StarThisBringsNestedArraysAndIgnoresUntouchedMembers) {
  const Model model(1000);
  model.step();
  model.step();
  EXPECT_TRUE(holds(model.result(), [](Index i) { return 6 * i; }));
}

TEST(Captures, AreNotCopyConstructed) {
  const Array<int> x(10);
  weft::for_each(10, [x, unique = std::make_unique<int>(1), step = x.size()](Index i) {
    x[i] = static_cast<int>(i * step);
  });
  EXPECT_TRUE(holds(x, [](Index i) { return 10 * i; }));
}

TEST(Captures, AnArrayOfArraysMayBeIndexedAtRunTimeAndIsOrdered) {
  const weft::Stream held;
  const std::array parts{Array<int>(100), Array<int>(100), Array<int>(100)};
  const Array<int> built_in[2] = {counting(100), Array<int>(100, 1000)};
  Gate gate(held);
  weft::for_each(held, {3, 100},
                 [=](Index part, Index i) { parts[part][i] = built_in[part % 2][i]; });
  weft::fill(built_in[1], -1);
  const Array<int> copied = parts[2].to(held.device());
  gate.open();
  EXPECT_TRUE(holds(copied, std::identity{}));
  EXPECT_TRUE(holds_only(parts[1], 1000));
}

TEST(Captures, ArraysMaySitInTuplesOptionalsVariantsAndOtherLambdas) {
  const Array<int> x = counting(100);
  const Array<int> out(100);
  for (const bool present : {true, false}) {
    const std::tuple tuple{'c', x, 2};
    const auto maybe = present ? std::optional(x) : std::nullopt;
    using Either = std::variant<Index, Array<int>>;
    const Either either = present ? Either(x) : Either(Index{5000});
    const auto inner = [x](Index i) { return x[i]; };
    weft::for_each(100, [=](Index i) {
      out[i] = std::get<1>(tuple)[i] * std::get<2>(tuple) + inner(i) + (maybe ? (*maybe)[i] : 0);
      out[i] +=
          either.index() == 0 ? static_cast<int>(std::get<0>(either)) : std::get<1>(either)[i];
    });
    EXPECT_TRUE(holds(out, [&](Index i) { return present ? 5 * i : 3 * i + 5000; }));
  }
}

TEST(Captures, AnEmptyArrayOrNullPointerThatIsNotFollowedDoesNoHarm) {
  const Array<int> out(10);
  for (const Array<int>& weights : {Array<int>(), Array<int>(10, 4)}) {
    const int* const raw = weights.data();
    weft::for_each(10, [=](Index i) {
      out[i] += (weights.empty() ? 1 : weights[i]) * (raw == nullptr ? 1 : raw[i]);
    });
  }
  EXPECT_TRUE(holds_only(out, 17));
}

TEST(Captures, PointersIntoAnArrayAndJustPastItWork) {
  const Array<int> x = counting(1024);
  const Array<int> out(2);
  const int* const middle = x.data() + 1020;
  const int* const end = x.data() + x.size();
  weft::for_each(1, [=](Index) {
    for (const int* next = middle; next != end; ++next) out[0] += *next;
    out[1] = end[-1] + middle[-1020];
  });
  EXPECT_TRUE(holds(out, {1020 + 1021 + 1022 + 1023, 1023}));
}

TEST(Captures, AKernelMayChooseAndSwapHandles) {
  const Array<int> even(50);
  const Array<int> odd(50);
  weft::for_each(100, [=](Index i) {
    Array<int> chosen = even;
    Array<int> spare = odd;
    for (Index turn = 0; turn < i; ++turn) std::swap(chosen, spare);
    chosen[i / 2] = static_cast<int>(i);
  });
  EXPECT_TRUE(holds(even, [](Index i) { return 2 * i; }));
  EXPECT_TRUE(holds(odd, [](Index i) { return 2 * i + 1; }));
}

TEST(Captures, OneMayBeComparedWithAnElementByAddress) {
  struct Cell {
    Index value;
    void assign(const Cell& other) {
      if (this != &other) value = other.value | 1;
    }
  };
  const Array<Cell> cells(50);
  const Array<Index> out(50);
  weft::for_each(50,
                 [first = cells.data(), source = Cell{6}](Index i) { first[i].assign(source); });
  weft::for_each(50, [=](Index i) { out[i] = cells[i].value; });
  EXPECT_TRUE(holds_only(out, 7));
}

TEST(Captures, APointerReadFromDeviceMemoryMayBeFollowed) {
  const Array<int> x = counting(100);
  const Array<int*> table =
      weft::to_device(tabulate<int*>(100, [&](Index i) { return x.data() + 99 - i; }));
  weft::for_each(100, [=](Index i) {
    x[99 - i] = 1;
    *table[i] += static_cast<int>(i);
    x[99 - i] *= 2;
  });
  EXPECT_TRUE(holds(x, [](Index i) { return 2 * (100 - i); }));
}

} // namespace
} // namespace conformance
