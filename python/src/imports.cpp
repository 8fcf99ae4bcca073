#include "imports.hpp"

#include "dlpack.hpp"
#include "interop.hpp"
#include "streams.hpp"
#include "support/concat.hpp"

#include <weft/error.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

namespace weft::detail::python {
namespace {

using namespace nb::literals;
using dynamic::Type;

template <class Matches> std::optional<Type> find_type(const Matches& matches) {
  for (std::size_t code = 0; code < dynamic::types.size(); ++code)
    if (matches(static_cast<Type>(code))) return static_cast<Type>(code);
  return std::nullopt;
}

std::optional<Type> type_of(char kind_letter, std::size_t size) {
  return find_type([&](Type type) {
    return dlpack::kind_letters[static_cast<std::size_t>(info_of(type).kind)] == kind_letter &&
           info_of(type).size == size;
  });
}

[[noreturn]] void refuse_dtype(nb::handle object, const std::string& otherwise) {
  const nb::object dtype = nb::getattr(object, "dtype", nb::str(otherwise.c_str()));
  throw nb::type_error(concat("weft: its dtype is ", nb::str(dtype).c_str(),
                              ", but Weft takes bool, integers, floats and complex numbers of up "
                              "to 64 bits a part, in this machine's byte order.")
                           .c_str());
}

[[noreturn]] void refuse_mask() {
  throw UsageError("weft: it has a mask, which Weft would ignore.");
}

std::vector<Index> in_elements(dynamic::Extents shape, dynamic::Extents byte_strides, Type type) {
  const auto size = static_cast<Index>(info_of(type).size);
  std::vector<Index> strides(byte_strides.begin(), byte_strides.end());
  for (std::size_t dim = 0; dim < std::min(strides.size(), shape.size()); ++dim) {
    if (strides[dim] % size != 0 && shape[dim] > 1)
      throw UsageError(concat("weft: it has a stride of ", strides[dim],
                              " bytes, which is no multiple of its elements' ", size, "."));
    strides[dim] /= size;
  }
  return strides;
}

bool is_plain_numpy(nb::handle object) {
  static constinit PyObject* ndarray = nullptr;
  if (ndarray == nullptr) {
    // Nothing is NumPy's until something else has imported it.
    const nb::handle numpy = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy");
    if (!numpy || !nb::hasattr(numpy, "ndarray")) return false;
    ndarray = nb::object(numpy.attr("ndarray")).release().ptr();
  }
  return object.type().is(ndarray);
}

std::string_view library_of(nb::handle object) {
  const nb::object bases = object.type().attr("__mro__");
  for (const nb::handle base : bases) {
    const nb::str module(nb::getattr(base, "__module__", nb::none()));
    for (const std::string_view name : {"cupy", "torch", "jax", "jaxlib", "numpy.ma"})
      if (concat(module.c_str(), ".").starts_with(concat(name, "."))) return name;
  }
  return {};
}

std::optional<Array> from_buffer(nb::handle object, std::optional<Type> type = std::nullopt) {
  const auto release = [](Py_buffer* held) {
    PyBuffer_Release(held);
    delete held;
  };
  std::unique_ptr<Py_buffer, decltype(release)> buffer(new Py_buffer{});
  if (PyObject_GetBuffer(object.ptr(), buffer.get(), PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    if (!nb::hasattr(object, "__array_interface__")) return std::nullopt;
    // NumPy gives no buffer for a dtype that the protocol lacks.
    if (type || !nb::str(object.attr("dtype")).equal(nb::str("bfloat16"))) refuse_dtype(object, "");
    return from_buffer(object.attr("view")("uint16"), Type::bfloat16);
  }
  if (!type) type = type_in(*buffer);
  if (!type) refuse_dtype(object, concat("\"", buffer->format, "\""));
  const auto rank = static_cast<std::size_t>(buffer->ndim);
  const dynamic::Extents shape(buffer->shape, rank);
  const dynamic::Extents strides(buffer->strides, buffer->strides != nullptr ? rank : 0);
  dynamic::Array view = dynamic::Array::borrow(host_device(), buffer->buf, *type, shape,
                                               in_elements(shape, strides, *type));
  view.is_writable = buffer->readonly == 0;
  return Array(view, [release, held = buffer.release()] { release(held); });
}

template <class Managed>
Array take_tensor(nb::handle object, nb::handle capsule, bool is_writable) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::name));
  if constexpr (std::is_same_v<Managed, dlpack::Versioned>) {
    if (managed->major != 1)
      throw nb::buffer_error(
          concat("weft: it uses DLPack ", managed->major, ", but Weft reads version 1.").c_str());
    is_writable = is_writable && (managed->flags & Managed::read_only) == 0;
  }
  const dlpack::Tensor& tensor = managed->tensor;
  const std::optional<Type> type =
      find_type([&](Type each) { return dlpack::dtype_of(each) == tensor.dtype; });
  if (!type) refuse_dtype(object, concat("DLPack's kind ", int{tensor.dtype.code}));
  const auto rank = static_cast<std::size_t>(tensor.ndim);
  dynamic::Array view = dynamic::Array::borrow(
      device_at(tensor.device.device_type, tensor.device.device_id),
      static_cast<std::byte*>(tensor.data) + tensor.byte_offset, *type, {tensor.shape, rank},
      {tensor.strides, tensor.strides != nullptr ? rank : 0});
  view.is_writable = is_writable;
  PyCapsule_SetName(capsule.ptr(), Managed::used_name);
  return Array(view, [managed] {
    const nb::error_scope kept;
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
}

Array from_capsule(nb::handle object, nb::handle capsule, bool is_writable) {
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::Versioned::name) != 0)
    return take_tensor<dlpack::Versioned>(object, capsule, is_writable);
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::Unversioned::name) != 0)
    return take_tensor<dlpack::Unversioned>(object, capsule, is_writable);
  throw UsageError("weft: it gave no DLPack capsule, or one that has been used already.");
}

Stream stream_for(Device device, const Stream* wanted) {
  return wanted != nullptr && wanted->device() == device ? *wanted : current_stream(device);
}

Array from_dlpack(nb::handle object, const Stream* wanted) {
  const nb::object place = object.attr("__dlpack_device__")();
  const Device device =
      device_at(nb::cast<int>(nb::int_(place[0])), nb::cast<int>(nb::int_(place[1])));
  nb::object stream = nb::none();
  if (const Interop& interop = interop_of(device); interop.shares_streams) {
    const auto native = reinterpret_cast<std::intptr_t>(stream_for(device, wanted).native_handle());
    stream = nb::int_(native != 0 ? native : interop.default_stream);
  }
  nb::object capsule;
  try {
    capsule =
        object.attr("__dlpack__")("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 1));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = object.attr("__dlpack__")("stream"_a = stream);
  }
  const std::string_view library = library_of(object);
  if (library == "torch" && nb::cast<bool>(object.attr("is_neg")()))
    throw UsageError("weft: PyTorch has yet to negate its elements. Use its resolve_neg().");
  // JAX's arrays never change, but it does not say so.
  return from_capsule(object, capsule, !library.starts_with("jax"));
}

Array from_cuda_interface(nb::handle object, const nb::dict& interface, const Stream* wanted) {
  const auto optional = [&](const char* key) -> nb::object { return interface.attr("get")(key); };
  const auto text = nb::cast<std::string>(interface["typestr"]);
  const std::optional<Type> type = text.size() < 3 || text[0] == '>'
                                       ? std::nullopt
                                       : type_of(text[1], std::strtoul(&text[2], nullptr, 10));
  if (!type) refuse_dtype(object, text);
  if (!optional("mask").is_none()) refuse_mask();
  const auto shape = nb::cast<std::vector<Index>>(interface["shape"]);
  std::vector<Index> strides;
  if (!optional("strides").is_none())
    strides = in_elements(shape, nb::cast<std::vector<Index>>(interface["strides"]), *type);
  const auto [address, is_read_only] = nb::cast<std::pair<std::uintptr_t, bool>>(interface["data"]);

  // The interface names no device, and HIP's libraries offer it too. One refuses another's memory.
  std::vector candidates{
      device_for_cuda_interface(wanted != nullptr ? wanted->device() : current_device())};
  dynamic::Array view;
  for (std::size_t tried = 0;; ++tried) {
    try {
      view = dynamic::Array::borrow(candidates[tried], reinterpret_cast<void*>(address), *type,
                                    shape, strides);
      break;
    } catch (const UsageError&) {
      if (tried == 0)
        for (const Device other : weft::devices())
          if (interop_of(other).shares_streams) candidates.push_back(other);
      if (tried + 1 == candidates.size()) throw;
    }
  }
  view.is_writable = !is_read_only;
  if (const nb::object producer = optional("stream"); !producer.is_none()) {
    const auto number = nb::cast<std::uintptr_t>(producer);
    const bool is_default = number == 1; // The interface's own number, whoever the vendor is.
    const Stream theirs =
        Stream::adopt(view.device(), is_default ? nullptr : reinterpret_cast<void*>(number));
    stream_for(view.device(), wanted).wait(theirs.record());
  }
  return Array(view, [owner = object.inc_ref()] { owner.dec_ref(); });
}

} // namespace

std::optional<Type> type_in(const Py_buffer& buffer) {
  std::string_view format = buffer.format != nullptr ? buffer.format : "B";
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  const auto is_one_of = [&](std::string_view letters) {
    return format.size() == 1 && letters.find(format[0]) != std::string_view::npos;
  };
  return type_of(format == "?"                      ? 'b'
                 : is_one_of("bhilqn")              ? 'i'
                 : is_one_of("BHILQN")              ? 'u'
                 : is_one_of("efd")                 ? 'f'
                 : format == "Zf" || format == "Zd" ? 'c'
                                                    : '?',
                 static_cast<std::size_t>(buffer.itemsize));
}

std::optional<Array> view_of(nb::handle object, const Stream* stream) {
  if (nb::isinstance<Array>(object)) return nb::cast<Array>(object);
  if (!is_plain_numpy(object) && library_of(object) == "numpy.ma") refuse_mask();
  if (PyObject_CheckBuffer(object.ptr()) != 0)
    if (std::optional<Array> array = from_buffer(object)) return array;
  if (PyCapsule_CheckExact(object.ptr()) != 0) return from_capsule(object, object, true);
  if (nb::hasattr(object, "__dlpack__")) return from_dlpack(object, stream);
  const nb::object interface = nb::getattr(object, "__cuda_array_interface__", nb::none());
  if (!nb::isinstance<nb::dict>(interface)) return std::nullopt;
  return from_cuda_interface(object, nb::borrow<nb::dict>(interface), stream);
}

bool works_on(nb::handle object, const Stream& stream) {
  const std::string_view library = library_of(object);
  nb::object theirs;
  if (library == "cupy")
    theirs = nb::module_::import_("cupy.cuda")
                 .attr("get_current_stream")(object.attr("device").attr("id"))
                 .attr("ptr");
  else if (library == "torch")
    theirs = nb::module_::import_("torch.cuda")
                 .attr("current_stream")(object.attr("device"))
                 .attr("cuda_stream");
  else
    return false;
  return nb::cast<std::uintptr_t>(theirs) ==
         reinterpret_cast<std::uintptr_t>(stream.native_handle());
}

void bind_imports(nb::module_& module) {
  module.def("from_dlpack", [](nb::handle object) {
    std::optional<Array> array = view_of(object, nullptr);
    if (!array)
      throw nb::type_error(concat("weft: an object of type ", nb::inst_name(object).c_str(),
                                  " has no __dlpack__, buffer or __cuda_array_interface__.")
                               .c_str());
    return wrap(std::move(*array));
  });
}

} // namespace weft::detail::python
