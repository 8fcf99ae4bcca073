#include "dynamic/algorithms.hpp"

#include "c_api/handles.hpp"
#include "dynamic/algorithms/checks.hpp"
#include "dynamic/axes.hpp"
#include "dynamic/grouped.hpp"

using namespace weft::detail::c_api;
using namespace weft::detail::dynamic;
using algorithms::Checks;
using algorithms::Named;
using weft::detail::InPlace;

static_assert(same(WEFT_REDUCE_ARGMIN, Reduction::argmin) &&
              same(WEFT_REDUCE_ALL, Reduction::all) && same(WEFT_RIGHT, Side::right));

namespace {

Reduction reduction_of(weft_reduction reduction) {
  return enumerator(reduction, Reduction::all, "reduction");
}

/// Calls `call(stream, x)`.
template <class Call>
weft_status reading(const char* function, const weft_stream* stream, const weft_array* x,
                    const char* name, const Call& call) {
  return guarded(function, [&] {
    const Array& array = input(x, name);
    call(stream_or_default(stream, array.device()), array);
  });
}

/// The checks that grouping would hide, by copying or by changing shapes.
void check_pair(const char* operation, const weft::Stream& stream, const Array& x, const Named& out,
                Type type, Extents shape, InPlace in_place = InPlace::refused) {
  const Checks checks{operation, stream};
  checks.input({"x", x});
  checks.output(out, type);
  checks.shape(out, shape);
  check_apart(operation, out, Named{"x", x}, in_place);
}

/// Which dimension of `x.in_order()` it is.
int in_order(const weft_array& x, int axis) {
  check_axis_of(x.array, axis);
  return x.layout == weft::Layout::row_major ? axis : x.array.rank - 1 - axis;
}

} // namespace

weft_status weft_reduction_type(weft_reduction reduction, weft_type type, weft_type* result) {
  return guarded(__func__, [&] {
    required(result, "result") =
        static_cast<weft_type>(result_of(reduction_of(reduction), type_of(type)));
  });
}

weft_status weft_reduce(const weft_stream* stream, weft_reduction reduction, const weft_array* x,
                        const weft_array* out) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& /*array*/) {
    reduce(on, reduction_of(reduction), x->in_order(), input(out, "out"));
  });
}

weft_status weft_reduce_to_host(const weft_stream* stream, weft_reduction reduction,
                                const weft_array* x, weft_type type, void* result) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    check_host_type(type, result_of(reduction_of(reduction), array.type), "the result");
    check_not_null(result, "result");
    const Array out = Array::allocate(on, type_of(type), {});
    reduce(on, reduction_of(reduction), x->in_order(), out);
    weft::detail::read("reduce", &on, out.raw(), result, 1);
  });
}

weft_status weft_reduce_axis(const weft_stream* stream, weft_reduction reduction,
                             const weft_array* x, int axis, const weft_array* out) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    const int dim = in_order(*x, axis);
    check_pair("reduce", on, array, {"out", input(out, "out")},
               result_of(reduction_of(reduction), array.type), without(array, axis).extents());
    const Grouped result(on, x->arranged(out->array), {dim, array.rank - 1});
    reduce_middle(on, reduction_of(reduction),
                  *Grouped(on, x->in_order(), {dim, dim + 1, array.rank}), *result);
    result.write_back();
  });
}

weft_status weft_scan(const weft_stream* stream, weft_reduction reduction, const weft_array* x,
                      int axis, const weft_array* out) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    const int dim = in_order(*x, axis);
    check_pair("scan", on, array, {"out", input(out, "out")}, array.type, array.extents(),
               InPlace::allowed);
    scan_along(on, reduction_of(reduction), x->in_order(), dim, x->arranged(out->array));
  });
}

weft_status weft_sort(const weft_stream* stream, const weft_array* x, int axis) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    Checks{"sort", on}.output({"x", array}, array.type);
    sort_along(on, x->in_order(), in_order(*x, axis));
  });
}

weft_status weft_argsort(const weft_stream* stream, const weft_array* x, int axis,
                         const weft_array* out) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    const int dim = in_order(*x, axis);
    check_pair("argsort", on, array, {"out", input(out, "out")}, Type::int64, array.extents());
    argsort_along(on, x->in_order(), dim, x->arranged(out->array));
  });
}

weft_status weft_search(const weft_stream* stream, weft_side side, const weft_array* sorted,
                        const weft_array* needles, const weft_array* out) {
  return reading(__func__, stream, sorted, "sorted",
                 [&](const weft::Stream& on, const Array& array) {
                   search(on, enumerator(side, Side::right, "side"), array,
                          input(needles, "needles"), input(out, "out"));
                 });
}

weft_status weft_nonzero(const weft_stream* stream, const weft_array* mask, weft_array** places) {
  return guarded(__func__, [&] {
    auto*& result = cleared(places, "places");
    const Array& array = input(mask, "mask");
    result =
        new weft_array{{}, nonzero(stream_or_default(stream, array.device()), array), mask->layout};
  });
}

weft_status weft_histogram(const weft_stream* stream, const weft_array* x, int64_t bins, double low,
                           double high, weft_array** counts) {
  return guarded(__func__, [&] {
    auto*& result = cleared(counts, "counts");
    const weft::Stream on = stream_or_default(stream, input(x, "x").device());
    Checks{"histogram", on}.input({"x", x->array});
    const Grouped values(on, x->in_order(), {x->array.rank});
    result = new weft_array{{}, histogram(on, *values, bins, low, high), x->layout};
  });
}

weft_status weft_dot(const weft_stream* stream, const weft_array* x, const weft_array* y,
                     const weft_array* out) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    Checks{"dot", on}.shape({"y", input(y, "y")}, array.extents());
    dot(on, x->in_order(), x->arranged(y->array), input(out, "out"));
  });
}

weft_status weft_axpy(const weft_stream* stream, weft_type type, const void* alpha,
                      const weft_array* x, const weft_array* y) {
  return reading(__func__, stream, x, "x", [&](const weft::Stream& on, const Array& array) {
    check_host_type(type, array.type, "x");
    check_not_null(alpha, "alpha");
    check_pair("axpy", on, array, {"y", input(y, "y")}, array.type, array.extents(),
               InPlace::allowed);
    const Grouped result(on, y->in_order(), {array.rank});
    axpy(on, alpha, *Grouped(on, y->arranged(array), {array.rank}), *result);
    result.write_back();
  });
}

weft_status weft_matmul(const weft_stream* stream, const weft_array* a, const weft_array* b,
                        const weft_array* out) {
  return reading(__func__, stream, a, "a", [&](const weft::Stream& on, const Array& array) {
    matmul(on, array, input(b, "b"), input(out, "out"));
  });
}

weft_status weft_fft(const weft_stream* stream, const weft_array* in, int axis,
                     const weft_array* out) {
  return reading(__func__, stream, in, "in", [&](const weft::Stream& on, const Array& array) {
    fft(on, array, axis, input(out, "out"), false);
  });
}

weft_status weft_inverse_fft(const weft_stream* stream, const weft_array* in, int axis,
                             const weft_array* out) {
  return reading(__func__, stream, in, "in", [&](const weft::Stream& on, const Array& array) {
    fft(on, array, axis, input(out, "out"), true);
  });
}
