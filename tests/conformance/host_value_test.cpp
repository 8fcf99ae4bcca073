/// What a kernel reads on the host, through `this`, references, pointers and global variables.
#include "support.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>
#include <numeric>
#include <span>

namespace conformance {
namespace {

constexpr Index size = 70;

struct Simulation {
  std::string title = "never read";
  Array<int> field{size};
  int level = 5;
  std::array<int, 4> weights{1, 2, 3, 4};
  std::vector<int> history{1, 2, 3};

  int weighted(Index i) const { return level * weights[i % 4]; }
  void step(const weft::Stream& stream) {
    weft::for_each(stream, size, [this](Index i) { field[i] += weighted(i); });
  }
};

TEST(HostValues, MembersAreSeenAsTheyWereAtEachLaunch) {
  const weft::Stream held;
  Simulation simulation;
  {
    const Gate gate(held);
    simulation.step(held);
    simulation.level = 100;
    simulation.weights[1] = 7;
    simulation.step(held);
    simulation.level = -1;
  }
  EXPECT_TRUE(holds(simulation.field,
                    [](Index i) { return i % 4 == 1 ? 5 * 2 + 100 * 7 : 105 * (i % 4 + 1); }));
}

TEST(HostValues, AMemberArrayOutlivesItsObjectAndIsOrderedAcrossStreams) {
  const weft::Stream held;
  const weft::Stream other;
  const Array<int> copied(size);
  {
    const Gate gate(held);
    auto simulation = std::make_unique<Simulation>();
    simulation->step(held);
    const Array<int>& field = simulation->field;
    weft::for_each(other, size, [&](Index i) { copied[i] = field[i]; });
    simulation.reset();
    const Array<int> likely_to_reuse_the_memory(size, -1);
  }
  EXPECT_TRUE(holds(copied, [](Index i) { return 5 * (i % 4 + 1); }));
}

TEST(HostValues, ReferencesFollowASwapBetweenLaunches) {
  Array<int> from(size, 1);
  Array<int> to(size);
  int round = 0;
  const auto next = [&](Index i) { return 2 * from[i] + round; };
  const auto step = [&](Index i) { to[i] = next(i); };
  int expected = 1;
  // Enough rounds for the kernel to be compiled again, for values that seem to stay.
  for (; round < 100; ++round) {
    weft::for_each(size, step);
    std::swap(from, to);
    expected = (2 * expected + round) % 1000;
    weft::for_each(size, [&](Index i) { from[i] %= 1000; });
  }
  EXPECT_TRUE(holds_only(from, expected));
}

TEST(HostValues, AlgorithmsAndGroupKernelsTakeReferences) {
  const Array<int> x = counting(size);
  int limit = 10;
  EXPECT_EQ(
      weft::transform_reduce(size, 0, std::plus<>{}, [&](Index i) { return std::min(x[i], limit); })
          .get(),
      45 + 60 * 10);
  const Array<int> totals(2);
  weft::launch(weft::Grid<1>{2, 32}, [&](weft::Item<1> it) {
    totals[it.group_id()] = it.group_reduce(x[it.global_id()] * limit, std::plus<>{});
  });
  EXPECT_TRUE(holds(totals, {4960, 15200}));
}

TEST(HostValues, AGraphKeepsThoseOfItsCapture) {
  const weft::Stream stream;
  Simulation simulation;
  const weft::Graph graph = weft::capture(stream, [&] { simulation.step(stream); });
  simulation.level = 0;
  graph.launch(stream);
  graph.launch(stream);
  EXPECT_TRUE(holds(simulation.field, [](Index i) { return 10 * (i % 4 + 1); }));
}

struct Settings {
  int offset = 0;
  int table[3] = {};
};

struct Mesh {
  Array<int> cells;
  const Settings* settings;
};

TEST(HostValues, PathsGoThroughReferencesAndPointersOfEveryKind) {
  Settings settings{1000, {100, 200, 300}};
  const Mesh mesh{counting(size), &settings};
  const struct {
    const Mesh& mesh;
    std::unique_ptr<Mesh> owned;
    std::shared_ptr<int> shared;
    std::reference_wrapper<const int> wrapped;
  } model{mesh, std::make_unique<Mesh>(mesh), std::make_shared<int>(7), settings.offset};
  const auto value = [&](Index i) {
    return model.mesh.settings->table[i % 3] + model.owned->settings->offset * *model.shared +
           model.wrapped.get();
  };
  const Array<int> out(size);
  weft::for_each(size, [&](Index i) { out[i] = model.owned->cells[i] + value(i); });
  EXPECT_TRUE(holds(out, [&](Index i) { return i + value(i); }));
}

TEST(HostValues, OnePointerMayBeToTheHostToAnArrayOrNull) {
  const Array<int> out(size);
  const Settings on_host{1};
  const Array<Settings> on_device(1);
  const auto offset_by = [&](const Settings* settings) {
    weft::for_each(size, [=](Index i) { out[i] = settings != nullptr ? settings->offset : -1; });
    return out.get(0);
  };
  for (int round = 2; round < 4; ++round) {
    EXPECT_EQ(offset_by(&on_host), 1);
    weft::for_each(1, [=](Index) { on_device[0].offset = round; });
    EXPECT_EQ(offset_by(on_device.data()), round) << "it is read in order, not copied";
    EXPECT_EQ(offset_by(nullptr), -1);
  }
}

TEST(HostValues, AReferenceIntoAnArrayIsFollowedOnTheDevice) {
  const Array<int> cells(2);
  int& first = cells.data()[0];
  const int& second = cells.data()[1];
  weft::for_each(1, [=](Index) { cells[1] = 6; });
  weft::for_each(1, [&](Index) { first = second + 1; });
  EXPECT_TRUE(holds(cells, {7, 6}));
}

TEST(HostValues, AddressesKeepTheirIdentity) {
  const Array<int> out(1);
  const auto compare = [&](const int& a, const int& b) {
    weft::for_each(1, [&](Index) { out[0] = &a == &b ? a : -b; });
    return out.get(0);
  };
  const int one = 1;
  const int another = 1;
  EXPECT_EQ(compare(one, one), 1);
  EXPECT_EQ(compare(one, another), -1);
}

struct Tagged {
  char tag[24] = "heat";
};

template <class Derived> struct Scheme {
  Array<int> out{size};
  void run() const {
    weft::for_each(size, [this](Index i) { out[i] = static_cast<const Derived*>(this)->flux(i); });
  }

private:
  Scheme() = default;
  friend Derived;
};

struct Upwind : Tagged, Scheme<Upwind> {
  Upwind() {} // NOLINT(modernize-use-equals-default): an aggregate could not build its base.
  int speed = 3;
  int flux(Index i) const { return speed * static_cast<int>(i) + tag[i % 4]; }
};

TEST(HostValues, ABaseReachesTheClassThatItIsAPartOf) {
  const Upwind scheme;
  scheme.run();
  EXPECT_TRUE(holds(scheme.out, [&](Index i) { return scheme.flux(i); }));
  EXPECT_EQ(output_of([&] {
              weft::for_each(1, [&](Index) { std::printf("%s", scheme.tag); });
              weft::default_device().synchronize();
            }),
            "heat");
}

TEST(HostValues, OnlyWhatIsReadOfALargeObjectIsCopied) {
  struct Large {
    int before = 1;
    std::array<char, 8 << 20> unread{};
    std::array<Array<int>, 2> fields{counting(size), Array<int>(size, 100)};
    alignas(32) std::array<short, 5> stencil{1, 2, 3, 4, 5};
  };
  const auto large = std::make_unique<Large>();
  const Array<int> out(size);
  weft::for_each(size, [&](Index i) {
    out[i] = large->before + large->fields[i % 2][i] +
             std::accumulate(large->stencil.begin(), large->stencil.begin() + i % 6, 0);
  });
  EXPECT_TRUE(
      holds(out, [](Index i) { return 1 + (i % 2 == 0 ? i : 100) + i % 6 * (i % 6 + 1) / 2; }));
}

TEST(HostValues, APointerThatStartsInOneArrayMayWalkTheWholeObject) {
  const struct Key {
    int id[2] = {3, 5};
    int salt = 7;
  } small;
  const struct {
    Key key;
    char padding[2000] = {};
    char last[4] = {1, 2, 3, 4};
  } large;
  const auto byte = [](const auto& object, Index i) {
    return reinterpret_cast<const char*>(&object)[sizeof object - 1 - i % 12];
  };
  EXPECT_TRUE(matches_host([&](Index i) { return byte(small, i) + 10 * byte(large, i); }));
  const auto owned = std::make_unique<Key>();
  EXPECT_TRUE(
      matches_host([&](Index i) { return std::accumulate(owned->id, owned->id + i % 3, 0); }));
}

int knob = 1;
const int computed_at_start = defined_elsewhere(21);
Settings global_settings;
Array<int>* global_field = nullptr;

TEST(HostValues, GlobalsAndStaticsAreNeverStale) {
  static int calls = 0;
  static Array<int> out(size);
  Array<int> field = counting(size);
  global_field = &field;
  for (const int value : {2, 3}) {
    knob = value;
    global_settings.table[1] = 10 * value;
    ++calls;
    weft::for_each(size, [](Index i) {
      out[i] = knob + computed_at_start + global_settings.table[i % 3] + (*global_field)[i] + calls;
    });
    knob = -1;
    EXPECT_TRUE(holds(
        out, [&](Index i) { return value + 42 + (i % 3 == 1 ? 10 * value : 0) + i + calls; }));
  }
}

TEST(HostValues, RandomValuesInAwkwardLayoutsMatchTheHost) {
  struct [[gnu::packed]] Packed {
    char first;
    std::int64_t wide;
  };
  struct Mixed {
    bool flag;
    Packed packed;
    unsigned low : 3, high : 9;
    std::uint8_t bytes[7];
    struct {
      std::int16_t x, y;
    } points[3][2];
    int a, b;
  };
  for (Index seed = 0; seed < 20; ++seed) {
    Dice dice(seed);
    Mixed mixed{};
    for (std::byte& byte : std::as_writable_bytes(std::span(&mixed, 1)))
      byte = static_cast<std::byte>(dice.bits());
    mixed.flag = seed % 2 == 0;
    EXPECT_TRUE(matches_host([&](Index i) {
      const int& chosen = (i % 2 == 0) == mixed.flag ? mixed.a : mixed.b;
      return (mixed.packed.wide >> 8) + chosen + mixed.low * mixed.high + mixed.bytes[i % 7] +
             mixed.points[i % 3][i % 2].y + *std::ranges::max_element(mixed.bytes);
    })) << "seed "
        << seed;
  }
}

} // namespace
} // namespace conformance
