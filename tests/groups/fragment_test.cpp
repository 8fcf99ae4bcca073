/// Fragments, with a device's matrix instructions or without.
#include "../conformance/support.hpp"

#include <cmath>

namespace conformance {
namespace {

using weft::BFloat16;
using weft::Grid;
using weft::Half;
using weft::Item;

Index subgroup_width() { return weft::default_device().info().subgroup_size; }

float small(Index i) { return static_cast<float>(scramble(i) % 17) - 8; }

enum class Source : std::uint8_t { strides, rows_in_array, rows_in_local_memory };

/// Each subgroup multiplies its own 16 rows of a matrix by one block of 32 by 16.
template <class T, Source From> void check_product() {
  const auto all = weft::to_device(tabulate<T>(3 * 512, small));
  const auto a = all.slice(Range{0, 1024}).template reshaped<2>({32, 32});
  const auto b = all.slice(Range{1024, 1536}).template reshaped<2>({32, 16});
  const Array<float, 2> c({16, 32});
  weft::launch(Grid<1>{.groups = 1, .group_size = 2 * subgroup_width()}, [=](Item<1> it) {
    const T* first = all.data();
    if constexpr (From == Source::rows_in_local_memory) {
      T* copy = it.local<T, 1536>();
      it.for_each(1536, [&](Index i) { copy[i] = all[i]; });
      it.barrier();
      first = copy;
    }
    const Index top = Index{16} * it.subgroup().id();
    weft::Accumulator total;
    for (Index k = 0; k < 32; k += 16) {
      weft::LeftFragment<T> left;
      weft::RightFragment<T> right;
      if constexpr (From == Source::strides) {
        left.load(&a(top, k), a.stride(0));
        right.generate([&](int row, int column) { return b(k + row, column); });
      } else {
        left.load_aligned(first + top * 32 + k, 32);
        right.load_aligned(first + 1024 + k * 16, 16);
      }
      total.multiply_add(left, right);
    }
    total.for_each([](float& sum, int row, int) { sum += 0.25F * static_cast<float>(row); });
    total.store(&c(0, top), 1, c.stride(0));
  });
  EXPECT_TRUE(holds(c, [](Index at) {
    float total = 0.25F * static_cast<float>(at % 16);
    for (Index k = 0; k < 32; ++k)
      total += small(at % 32 * 32 + k) * small(1024 + k * 16 + at / 32);
    return total;
  }));
}

TEST(Fragments, MultiplyWhatIsLoadedByStrides) {
  check_product<Half, Source::strides>();
  check_product<BFloat16, Source::strides>();
}

TEST(Fragments, LoadAlignedRowsFromAnyMemory) {
  check_product<Half, Source::rows_in_array>();
  check_product<Half, Source::rows_in_local_memory>();
}

TEST(Fragments, NeedWholeSubgroups) {
  if (subgroup_width() == 1) GTEST_SKIP() << "skipped: this device has no subgroups";
  const Array<float> out(256);
  weft::launch(Grid<1>{.groups = 1, .group_size = subgroup_width() + 1},
               [=](Item<1>) { weft::Accumulator().store(out.data(), 16); });
  EXPECT_TRUE(throws<weft::KernelError>([&] { out.get(0); }, {"multiple of the subgroup size"}));
}

template <class T> void check_conversions() {
  const Array<std::uint16_t> wrong(1 << 16);
  weft::for_each(wrong.size(), [=](Index i) {
    const T value = std::bit_cast<T>(static_cast<std::uint16_t>(i));
    const T next = std::bit_cast<T>(static_cast<std::uint16_t>(i + 1));
    if (std::isnan(float{value})) {
      wrong[i] = !std::isnan(float{T(float{value})});
      return;
    }
    // Halfway between two, in integers, since a device may flush a float's denormals.
    const auto low = std::bit_cast<std::uint32_t>(float{value});
    const auto high = std::bit_cast<std::uint32_t>(float{next});
    const bool is_even_step = std::isfinite(float{next}) && low >> 23 == high >> 23;
    const T tie(std::bit_cast<float>(low + (high - low) / 2));
    wrong[i] = T(float{value}).bits != i || (is_even_step && tie.bits != i + i % 2);
  });
  EXPECT_TRUE(holds_only(wrong, 0));
}

TEST(HalfPrecision, EveryValueSurvivesAFloatAndTiesGoToEven) {
  check_conversions<Half>();
  check_conversions<BFloat16>();
  EXPECT_EQ(Half(1).bits, 0x3c00);
  EXPECT_EQ(Half(65'520).bits, 0x7c00);
  EXPECT_EQ(BFloat16(-2).bits, 0xc000);
}

} // namespace
} // namespace conformance
