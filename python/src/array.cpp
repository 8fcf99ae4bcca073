#include "array.hpp"

#include "exports.hpp"
#include "graphs.hpp"
#include "submit.hpp"
#include "support/concat.hpp"

#include <weft/error.hpp>

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

namespace weft::detail::python {
namespace {

using namespace nb::literals;
using Extents = std::vector<Index>;
template <class Byte> using HostBytes = nb::ndarray<Byte, nb::device::cpu, nb::c_contig>;

nb::handle array_class;

Index count_in(std::size_t bytes, const Array& array) {
  return static_cast<Index>(bytes / info_of(array.view.type).size);
}

void check_writable(const Array& to) {
  if (!to.view.is_writable) throw UsageError("weft: the array to be written is read-only.");
}

nb::object view_of(const Array& base, Index offset, int type, const Extents& shape,
                   const Extents& strides, bool is_writable) {
  dynamic::Array view = base.view.viewed(offset, type_from(type), shape, strides);
  view.is_writable = view.is_writable && is_writable;
  return wrap({view, base});
}

Array allocate_on(Device device, dynamic::Type type, dynamic::Extents shape) {
  const Stream stream = current_stream(device);
  return_finished_loans();
  const Unlocked unlocked;
  return Array(dynamic::Array::allocate(stream, type, shape));
}

void upload(const HostBytes<const std::uint8_t>& host, const Array& to) {
  check_writable(to);
  submit({&to}, [&](const Stream& stream) {
    write("asarray", &stream, host.data(), count_in(host.nbytes(), to), to.view.raw());
  });
}

void download(const Array& from, const HostBytes<std::uint8_t>& host) {
  await_host_access(from, false);
  const Unlocked unlocked;
  read("numpy", nullptr, from.view.raw(), host.data(), count_in(host.nbytes(), from));
}

void fill_with(const Array& to, const nb::bytes& element) {
  check_writable(to);
  if (element.size() != info_of(to.view.type).size)
    throw UsageError("weft: the value to fill with is not of the array's dtype.");
  const void* value = element.data();
  submit({&to}, [&](const Stream& stream) { fill(&stream, to.view.raw(), value); });
}

void copy_to(const Array& from, const Array& to) {
  check_writable(to);
  if (from.view.type != to.view.type || from.view.rank != to.view.rank)
    throw UsageError("weft: a copy needs arrays of one dtype and shape.");
  // A copy to the host belongs with the work whose results it takes.
  const bool is_to_host = to.view.device().info().kind == DeviceKind::cpu;
  const Stream stream = current_stream((is_to_host ? from : to).view.device());
  {
    const Unlocked unlocked;
    copy(&stream, from.view.raw(), to.view.raw());
  }
  if (note_queued(from) || note_queued(to)) synchronize(stream);
}

} // namespace

nb::object wrap(Array array) {
  nb::object object = nb::inst_alloc(array_class);
  new (nb::inst_ptr<Array>(object)) Array(std::move(array));
  nb::inst_mark_ready(object);
  return object;
}

dynamic::Type type_from(int code) {
  if (code < 0 || code >= std::ssize(dynamic::types))
    throw UsageError(concat("weft: there is no dtype number ", code, "."));
  return static_cast<dynamic::Type>(code);
}

void await_host_access(const Array& array, bool to_write) {
  const Device device = array.view.device();
  if (array.sharing->is_seen_on_gpu()) synchronize(current_stream(device));
  await(Backlog(array.view.raw(), to_write), device);
}

Array copy_of(const Array& array, Device device) {
  Array copy = allocate_on(device, array.view.type, array.view.extents());
  copy_to(array, copy);
  return copy;
}

nb::tuple tuple_of(dynamic::Extents extents, Index scale) {
  nb::list list;
  for (const Index extent : extents) list.append(extent * scale);
  return nb::tuple(list);
}

void bind_array(nb::module_& module) {
  nb::class_<Array> type(module, "ArrayBase", nb::type_slots(buffer_slots),
                         nb::is_weak_referenceable());
  type.def_prop_ro(
          "shape", [](const Array& a) { return tuple_of(a.view.extents()); },
          "The extent of each dimension.")
      .def_prop_ro(
          "ndim", [](const Array& a) { return a.view.rank; }, "The number of dimensions.")
      .def_prop_ro(
          "size", [](const Array& a) { return a.view.size(); }, "The number of elements.")
      .def_prop_ro(
          "device", [](const Array& a) { return a.view.device(); },
          "The device that holds the elements.")
      .def_prop_ro(
          "writeable", [](const Array& a) { return a.view.is_writable; },
          "Whether the elements may be written through this view.")
      .def_prop_ro("_type", [](const Array& a) { return static_cast<int>(a.view.type); })
      .def_prop_ro("_strides", [](const Array& a) { return tuple_of(a.view.steps()); })
      .def_prop_ro("_address",
                   [](const Array& a) { return reinterpret_cast<std::uintptr_t>(a.view.data); })
      .def_prop_ro("_is_contiguous", [](const Array& a) { return a.view.is_contiguous(); })
      .def("_view", view_of, "offset"_a, "type"_a, "shape"_a, "strides"_a, "writeable"_a = true);
  bind_exports(type);
  array_class = type;

  module.def("set_array_class",
             [](nb::type_object_t<Array> subclass) { array_class = subclass.release(); });
  module.def("empty", [](const Extents& shape, int type, Device device) {
    return wrap(allocate_on(device, type_from(type), shape));
  });
  module.def("upload", upload, nb::arg().noconvert(), nb::arg());
  module.def("download", download, nb::arg(), nb::arg().noconvert());
  module.def("fill", fill_with);
  module.def("copy", copy_to);
}

} // namespace weft::detail::python
