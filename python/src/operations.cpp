/// The module `weft._ops`, on which the array functions are built. `_ops.pyi` describes it.
#include "operations.hpp"

#include "dynamic/algorithms.hpp"
#include "dynamic/axes.hpp"
#include "dynamic/elementwise/elementwise.hpp"
#include "dynamic/grouped.hpp"
#include "dynamic/random/draw.hpp"
#include "submit.hpp"

#include <weft/error.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

namespace weft::detail::python {
namespace {

using dynamic::Binary;
using dynamic::Reduction;
using dynamic::Type;
using dynamic::Unary;

constexpr std::array reductions{"sum", "prod", "min", "max", "argmin", "argmax", "any", "all"};

template <class Enum> constexpr int count_of = 0;
template <> constexpr int count_of<Unary> = dynamic::unary_count;
template <> constexpr int count_of<Binary> = dynamic::binary_count;
template <> constexpr int count_of<Reduction> = reductions.size();

template <> constexpr int count_of<dynamic::Distribution> = dynamic::distribution_names.size();

template <class Enum> Enum numbered(int number) {
  if (number < 0 || number >= count_of<Enum>) throw UsageError("weft: there is no such operation.");
  return static_cast<Enum>(number);
}

template <class Enum> nb::list names_of() {
  nb::list names;
  for (int number = 0; number < count_of<Enum>; ++number)
    names.append(std::string(name_of(numbered<Enum>(number))).c_str());
  return names;
}

template <class Enum> std::optional<int> result_code(int number, int type) {
  const auto operation = numbered<Enum>(number);
  if (!takes(operation, type_from(type))) return std::nullopt;
  return static_cast<int>(result_of(operation, type_from(type)));
}

dynamic::Value value_in(const nb::bytes& element, Type type) {
  if (element.size() != info_of(type).size)
    throw UsageError("weft: a scalar is not of its operation's dtype.");
  return {type, element.data()};
}

/// An array, or the bytes of one element.
struct Input {
  Input(nb::handle object, Type type)
      : array(nb::isinstance<nb::bytes>(object) ? nullptr : &nb::cast<const Array&>(object)),
        operand(array != nullptr ? dynamic::Operand(array->view)
                                 : value_in(nb::borrow<nb::bytes>(object), type)) {}

  const Array* array;
  dynamic::Operand operand;
};

/// Submits `work(stream, out)`, where `out` is the caller's, or else is what `allocate` makes.
template <class Allocate, class Work>
nb::object produce(std::array<const Array*, 3> inputs, nb::handle out, const Allocate& allocate,
                   const Work& work) {
  const Array* given = out.is_none() ? nullptr : &nb::cast<const Array&>(out);
  const Array* first = inputs[0] != nullptr ? inputs[0] : inputs[1];
  if (first == nullptr) throw UsageError("weft: an operation needs an array.");
  if (given == nullptr) return_finished_loans();
  dynamic::Array result;
  submit({first, inputs[1], inputs[2], given}, [&](const Stream& stream) {
    result = given != nullptr ? given->view : allocate(stream);
    work(stream, result);
  });
  return given != nullptr ? nb::borrow(out) : wrap(Array(result));
}

nb::object unary(int number, const Array& x, nb::handle out) {
  const auto operation = numbered<Unary>(number);
  return produce(
      {&x}, out,
      [&](const Stream& stream) {
        return dynamic::Array::allocate(stream, result_of(operation, x.view.type),
                                        x.view.extents());
      },
      [&](const Stream& stream, const dynamic::Array& to) {
        dynamic::apply(stream, operation, x.view, to);
      });
}

nb::object binary(int number, int code, nb::handle first, nb::handle second, nb::handle out) {
  const auto operation = numbered<Binary>(number);
  const Type type = type_from(code);
  const Input x1(first, type);
  const Input x2(second, type);
  return produce(
      {x1.array, x2.array}, out,
      [&](const Stream& stream) {
        return allocate_result(stream, name_of(operation), result_of(operation, type),
                               {x1.operand, x2.operand});
      },
      [&](const Stream& stream, const dynamic::Array& to) {
        dynamic::apply(stream, operation, x1.operand, x2.operand, to);
      });
}

nb::object where(const Array& condition, int code, nb::handle first, nb::handle second,
                 nb::handle out) {
  const Type type = type_from(code);
  const Input x1(first, type);
  const Input x2(second, type);
  return produce(
      {&condition, x1.array, x2.array}, out,
      [&](const Stream& stream) {
        return allocate_result(stream, "where", type, {condition.view, x1.operand, x2.operand});
      },
      [&](const Stream& stream, const dynamic::Array& to) {
        dynamic::where(stream, condition.view, x1.operand, x2.operand, to);
      });
}

/// Binds a function of a stream and arrays.
template <auto function, class... Arrays> void on_arrays(const Arrays&... arrays) {
  submit({&arrays...}, [&](const Stream& stream) { function(stream, arrays.view...); });
}

template <auto function> void reducing(int number, const Array& x, const Array& out) {
  submit({&x, &out}, [&](const Stream& stream) {
    function(stream, numbered<Reduction>(number), x.view, out.view);
  });
}

/// Binds a function that makes its own result.
template <auto function, class... Rest> nb::object making(const Array& x, Rest... rest) {
  // The function may wait, and Ctrl-C can end only this wait.
  if constexpr (sizeof...(Rest) == 0) await_host_access(x, false);
  dynamic::Array result;
  submit({&x}, [&](const Stream& stream) { result = function(stream, x.view, rest...); });
  return wrap(Array(result));
}

void bind_elementwise(nb::module_& ops) {
  const nb::arg plain;
  const auto optional = nb::arg().none();
  ops.attr("UNARY") = names_of<Unary>();
  ops.attr("BINARY") = names_of<Binary>();
  ops.def("unary_result", result_code<Unary>);
  ops.def("binary_result", result_code<Binary>);
  ops.def("convert", on_arrays<dynamic::convert, Array, Array>);
  ops.def("unary", unary, plain, plain, optional);
  ops.def("binary", binary, plain, plain, plain, plain, optional);
  ops.def("where", where, plain, plain, plain, plain, optional);
  ops.def("ramp", [](const nb::bytes& start, const nb::bytes& step, const Array& out) {
    const dynamic::Value first = value_in(start, out.view.type);
    const dynamic::Value rise = value_in(step, out.view.type);
    submit({&out}, [&](const Stream& stream) { ramp(stream, first, rise, out.view); });
  });
  ops.def("gather", [](const Array& x, int axis, const Array& indices, const Array& out) {
    submit({&x, &indices, &out},
           [&](const Stream& stream) { gather(stream, x.view, axis, indices.view, out.view); });
  });
  ops.def("scatter", [](const Array& values, int axis, const Array& indices, const Array& out,
                        bool may_repeat) {
    submit({&out, &values, &indices}, [&](const Stream& stream) {
      scatter(stream, values.view, axis, indices.view, out.view, dynamic::Repeats{may_repeat});
    });
  });
}

void bind_algorithms(nb::module_& ops) {
  nb::list names;
  for (const char* name : reductions) names.append(name);
  ops.attr("REDUCTIONS") = names;
  ops.def("reduction_result", [](int number, int type) {
    return static_cast<int>(result_of(numbered<Reduction>(number), type_from(type)));
  });
  ops.def("reduce", reducing<dynamic::reduce>);
  ops.def("reduce_middle", reducing<dynamic::reduce_middle>);
  ops.def("scan", [](int number, const Array& x, int axis, const Array& out) {
    submit({&x, &out}, [&](const Stream& stream) {
      scan_along(stream, numbered<Reduction>(number), x.view, axis, out.view);
    });
  });
  ops.def("sort", [](const Array& x, int axis) {
    submit({&x}, [&](const Stream& stream) { sort_along(stream, x.view, axis); });
  });
  ops.def("argsort", [](const Array& x, int axis, const Array& out) {
    submit({&x, &out},
           [&](const Stream& stream) { argsort_along(stream, x.view, axis, out.view); });
  });
  ops.def("dot", on_arrays<dynamic::dot, Array, Array, Array>);
  ops.def("matmul", on_arrays<dynamic::matmul, Array, Array, Array>);
  ops.def("scatter_add", on_arrays<dynamic::scatter_add, Array, Array, Array>);
  ops.def("fft", [](const Array& x, int axis, const Array& out, bool is_inverse) {
    submit({&x, &out},
           [&](const Stream& stream) { fft(stream, x.view, axis, out.view, is_inverse); });
  });
  ops.def("nonzero", making<dynamic::nonzero>);
  ops.def("histogram", making<dynamic::histogram, Index, double, double>);
  ops.def("search", [](bool right, const Array& sorted, const Array& needles, const Array& out) {
    submit({&sorted, &needles, &out}, [&](const Stream& stream) {
      search(stream, right ? dynamic::Side::right : dynamic::Side::left, sorted.view, needles.view,
             out.view);
    });
  });
}

void bind_random(nb::module_& ops) {
  nb::list names;
  for (const char* name : dynamic::distribution_names) names.append(name);
  ops.attr("DISTRIBUTIONS") = names;
  ops.def("draw", [](int number, std::uint64_t seed, std::uint64_t first,
                     std::vector<const Array*> given, const Array& out) {
    std::vector<dynamic::Array> parameters;
    parameters.reserve(given.size());
    for (const Array* each : given) parameters.push_back(each->view);
    given.resize(2);
    submit({&out, given[0], given[1]}, [&](const Stream& stream) {
      draw(stream, numbered<dynamic::Distribution>(number), seed, first, parameters, out.view);
    });
  });
}

} // namespace

void bind_operations(nb::module_& module) {
  nb::module_ ops = module.def_submodule("ops");
  bind_elementwise(ops);
  bind_algorithms(ops);
  bind_random(ops);
  ops.def("reshaped_strides", [](const Array& x, const std::vector<Index>& shape) {
    const std::optional<dynamic::Array> view = reshaped(x.view, shape);
    return view ? nb::object(tuple_of(view->steps())) : nb::none();
  });
  // Under this name it can have a stub of its own.
  nb::module_::import_("sys").attr("modules")["weft._ops"] = ops;
}

} // namespace weft::detail::python
