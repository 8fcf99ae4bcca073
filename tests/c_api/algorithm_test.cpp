// Algorithms against loops on the host. The numbers are small and whole, so results are exact.
#include "support.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <numeric>

namespace c_tests {
namespace {

using Pair = std::complex<float>;
const double nan = std::nan("");

bool is_complex(weft_type type) { return type >= WEFT_COMPLEX64; }

weft_type result_type(weft_reduction reduction, weft_type type) {
  weft_type result = 0;
  ok(weft_reduction_type(reduction, type, &result));
  return result;
}

Array reduced(weft_reduction reduction, const Array& x) {
  Array out(result_type(reduction, x.type()), {});
  ok(weft_reduce(nullptr, reduction, x, out));
  return out;
}

double reference(weft_reduction reduction, const Numbers& line) {
  switch (reduction) {
  case WEFT_REDUCE_SUM: return std::accumulate(line.begin(), line.end(), 0.0);
  case WEFT_REDUCE_PRODUCT:
    return std::accumulate(line.begin(), line.end(), 1.0, std::multiplies{});
  case WEFT_REDUCE_MINIMUM: return std::ranges::min(line);
  case WEFT_REDUCE_MAXIMUM: return std::ranges::max(line);
  case WEFT_REDUCE_ARGMIN: return std::ranges::min_element(line) - line.begin();
  case WEFT_REDUCE_ARGMAX: return std::ranges::max_element(line) - line.begin();
  case WEFT_REDUCE_ANY: return std::ranges::count(line, 0.0) < std::ssize(line) ? 1 : 0;
  default: return std::ranges::count(line, 0.0) == 0 ? 1 : 0;
  }
}

using LineFunction = std::function<Numbers(Numbers)>;

/// `f` of each line along `axis`, in the order of `x`'s layout.
Numbers along(const Array& x, int axis, const LineFunction& f) {
  weft_layout layout = 0;
  ok(weft_array_layout(x, &layout));
  const Shape shape = x.shape();
  const Numbers all = x.numbers();
  int64_t inner = 1;
  for (int dim = 0; dim < std::ssize(shape); ++dim)
    if (layout == WEFT_ROW_MAJOR ? dim > axis : dim < axis) inner *= shape[dim];
  const int64_t length = shape[axis];
  const int64_t lines = std::ssize(all) / length;
  Numbers result;
  for (int64_t number = 0; number < lines; ++number) {
    Numbers line(length);
    for (int64_t j = 0; j < length; ++j)
      line[j] = all[(number / inner * length + j) * inner + number % inner];
    line = f(line);
    result.resize(lines * line.size());
    for (int64_t j = 0; j < std::ssize(line); ++j)
      result[(number / inner * std::ssize(line) + j) * inner + number % inner] = line[j];
  }
  return result;
}

Array like(const Array& x, weft_type type, const Shape& shape) {
  weft_layout layout = 0;
  ok(weft_array_layout(x, &layout));
  return {type, shape, layout};
}

void expect_reduction(weft_reduction reduction, const Array& x, int axis) {
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis);
  const Array out = like(x, result_type(reduction, x.type()), shape);
  ok(weft_reduce_axis(nullptr, reduction, x, axis, out));
  EXPECT_EQ(
      out.numbers(),
      along(x, axis, [&](const Numbers& line) { return Numbers{reference(reduction, line)}; }))
      << "reduction " << reduction;
}

void expect_scan(const Array& x, int axis) {
  const Numbers wanted = along(x, axis, [&](Numbers line) {
    std::partial_sum(line.begin(), line.end(), line.begin());
    if (x.type() == WEFT_BOOL)
      for (double& total : line) total = std::min(total, 1.0);
    return line;
  });
  const Array out = like(x, x.type(), x.shape());
  ok(weft_scan(nullptr, WEFT_REDUCE_SUM, x, axis, out));
  EXPECT_EQ(out.numbers(), wanted);
  ok(weft_copy(nullptr, x, out));
  ok(weft_scan(nullptr, WEFT_REDUCE_SUM, out, axis, out));
  EXPECT_EQ(out.numbers(), wanted) << "in place";
}

/// It leaves `x` sorted.
void expect_sorts(const Array& x, int axis) {
  const Array order = like(x, WEFT_INT64, x.shape());
  ok(weft_argsort(nullptr, x, axis, order));
  EXPECT_EQ(order.numbers(), along(x, axis, [](const Numbers& line) {
              Numbers places(line.size());
              std::iota(places.begin(), places.end(), 0);
              std::ranges::sort(places, {}, [&](double place) {
                return std::pair(line[static_cast<std::size_t>(place)], place);
              });
              return places;
            }));
  const Numbers wanted = along(x, axis, [](Numbers line) {
    std::ranges::sort(line);
    return line;
  });
  ok(weft_sort(nullptr, x, axis));
  EXPECT_EQ(x.numbers(), wanted);
}

/// Sums of a few dozen fit every type.
Array small_numbers(weft_type type, const Shape& shape, weft_layout layout = WEFT_ROW_MAJOR) {
  const bool has_sign = type != WEFT_BOOL && (type < WEFT_UINT8 || type > WEFT_UINT64);
  const int64_t count = std::accumulate(shape.begin(), shape.end(), 1L, std::multiplies{});
  return {type, shape, random_numbers(count, has_sign ? -3 : 0, 3), layout};
}

TEST(EveryType, IsReduced) {
  for (const weft_type type : usable_types()) {
    SCOPED_TRACE(type);
    const Array x = small_numbers(type, {37});
    EXPECT_EQ(reduced(WEFT_REDUCE_SUM, x).numbers()[0], reference(WEFT_REDUCE_SUM, x.numbers()));
    const weft_reduction other = is_complex(type) ? WEFT_REDUCE_ALL : WEFT_REDUCE_MINIMUM;
    EXPECT_EQ(reduced(other, x).numbers()[0], reference(other, x.numbers()));
    expect_reduction(WEFT_REDUCE_SUM, small_numbers(type, {3, 7}), 1);
    if (!is_complex(type)) expect_reduction(WEFT_REDUCE_ARGMAX, small_numbers(type, {3, 7}), 1);
  }
}

TEST(EveryType, IsScannedAndSorted) {
  for (const weft_type type : usable_types()) {
    SCOPED_TRACE(type);
    expect_scan(small_numbers(type, {3, 7}), 1);
    if (!is_complex(type)) expect_sorts(small_numbers(type, {3, 7}), 1);
  }
}

TEST(EveryType, IsMultiplied) {
  for (const weft_type type : usable_types()) {
    SCOPED_TRACE(type);
    const Array a(type, {2, 3}, {1, 2, 3, 0, 0, 4});
    const Array b(type, {3, 2}, {5, 6, 7, 1, 2, 0}, WEFT_COLUMN_MAJOR);
    const Array c(type, {2, 2});
    ok(weft_matmul(nullptr, a, b, c));
    EXPECT_EQ(c.numbers(), Array(type, {4}, {38, 5, 28, 0}).numbers());
    const Array total(type, {});
    ok(weft_dot(nullptr, a, a, total));
    EXPECT_EQ(total.numbers(), Array(type, {}, Numbers{30}).numbers());
  }
}

TEST(Axes, MatricesMayBeColumnMajor) {
  const Array c(WEFT_FLOAT32, {2, 3}, WEFT_COLUMN_MAJOR);
  ok(weft_matmul(nullptr, Array(WEFT_FLOAT32, {2, 2}, {1, 2, 3, 4}, WEFT_COLUMN_MAJOR),
                 Array(WEFT_FLOAT32, {2, 3}, {1, 0, 0, 1, 1, 1}, WEFT_COLUMN_MAJOR), c));
  EXPECT_EQ(c.numbers(), (Numbers{1, 2, 3, 4, 4, 6}));
}

TEST(Axes, AFourierTransformFollowsOneAndComesBack) {
  const Array x(WEFT_FLOAT32, {4, 2}, {1, 2, 3, 4, 1, 0, 1, 0}, WEFT_COLUMN_MAJOR);
  const Array spectrum(WEFT_COMPLEX64, {3, 2}, WEFT_COLUMN_MAJOR);
  const Array back(WEFT_FLOAT32, {4, 2}, WEFT_COLUMN_MAJOR);
  ok(weft_fft(nullptr, x, 0, spectrum));
  EXPECT_EQ(spectrum.numbers(), (Numbers{10, -2, -2, 2, 0, 2}));
  ok(weft_inverse_fft(nullptr, spectrum, 0, back));
  EXPECT_EQ(back.numbers(), x.numbers());
  EXPECT_TRUE(fails(weft_fft(nullptr, x, 1, spectrum), {"must have 4 along dimension 0"}));
  EXPECT_TRUE(fails(weft_fft(nullptr, x, 0, back), {"out", "complex"}));
}

TEST(Reductions, AllMatchLoops) {
  const Array x = small_numbers(WEFT_INT32, {5, 3});
  for (weft_reduction reduction = 0; reduction <= WEFT_REDUCE_ALL; ++reduction) {
    EXPECT_EQ(reduced(reduction, x).numbers()[0], reference(reduction, x.numbers())) << reduction;
    expect_reduction(reduction, x, 0);
  }
}

TEST(Reductions, GiveIdentitiesOrRefuseWhenThereIsNothing) {
  const Array none(WEFT_FLOAT32, {2, 0});
  EXPECT_EQ(reduced(WEFT_REDUCE_SUM, none).numbers(), Numbers{0});
  EXPECT_EQ(reduced(WEFT_REDUCE_ALL, none).numbers(), Numbers{1});
  const Array two(WEFT_FLOAT32, {2});
  ok(weft_reduce_axis(nullptr, WEFT_REDUCE_PRODUCT, none, 1, two));
  EXPECT_EQ(two.numbers(), (Numbers{1, 1}));
  EXPECT_TRUE(fails(weft_reduce_axis(nullptr, WEFT_REDUCE_MAXIMUM, none, 1, two), {"x", "empty"}));
  ok(weft_reduce_axis(nullptr, WEFT_REDUCE_MAXIMUM, none, 0, Array(WEFT_FLOAT32, {0})));
  ok(weft_scan(nullptr, WEFT_REDUCE_SUM, none, 1, none));
  ok(weft_sort(nullptr, none, 1));
  ok(weft_argsort(nullptr, none, 0, Array(WEFT_INT64, {2, 0})));
}

TEST(Values, NanWinsReductionsAndIsSortedLast) {
  const Array x(WEFT_FLOAT16, {6}, {2, nan, -0.0, -nan, 0.0, -5});
  EXPECT_TRUE(std::isnan(reduced(WEFT_REDUCE_MINIMUM, x).numbers()[0]));
  EXPECT_EQ(reduced(WEFT_REDUCE_ARGMAX, x).numbers(), Numbers{1});
  const Array places(WEFT_INT64, {2});
  ok(weft_reduce_axis(nullptr, WEFT_REDUCE_ARGMIN,
                      Array(WEFT_FLOAT32, {2, 3}, {1, nan, nan, 4, 2, 2}), 1, places));
  EXPECT_EQ(places.numbers(), (Numbers{1, 1}));

  const Array order(WEFT_INT64, {6});
  ok(weft_argsort(nullptr, x, 0, order));
  EXPECT_EQ(order.numbers(), (Numbers{5, 2, 4, 0, 1, 3}));
  ok(weft_sort(nullptr, x, 0));
  const Array needles(WEFT_FLOAT16, {2}, {0.0, nan});
  ok(weft_search(nullptr, WEFT_LEFT, x, needles, places));
  EXPECT_EQ(places.numbers(), (Numbers{1, 4}));
  ok(weft_search(nullptr, WEFT_RIGHT, x, needles, places));
  EXPECT_EQ(places.numbers(), (Numbers{3, 6}));
}

TEST(Values, IntegersWrapAndUnsignedOnesKeepTheirTopBit) {
  using Words = std::vector<uint64_t>;
  const Array x = Array::of(WEFT_UINT64, Words{3, UINT64_MAX, 5});
  EXPECT_EQ(reduced(WEFT_REDUCE_SUM, x).elements<uint64_t>(), Words{7});
  EXPECT_EQ(reduced(WEFT_REDUCE_MAXIMUM, x).elements<uint64_t>(), Words{UINT64_MAX});
  EXPECT_EQ(reduced(WEFT_REDUCE_ARGMIN, x).numbers(), Numbers{0});
  ok(weft_sort(nullptr, x, 0));
  EXPECT_EQ(x.elements<uint64_t>(), (Words{3, 5, UINT64_MAX}));

  const Array wide(WEFT_UINT32, {2, 2}, {4e9, 1, 2, 4e9});
  expect_reduction(WEFT_REDUCE_SUM, wide, 1);
  expect_reduction(WEFT_REDUCE_ARGMAX, wide, 1);
  const Array bytes(WEFT_INT8, {3}, {100, 100, 100});
  ok(weft_scan(nullptr, WEFT_REDUCE_SUM, bytes, 0, bytes));
  EXPECT_EQ(bytes.numbers(), (Numbers{100, -56, 44}));
}

TEST(Values, HalvesAddUpInFloat) {
  const Array ones(WEFT_FLOAT16, {4096}, Numbers(4096, 1));
  EXPECT_EQ(reduced(WEFT_REDUCE_SUM, ones).numbers(), Numbers{4096});
}

TEST(Values, ComplexNumbersMultiply) {
  const Array x = Array::of(WEFT_COMPLEX64, std::vector<Pair>{{1, 2}, {3, -1}});
  EXPECT_EQ(reduced(WEFT_REDUCE_PRODUCT, x).elements<Pair>()[0], Pair(5, 5));
  const Pair alpha(0, 1);
  ok(weft_axpy(nullptr, WEFT_COMPLEX64, &alpha, x, x));
  EXPECT_EQ(x.elements<Pair>(), (std::vector<Pair>{{-1, 3}, {4, 2}}));
  EXPECT_TRUE(fails(weft_sort(nullptr, x, 0), {"x is of complex64", "no order"}));
}

TEST(Axes, TakeAnyViewInEitherLayout) {
  for (const weft_layout layout : {WEFT_ROW_MAJOR, WEFT_COLUMN_MAJOR})
    for (int axis = 0; axis < 3; ++axis) {
      SCOPED_TRACE(testing::Message() << "layout " << layout << ", axis " << axis);
      const Array x = small_numbers(WEFT_FLOAT32, {5, 9, 4}, layout).slice(1, 8, -1, -2);
      EXPECT_EQ(reduced(WEFT_REDUCE_ARGMAX, x).numbers()[0],
                reference(WEFT_REDUCE_ARGMAX, x.numbers()));
      expect_reduction(WEFT_REDUCE_ARGMIN, x, axis);
      expect_scan(x, axis);
      expect_sorts(x, axis);
    }
}

TEST(Routes, ServeManyShortLinesAndFewLongOnes) {
  for (const Shape& shape : {Shape{1, 20'001}, Shape{3, 16'500}, Shape{301, 257}, Shape{5'000, 3}})
    for (int axis = 0; axis < 2; ++axis) {
      SCOPED_TRACE(testing::PrintToString(shape) + ", axis " + std::to_string(axis));
      const Array x = small_numbers(WEFT_FLOAT32, shape);
      expect_reduction(WEFT_REDUCE_SUM, x, axis);
      expect_reduction(WEFT_REDUCE_ARGMAX, x, axis);
      expect_scan(x, axis);
      expect_sorts(x, axis);
    }
}

TEST(Nonzero, ListsThePlacesThatAreTrue) {
  for (const int64_t length : {0, 1, 3'001}) {
    const Numbers flags = random_numbers(length, 0, 1);
    Numbers wanted;
    for (int64_t i = 0; i < length; ++i)
      if (flags[i] != 0) wanted.push_back(i);
    weft_array* places = nullptr;
    ok(weft_nonzero(nullptr, Array(WEFT_BOOL, {length}, flags), &places));
    EXPECT_EQ(Array(places).numbers(), wanted);
  }
}

TEST(Histogram, IncludesItsUpperEndAndDropsOutliers) {
  const auto counted = [](const Array& x, int64_t bins, double low, double high) {
    weft_array* counts = nullptr;
    ok(weft_histogram(nullptr, x, bins, low, high, &counts));
    return Array(counts).numbers();
  };
  for (const weft_type type : {WEFT_INT8, WEFT_UINT64, WEFT_BFLOAT16})
    EXPECT_EQ(counted(Array(type, {2, 4}, {0, 1, 2, 3, 4, 5, 6, 7}), 2, 1, 6), (Numbers{3, 3}));
  EXPECT_EQ(counted(Array(WEFT_FLOAT32, {3}, {nan, 0.5, INFINITY}), 2, 0, 1), (Numbers{0, 1}));
  EXPECT_EQ(counted(Array(WEFT_INT64, {2}, {-1, 9e18}), 2, -1e30, 1e30), (Numbers{1, 1}));
  EXPECT_EQ(counted(Array(WEFT_FLOAT32, {0}), 2, 0, 1), (Numbers{0, 0}));
}

} // namespace
} // namespace c_tests
