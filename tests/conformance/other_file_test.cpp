/// Kernels that use functions, constants and variables of other source files.
#include "other_file.hpp"
#include "support.hpp"

namespace conformance {

bool is_odd(unsigned value) { return value % 2 == 1; }

namespace {

/// The other file has its own, under the same symbol.
int bias = 0;

TEST(OtherFile, FunctionsMembersTemplatesAndConstantsMatchTheHost) {
  const Material steel(200);
  EXPECT_TRUE(matches_host([&](Index i) {
    const int n = static_cast<int>(i);
    return steel.stress(n) + Material(n).stress(3) + cubed(n) + primes[i % 4] +
           (is_even(n) ? 1 : 0);
  }));
}

TEST(OtherFile, ItsVariablesAreSeenAsTheyWereAtTheLaunch) {
  const Array<int> out(9);
  for (const int round : {1, 2}) {
    gain = 10 * round;
    set_bias(round);
    bias = 1000 * round;
    weft::for_each(9, [=](Index i) { out[i] = amplified(static_cast<int>(i)) + bias; });
    set_bias(-1);
    EXPECT_TRUE(holds(out, [&](Index i) { return round * (20 * i + 1001); }));
  }
}

TEST(OtherFile, ItIndexesArraysAndKnowsThatItIsInAKernel) {
  const Array<const int> from = counting(4);
  const Array<int> to(4);
  weft::for_each(4, [=](Index i) {
    if (is_in_kernel()) add_neighbours(to, from, i);
  });
  EXPECT_TRUE(holds(to, {1, 3, 5, 3}));
  EXPECT_FALSE(is_in_kernel());
}

TEST(OtherFile, AThrowThereIsReportedWithItsPlace) {
  const Array<int> cell(1, -1);
  weft::for_each(1, [=](Index i) { cell[i] = checked(cell[i]) + 1; });
  EXPECT_TRUE(
      throws<weft::KernelError>([&] { cell.get(0); }, {"std::domain_error", "it is negative",
                                                       "checked() at other_file.cpp"}));
}

} // namespace
} // namespace conformance
