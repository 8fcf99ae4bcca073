/// `dot`, `axpy` and `matmul`.
#include "dynamic/algorithms/checks.hpp"
#include "dynamic/algorithms/working.hpp"
#include "dynamic/elements.hpp"
#include "dynamic/transposed.hpp"

#include <weft/algorithm/dot.hpp>
#include <weft/algorithm/matmul.hpp>

#include <cstdlib>
#include <cstring>

namespace weft::detail::dynamic {

using namespace algorithms;

namespace {

/// Unsigned integers wrap.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

/// An element of `type` on the host, as the `T` that it is widened to.
template <class T> T widened_element(Type type, const void* element) {
  T value{};
  if (info_of(type).size == sizeof(T)) {
    std::memcpy(&value, element, sizeof value);
  } else {
    with_type(type, [&]<class Narrow>(std::type_identity<Narrow>) {
      if constexpr (std::is_arithmetic_v<T> && sizeof(Narrow) < 4) {
        Narrow narrow{};
        std::memcpy(&narrow, element, sizeof narrow);
        value = static_cast<T>(+static_cast<Computed<Narrow>>(narrow));
      }
    });
  }
  return value;
}

template <class T>
void multiply(const Stream& stream, const Array& a, const Array& b, const Array& c) {
  if (c.rank == 3)
    return weft::matmul(stream, a.as<const T, 3>(), b.as<const T, 3>(), c.as<T, 3>());
  weft::matmul(stream, a.as<const T, 2>(), b.as<const T, 2>(), c.as<T, 2>());
}

} // namespace

void dot(const Stream& stream, const Array& x, const Array& y, const Array& out) {
  const Checks checks{"dot", stream};
  checks.input({"x", x});
  checks.input({"y", y});
  checks.type({"y", y}, x.type);
  checks.shape({"y", y}, x.extents());
  checks.output({"out", out}, x.type);
  checks.single({"out", out});

  const Array left = flattened(stream, converted(stream, x, widened(x.type)));
  const Array right = flattened(stream, converted(stream, y, left.type));
  with_wide(left.type, [&]<class Element>(std::type_identity<Element>) {
    using T = Wrapping<Element>;
    const auto total = as_array(weft::dot(stream, left.as<const T>(), right.as<const T>()));
    deliver(stream, Array::from(total, std::is_integral_v<T> ? Type::uint64 : left.type),
            view_of(out, 0, {1}, {1}));
  });
}

void axpy(const Stream& stream, const void* alpha, const Array& x, const Array& y) {
  const Checks checks{"axpy", stream};
  checks.input({"x", x});
  checks.rank({"x", x}, 1);
  checks.output({"y", y}, x.type);
  checks.shape({"y", y}, x.extents());
  check_apart("axpy", Named{"y", y}, Named{"x", x}, InPlace::allowed);

  const Array terms = converted(stream, x, widened(x.type));
  const Array sums = converted(stream, y, terms.type);
  with_wide(terms.type, [&]<class Element>(std::type_identity<Element>) {
    using T = Wrapping<Element>;
    const auto add = [factor = widened_element<T>(x.type, alpha), from = terms.as<const T>(),
                      to = sums.as<T>()](Index i) { to[i] += factor * from[i]; };
    weft::for_each(stream, x.size(), add, {.name = "axpy"});
  });
  deliver(stream, sums, y);
}

void matmul(const Stream& stream, const Array& a, const Array& b, const Array& out) {
  const Checks checks{"matmul", stream};
  checks.input({"a", a});
  const int rank = a.rank == 3 ? 3 : 2;
  checks.rank({"a", a}, rank);
  checks.input({"b", b});
  checks.type({"b", b}, a.type);
  checks.rank({"b", b}, rank);
  check_extent("matmul", Named{"b", b}, rank - 2, a.shape[rank - 1], Named{"a", a});
  if (rank == 3) check_extent("matmul", Named{"b", b}, 0, a.shape[0], Named{"a", a});
  checks.output({"out", out}, a.type);
  const std::array shape{a.shape[0], a.shape[rank - 2], b.shape[rank - 1]};
  checks.shape({"out", out}, std::span(shape).last(rank));
  check_apart("matmul", Named{"out", out}, Named{"a", a});
  check_apart("matmul", Named{"out", out}, Named{"b", b});
  // The kernels are fastest along rows, so column-major matrices go as their transposes.
  if (rank == 2 && out.size() > 1 && std::abs(out.strides[0]) < std::abs(out.strides[1]))
    return matmul(stream, transposed(b), transposed(a), transposed(out));
  if (a.type == Type::float16) return multiply<Half>(stream, a, b, out);
  if (a.type == Type::bfloat16) return multiply<BFloat16>(stream, a, b, out);

  const Type type = widened(a.type);
  const Array left = converted(stream, a, type);
  const Array right = converted(stream, b, type);
  const Array result = room_for(stream, out, type);
  with_wide(type, [&]<class Element>(std::type_identity<Element>) {
    multiply<Wrapping<Element>>(stream, left, right, result);
  });
  deliver(stream, result, out);
}

} // namespace weft::detail::dynamic
