/// Small vectors that a launch copies, and pointers that no item follows.
#include "support.hpp"

#include <algorithm>

namespace conformance {
namespace {

constexpr Index size = 33;

TEST(HostVector, IsReadAsItWasAtTheLaunchWhateverItsLength) {
  Dice dice(1);
  const Array<std::int64_t> out(size);
  for (const Index length : {1, 3, 8, 9, 2, 100, 4096, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}) {
    auto terms = tabulate<int>(length, [&](Index) { return dice.between(-99, 99); });
    const auto body = [&](Index i) {
      std::int64_t total = terms.back() + terms.at(i % terms.size());
      for (const int term : terms) total += term * i;
      return total;
    };
    const auto expected = tabulate<std::int64_t>(size, body);
    weft::for_each(size, [&](Index i) { out[i] = body(i); });
    std::ranges::fill(terms, 0);
    EXPECT_TRUE(holds(out, expected)) << length;
  }
}

TEST(HostVector, MayBeReadFromItsEndAlone) {
  const std::vector<int> terms{1, 2, 3};
  const std::vector<Array<int>> outs{Array<int>(size), Array<int>(size)};
  weft::for_each(size, [&](Index i) { outs.back()[i] = terms.back(); });
  EXPECT_TRUE(holds_only(outs[0], 0));
  EXPECT_TRUE(holds_only(outs[1], 3));
}

TEST(HostVector, OneIsNotTakenForItsNeighbour) {
  const std::vector<std::vector<int>> rows{{1}, {2, 3}};
  const std::vector<Array<int>> outs{Array<int>(size), Array<int>(size)};
  weft::for_each(size, [rows, outs](Index i) { outs.back()[i] = rows[1][i % 2]; });
  EXPECT_TRUE(holds(outs[1], [](Index i) { return 2 + i % 2; }));
}

TEST(HostVector, MayBeEmpty) {
  const std::vector<int> none;
  const Array<int> out(size, 5);
  weft::for_each(size, [&](Index i) {
    for (const int term : none) out[i] += term;
  });
  EXPECT_TRUE(holds_only(out, 5));
  EXPECT_TRUE(throws<weft::UsageError>(
      [&] { weft::for_each(size, [&](Index i) { out[i] = none[i]; }); }, {"none"}));
}

std::vector<int> global_terms{1, 2, 3};

TEST(HostVector, ByValueInAMemberInAGlobalOrNested) {
  const struct {
    int scale = 10;
    std::vector<int> cells{4, 5, 6};
    std::vector<std::vector<int>> rows{{1}, {2, 3}};
  } mesh;
  const Array<int> out(size);
  weft::for_each(size, [=](Index i) {
    out[i] = mesh.scale * mesh.cells[i % 3] + global_terms[i % 3] + mesh.rows[1][i % 2];
  });
  EXPECT_TRUE(holds(out, [](Index i) { return 41 + 11 * (i % 3) + 2 + i % 2; }));
}

TEST(HostVector, ItsArraysAreWrittenAndOrdered) {
  for (const int count : {1, 3, 11}) {
    std::vector<Array<int>> species(count);
    for (int kind = 0; kind < count; ++kind) species[kind] = Array<int>(size + kind);
    const weft::Stream other;
    Gate gate(other);
    weft::fill(other, species.back(), 50);
    weft::for_each(size, [&](Index i) {
      for (const Array<int>& amounts : species) amounts[i] += static_cast<int>(amounts.size());
    });
    gate.open();
    for (int kind = 0; kind < count; ++kind)
      EXPECT_EQ(species[kind].get(size - 1), size + kind + (kind == count - 1 ? 50 : 0));
  }
}

TEST(HostVector, OneArrayTwiceInItIsSeenToOverlap) {
  const Array<int> once(size);
  const std::vector<Array<int>> twice{once, once};
  weft::for_each(size, [&](Index i) {
    twice[0][i] += 1;
    twice[1][i] *= 3;
    twice[0][i] += 1;
  });
  EXPECT_TRUE(holds_only(once, 4));
}

TEST(HostVector, OneThatIsWrittenOrLargeIsRefused) {
  std::vector<int> counts(size);
  EXPECT_TRUE(throws<weft::UsageError>(
      [&] { weft::for_each(size, [&](Index i) { counts[i] = 1; }); }, {"counts", "Allocator"}));
  const std::vector<double> large(4097);
  const Array<int> out(size);
  EXPECT_TRUE(throws<weft::UsageError>(
      [&] { weft::for_each(size, [&](Index i) { out[i] = large[i] > 0; }); }, {"large", "32 KiB"}));
}

TEST(StrayPointer, IsAnErrorOnlyIfAnItemFollowsIt) {
  const std::vector<int> host(size, 1);
  const Array<int> twos(size, 2);
  const Array<int> out(size);
  const auto run = [&](const int* source, Index from) {
    weft::for_each(size, [=](Index i) { out[i] = i >= from ? source[i] : 7; });
    return out;
  };
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(holds_only(run(host.data(), size), 7));
    EXPECT_TRUE(holds_only(run(twos.data(), 0), 2));
    EXPECT_TRUE(throws<weft::KernelError>([&] { run(host.data(), size - 1).get(0); },
                                          {"host memory", "source"}));
  }
}

} // namespace
} // namespace conformance
